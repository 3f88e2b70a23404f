"""Run a study's systems one after another, keeping each one's scores as it finishes."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from keygait.metrics import PolarityWarning
from keygait.research.progress import progress_bar, working
from keygait.research.protocols.runner import describe_failure, run_trials
from keygait.research.study.entrants import Entrant, Entrants
from keygait.research.study.outcome import Outcome
from keygait.research.study.people import Cast, read_cast
from keygait.research.study.recipe import Study
from keygait.research.systems.wrappers.fused import Fused


@dataclass(frozen=True)
class Results:
    """`outcomes` by system and group; `broken` gives the cause for systems that gave no score.

    `measured` is the group that the figures are of: `test`, or `dev` while choosing settings.
    """

    study: Study
    cast: Cast
    measured: str
    outcomes: dict[str, dict[str, Outcome]]
    broken: dict[str, str]


def run_study(study: Study, out: Path, *, dev_only: bool = False) -> Results:
    """Score every system, skipping those that `out` holds for the same data and settings."""
    builder = Entrants(study)
    with working("Reading the data"):
        cast = read_cast(study.data)
    entrants = {name: builder.entrant(name, cast) for name in study.names}
    keeper = _Keeper(cast, out / "finished")
    groups = ["dev"] if dev_only else ["dev", "test"]
    results = Results(study, cast, groups[-1], {}, {})
    # The report marks a reversed system by name, which this warning could not.
    quiet = warnings.catch_warnings(action="ignore", category=PolarityWarning)
    with progress_bar() as progress, quiet:
        for number, (name, entrant) in enumerate(entrants.items(), 1):
            label = f"{number}/{len(entrants)} {name}"
            task = progress.add_task(label, total=len(groups))
            finished = all(keeper.saved(entrant, group) for group in groups)
            advance = partial(progress.advance, task)
            try:
                results.outcomes[name] = {g: keeper.outcome(entrant, g, advance) for g in groups}
                news = "skipped, finished earlier" if finished else "done"
            except Exception as error:
                results.broken[name] = describe_failure(error)
                news = "failed"
            progress.remove_task(task)
            progress.console.print(f"{label}: {news}", emoji=False, soft_wrap=True)
    return results


class _Keeper:
    """Outcomes, each worked out once and then kept in `folder`."""

    def __init__(self, cast: Cast, folder: Path) -> None:
        self._cast, self._folder = cast, folder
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
        return self._folder / f"{entrant.fingerprint(self._cast)}-{group}.npz"
