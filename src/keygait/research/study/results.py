"""Run a study's systems one after another, keeping each one's scores as it finishes."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from keygait.metrics import PolarityWarning
from keygait.progress import progress_bar, working
from keygait.research.protocols.runner import describe_failure, run_trials
from keygait.research.study.entrants import Entrant, Entrants
from keygait.research.study.outcome import Outcome
from keygait.research.study.people import Cast, read_cast
from keygait.research.study.recipe import Study
from keygait.research.systems.revision import code_digest
from keygait.research.systems.wrappers.fused import Fused


@dataclass(frozen=True)
class Results:
    """`runs` has each system's outcomes by seed and group; one run if it takes no seed.

    `measured` is the group that the figures are of: `test`, or `dev` while choosing settings.
    `broken` gives the cause for systems that gave no score.
    """

    study: Study
    cast: Cast
    measured: str
    runs: dict[str, list[dict[str, Outcome]]]
    broken: dict[str, str]

    @property
    def outcomes(self) -> dict[str, dict[str, Outcome]]:
        """The first seed's outcomes, by system and group."""
        return {name: runs[0] for name, runs in self.runs.items()}


def run_study(study: Study, out: Path, *, dev_only: bool = False) -> Results:
    """Score every system, skipping those that `out` holds for the same code, data and settings."""
    builder = Entrants(study)
    with working("Reading the data"):
        cast = read_cast(study.data)
    keeper = _Keeper(cast, out / "finished")
    groups = ["dev"] if dev_only else ["dev", "test"]
    results = Results(study, cast, groups[-1], {}, {})
    # The report marks a reversed system by name, which this warning could not.
    quiet = warnings.catch_warnings(action="ignore", category=PolarityWarning)
    with progress_bar() as progress, quiet:
        for name, label, entrant in _jobs(study, builder, cast):
            if name in results.broken:
                continue
            task = progress.add_task(label, total=len(groups))
            finished = all(keeper.saved(entrant, group) for group in groups)
            advance = partial(progress.advance, task)
            try:
                outcomes = {group: keeper.outcome(entrant, group, advance) for group in groups}
                results.runs.setdefault(name, []).append(outcomes)
                news = "skipped, finished earlier" if finished else "done"
            except Exception as error:
                results.broken[name] = describe_failure(error)
                results.runs.pop(name, None)
                news = "failed"
            progress.remove_task(task)
            progress.console.print(f"{label}: {news}", emoji=False, soft_wrap=True)
    return results


def _jobs(study: Study, first: Entrants, cast: Cast) -> Iterator[tuple[str, str, Entrant]]:
    """Each system's name, label and entrant, for every seed that makes a difference to it."""
    for seed in range(study.seeds):
        builder = Entrants(study, seed) if seed else first
        for number, name in enumerate(study.names, 1):
            entrant, label = builder.entrant(name, cast), f"{number}/{len(study.names)} {name}"
            if not seed:
                yield name, label, entrant
            elif entrant.fingerprint("") != first.entrant(name, cast).fingerprint(""):
                yield name, f"{label}, seed +{seed}", entrant


class _Keeper:
    """Outcomes, each worked out once and then kept in `folder`."""

    def __init__(self, cast: Cast, folder: Path) -> None:
        self._cast, self._folder = cast, folder
        self._setting = cast.digest + code_digest(Outcome)
        folder.mkdir(parents=True, exist_ok=True)

    def saved(self, entrant: Entrant, group: str) -> Outcome | None:
        return Outcome.load(self._path(entrant, group))

    def outcome(self, entrant: Entrant, group: str, advance: Callable[[float], object]) -> Outcome:
        if outcome := self.saved(entrant, group):
            return outcome
        if isinstance(entrant.system, Fused):
            count = len(entrant.parts)
            dev, parts = (
                [
                    self.outcome(part, g, lambda done: advance(done / count))
                    for part in entrant.parts
                ]
                for g in ("dev", group)
            )
            outcome = Outcome.of_fusion(entrant.system, dev, parts)
        else:
            fit_seconds = entrant.fit(self._cast.groups.background)
            trials = self._cast.trials[group]
            run = run_trials(entrant.system, trials, advance)
            outcome = Outcome.of_run(run, trials, fit_seconds)
        outcome.save(self._path(entrant, group))
        return outcome

    def _path(self, entrant: Entrant, group: str) -> Path:
        return self._folder / f"{entrant.fingerprint(self._setting)}-{group}.npz"
