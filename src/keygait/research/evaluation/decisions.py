"""Score the protocol's trials with a bundle, and measure the decisions that follow."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from keygait import metrics
from keygait.calibration.conditions import USUAL_KEYSTROKES
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.research.protocols.runner import run_trials
from keygait.research.protocols.samples import ENROLMENTS, protocol_samples
from keygait.research.protocols.trials import PROBES, Population, Trials, make_trials
from keygait.scoring.scorer import Floats

ASKED_RATES = (0.01, 0.001)
_DRAWS = 300


@dataclass(frozen=True)
class AtRate:
    """What asking for a false match rate gives.

    `best_fnmr` takes the threshold from these very trials. `fmr` and `fnmr` take the bundle's own,
    and are `None` where it has none.
    """

    asked_fmr: float
    best_fnmr: float
    fmr: metrics.Interval | None
    fnmr: float | None


@dataclass(frozen=True)
class Figures:
    """Rates are fractions. `keystrokes` is the median length of a probe."""

    people: int
    keystrokes: int
    global_eer: metrics.Interval
    average_eer: float
    rates: list[AtRate]

    def to_dict(self) -> dict[str, Any]:
        rates = [asdict(rate) | {"fmr": rate.fmr and rate.fmr._asdict()} for rate in self.rates]
        return asdict(self) | {"global_eer": self.global_eer._asdict(), "rates": rates}


@dataclass(frozen=True)
class Scored:
    """Trials' scores and the bundle's thresholds for each asked rate, all with a row a person."""

    people: list[str]
    keystrokes: int
    genuine: Floats
    impostor: Floats
    thresholds: dict[float, Floats]

    @classmethod
    def of(cls, model: Model, trials: Trials[Sample]) -> Self:
        """An entry that cannot be lined up with the enrolment counts as rejected."""
        run = run_trials(model, trials, strict=not trials.probes[0].fixed_text)
        genuine, impostor = run.split(trials)
        (label,) = trials.probes[0].parts()
        calibration = model.scorer(label).calibrations.get(trials.probes[0].device)
        thresholds = {
            rate: np.array([[model.threshold(template, rate)] for template in run.templates])
            for rate in ASKED_RATES
            if calibration and rate >= calibration.lowest_fmr
        }
        keystrokes = int(np.median([len(probe) for probe in trials.probes]))
        return cls(trials.people, keystrokes, genuine, impostor, thresholds)

    def only(self, rows: NDArray[np.intp]) -> Self:
        """The trials against some people's templates. Everyone is still an impostor."""
        thresholds = {rate: levels[rows] for rate, levels in self.thresholds.items()}
        people = [self.people[row] for row in rows]
        return type(self)(
            people, self.keystrokes, self.genuine[rows], self.impostor[rows], thresholds
        )

    def error_rates(self, rate: float) -> tuple[Floats, Floats]:
        """Each person's FMR and FNMR at the bundle's threshold."""
        levels = self.thresholds[rate]
        return (self.impostor >= levels).mean(1), (self.genuine < levels).mean(1)

    def figures(self) -> Figures:
        return Figures(
            people=len(self.people),
            keystrokes=self.keystrokes,
            global_eer=metrics.bootstrap(metrics.eer, self.genuine, self.impostor, draws=_DRAWS),
            average_eer=metrics.average_eer(self.genuine, self.impostor),
            rates=[self._at(rate) for rate in ASKED_RATES],
        )

    def _at(self, rate: float) -> AtRate:
        best = metrics.fnmr_at_fmr(self.genuine, self.impostor, rate)
        if rate not in self.thresholds:
            return AtRate(rate, best, None, None)
        fmr, fnmr = self.error_rates(rate)
        return AtRate(rate, best, metrics.bootstrap(np.mean, fmr, draws=_DRAWS), float(fnmr.mean()))


def trials_of(sessions: Population[Sample], enrol: int, length: int) -> Trials[Sample]:
    """The protocol's trials. Where one sitting is too short for 15 samples, it gives fewer."""
    if enrol < 1 or length < 1:
        raise KeygaitError("the samples to enrol and their length must each be at least 1")
    count = max(ENROLMENTS, enrol) + PROBES
    if sessions and all(len(own) == 1 for own in sessions.values()):
        typical = int(np.median([len(own[0]) for own in sessions.values()]))
        count = min(count, max(enrol + 1, typical // length))
    probes = min(PROBES, count - enrol)
    people = protocol_samples(sessions, length, count - probes, probes)
    if len(people) < 2:
        raise KeygaitError(
            f"measuring needs 2 people who each have {count} sessions, or enough typing to cut "
            f"{count} samples from; found {len(people)} of {len(sessions)}"
        )
    return make_trials(people, enrol, probes)


def by_sittings(sessions: Population[Sample]) -> dict[str, dict[str, Sequence[Sample]]]:
    """People with one long session apart from people with several, who are harder to verify."""
    kinds: dict[str, dict[str, Sequence[Sample]]] = {"one session": {}, "several sessions": {}}
    for name, own in sessions.items():
        kinds["one session" if len(own) == 1 else "several sessions"][name] = own
    if all(len(protocol_samples(people, USUAL_KEYSTROKES)) >= 2 for people in kinds.values()):
        return kinds
    return {"everyone": dict(sessions)}
