"""Fit a model to one site's people, and show on people held out what that changes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from keygait.calibration import adaptation
from keygait.calibration.documents import people_needed
from keygait.calibration.fitting import USUAL_RATE, TooFewPeopleError, fit_to_people
from keygait.calibration.measurement import Rate, Tally, rates_at
from keygait.calibration.trials import Group, People, by_label
from keygait.keystrokes.sample import Device
from keygait.model.judgement import Label
from keygait.model.model import Model
from keygait.model.recalibration import (
    MOST_FIXED_TEXT_PEOPLE,
    enough_people,
    rhythm_scorer,
    with_calibration,
    with_fixed_text_calibration,
)
from keygait.scoring.rhythm import Cohort
from keygait.scoring.stored import AnyScorer, Kept, Points

_ANY_FIXED_TEXT = "fixed text"
_MOST_TEXTS = 8


@dataclass(frozen=True)
class ErrorRates:
    """The real FMR, and the share of owners who pass, when 1% is asked."""

    fmr: Rate | None
    owners: Rate | None


@dataclass(frozen=True)
class Change:
    """One calibration that was refitted. `before` is empty if there were no thresholds."""

    device: Device
    fixed_text: bool
    people: int
    lowest_fmr: float
    adapted: bool
    before: ErrorRates
    after: ErrorRates


@dataclass
class SiteFit:
    """The model so far, what has changed in it, and why anything else could not."""

    model: Model
    adapt: bool = True
    changes: list[Change] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)

    def add(
        self,
        people: Sequence[Mapping[Label, Sequence[Kept]]],
        device: Device,
        cohort: Cohort | None = None,
    ) -> None:
        """Refit free typing and fixed text on `device`, each if it has people enough."""
        texts = by_label(people)
        free = texts.pop(None, [])
        if free or not texts:
            self._try(partial(self._free_typing, free, device, cohort))
        if texts:
            self._try(partial(self._fixed_text, list(texts.values()), device))

    def finished(self) -> Model:
        """The fitted model. Raises if nothing could be refitted."""
        if not self.changes:
            raise TooFewPeopleError("\n".join(self.refusals))
        return self.model

    def _try(self, refit: Callable[[], None]) -> None:
        try:
            refit()
        except TooFewPeopleError as error:
            self.refusals.append(str(error))

    def _free_typing(self, people: People, device: Device, cohort: Cohort | None) -> None:
        model, people = self.model, enough_people(people, device)
        nearest = model.nearest_calibrated(device)
        prior, cohort = model.bundle.calibrations.get(nearest), cohort or model.cohort(nearest)

        def scorer(matrix: Points | None) -> AnyScorer:
            return rhythm_scorer(model, device, cohort if matrix is None else None, matrix)

        can_adapt = self.adapt and model.bundle.manifest.comparison == "cosine"
        method = adaptation.choose(scorer, people) if can_adapt else None

        def fit(populations: Sequence[People]) -> Model:
            if method is None:
                calibration = fit_to_people(scorer(None), populations, prior)
                return with_calibration(model, device, calibration, cohort)
            # An adaptation flatters the people that it was fitted to, so others set thresholds.
            taught, held_out = zip(*adaptation.halves(populations[0]), strict=True)
            scorers = [scorer(method.fit(model.raw, each)) for each in taught]
            calibration = fit_to_people(scorers, held_out, prior)
            matrix = method.fit(model.raw, populations[0])
            return with_calibration(model, device, calibration, None, matrix)

        self._refit(fit, [people], device, None, adapted=method is not None)

    def _fixed_text(self, populations: Sequence[People], device: Device) -> None:
        model, scorer = self.model, self.model.scorer(_ANY_FIXED_TEXT)
        largest = [each[:MOST_FIXED_TEXT_PEOPLE] for each in sorted(populations, key=len)[::-1]]
        enough_people(largest[0], device, "entries of one fixed text")
        fewest = people_needed(USUAL_RATE)
        populations = [
            each
            for each in largest[:_MOST_TEXTS]
            if Group.in_time_order(scorer.raw, each, 1).pairs >= fewest * (fewest - 1) / 2
        ]
        if not populations:
            raise TooFewPeopleError(
                f"calibrating {device} fixed text needs {fewest} people who type the same text, as "
                "a thief would, and these seem to type different ones. Have them enrol one "
                "practice text under a label of its own"
            )
        prior = scorer.calibrations.get(scorer.nearest(device))

        def fit(populations: Sequence[People]) -> Model:
            calibration = fit_to_people(scorer.raw, populations, prior, overlapping=True)
            return with_fixed_text_calibration(model, device, calibration)

        self._refit(fit, populations, device, _ANY_FIXED_TEXT, adapted=False)

    def _refit(
        self,
        fit: Callable[[Sequence[People]], Model],
        populations: Sequence[People],
        device: Device,
        label: Label,
        adapted: bool,
    ) -> None:
        """Fit to everyone. The rates after it come from fits to each half, tried on the other."""
        before: list[Tally] = []
        after: list[Tally] = []
        for folds in zip(*map(adaptation.halves, populations), strict=True):
            taught, held_out = zip(*folds, strict=True)
            for tallies, model in ((before, self.model), (after, fit(taught))):
                if device in (scorer := model.scorer(label)).devices:
                    tallies += [Tally.of(scorer, each, [USUAL_RATE]) for each in held_out]
        self.model = fit(populations)
        lowest = self.model.scorer(label).calibrations[device].lowest_fmr
        rates = (ErrorRates(*rates_at(tallies, 0)) for tallies in (before, after))
        people = max(map(len, populations))
        self.changes.append(Change(device, label is not None, people, lowest, adapted, *rates))
