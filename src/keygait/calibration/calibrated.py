"""Any stored scorer, with scores that are likelihood ratios and thresholds that keep a rate."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from keygait.calibration.documents import Calibration, people_needed
from keygait.calibration.keyboards import Keyboards, second_keyboard, stored_points
from keygait.calibration.ratios import Ratios, trial_terms
from keygait.calibration.rivals import Rivals
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import DEVICES, Device, Sample
from keygait.scoring.comparison import unit
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import AnyScorer, Kept, Points, Pooled, StoredScorer

# These bound the memory that a large score matrix takes, with its conditions and cohort scores.
_TRIALS_AT_ONCE = 100_000
_TEMPLATES_AT_ONCE = 1024
_LINES_KEPT = 20_000
_LAST_RATES = 3


class UnsupportedRateError(KeygaitError):
    """The calibration data cannot back the error rate that was asked for."""

    code = "unsupported_fmr"


class ScaledScore(NamedTuple):
    """A score, and the `levels` that impostors' scores reach at each of the `rates`."""

    score: float
    rates: Sequence[float]
    levels: Floats

    def threshold(self, fmr: float) -> float:
        """Below the lowest rate, the levels go on rising as they do over the last few."""
        rungs, rung = -np.log(self.rates), -math.log(fmr)
        level = float(np.interp(rung, rungs, self.levels))
        if rung > rungs[-1]:
            # A normal tail's level grows with the root of the rung.
            roots, levels = np.sqrt(rungs[-_LAST_RATES:]), self.levels[-_LAST_RATES:]
            level += (rung**0.5 - roots[-1]) * (levels[-1] - levels[0]) / (roots[-1] - roots[0])
        return float(level)


class CalibratedScorer(StoredScorer[Any, Pooled]):
    """Scores are natural-log likelihood ratios on the kinds of device in `devices`.

    On another kind they borrow a calibration, which orders them well but backs no threshold. With
    no calibration at all they are raw. A person's samples are pooled as two keyboards if they fall
    into groups `keyboards_apart`, as `second_keyboard` measures it. On a kind of device with
    `rivals`, each person has a threshold of their own.
    """

    def __init__(
        self,
        raw: AnyScorer,
        calibrations: Mapping[Device, Calibration],
        keyboards_apart: float = 0.0,
        what: str = "typing",
    ) -> None:
        self.raw, self.calibrations, self.min_keystrokes = raw, calibrations, raw.min_keystrokes
        self.devices: tuple[Device, ...] = tuple(kind for kind in DEVICES if kind in calibrations)
        self._ratios = {device: Ratios(each) for device, each in calibrations.items()}
        self._apart, self._what = keyboards_apart, what
        self._lines: dict[object, tuple[Floats, Floats, Floats]] = {}
        self.rivals: Mapping[Device, Rivals] = {}

    def among(self, rivals: Mapping[Device, Rivals]) -> Self:
        scorer = copy.copy(self)
        scorer.rivals = rivals
        return scorer

    def keep(self, samples: Sequence[Sample]) -> list[Kept]:
        return self.raw.keep(samples)

    def load_kept(self, stored: bytes) -> Kept:
        kept: Kept = self.raw.load_kept(stored)
        return kept

    def load_pooled(self, stored: bytes) -> Keyboards:
        return Keyboards.from_bytes(stored, self.raw.load_pooled)

    def points(self, kept: Sequence[Kept]) -> Points:
        return unit(self.raw.points(kept))

    def pool(self, kept: Sequence[Kept]) -> Keyboards:
        if not kept:
            raise KeygaitError("enrolling needs at least one sample")
        one_device(kept)
        points = self.points(kept)
        second = second_keyboard(points, self._apart) if self._apart else None
        groups = [kept] if second is None else [[*compress(kept, s)] for s in (~second, second)]
        return Keyboards(tuple(map(self.raw.pool, groups)), unit(points.mean(0)))

    def shortlist(self, stored: Sequence[bytes], probe: Kept, count: int) -> list[int]:
        """The places of the `count` stored templates that are worth scoring in full."""
        (point,) = self.points([probe])
        places: list[int] = np.argsort(stored_points(stored, len(point)) @ -point)[:count].tolist()
        return places

    def compare(self, templates: Sequence[Pooled], probes: Sequence[Kept]) -> Floats:
        scores = np.empty((len(templates), len(probes)))
        rows = min(max(1, _TRIALS_AT_ONCE // max(1, len(probes))), _TEMPLATES_AT_ONCE)
        for start in range(0, len(templates) if probes else 0, rows):
            scores[start : start + rows] = self._compare(templates[start : start + rows], probes)
        return scores

    def trial(self, template: Pooled, probe: Kept) -> ScaledScore:
        """One score with its thresholds, for less than the two would cost apart."""
        ratios = self._require(template.device)
        groups, _ = _groups([template])
        one_device([*groups, probe])
        # Calibration is a straight line for each keyboard, which rests on the extents alone. Those
        # recur, and working the lines out takes longer than the comparison does.
        extents = probe.device, probe.extent, *[(group.extent, group.count) for group in groups]
        if (lines := self._lines.get(extents)) is None:
            ends, usual = self._calibrate(np.array([[0.0, 1.0]]), groups, [0], [probe], ratios)
            lines = ends[:, 1] - ends[:, 0], ends[:, 0], ratios.threshold_levels(usual[0])
            if len(self._lines) >= _LINES_KEPT:
                self._lines.clear()
            self._lines[extents] = lines
        slopes, offsets, levels = lines
        scores, rises = self._among_rivals(groups, [0], [probe])
        score = np.fmax.reduce(slopes * scores[:, 0] + offsets)
        return ScaledScore(float(score + rises[0]), ratios.thresholds.rates, levels + rises[0])

    def scale(self, template: Pooled) -> ScaledScore:
        """The template's thresholds alone."""
        ratios = self._require(template.device)
        levels = ratios.threshold_levels(self.usual_terms([template])[0])
        _, rises = self._among_rivals(*_groups([template]), [])
        return ScaledScore(np.nan, ratios.thresholds.rates, levels + rises[0])

    def threshold(self, template: Pooled, fmr: float = 0.01) -> float:
        self.check_fmr(fmr, template.device)
        return self.scale(template).threshold(fmr)

    def check_fmr(self, fmr: float, device: Device) -> None:
        """Raise unless `fmr` is a rate that the calibration for `device`, if any, accepts."""
        if isinstance(fmr, bool) or not isinstance(fmr, Real) or not 0 < fmr < 1:
            raise UnsupportedRateError("fmr must be a fraction between 0 and 1, such as 0.01")
        if calibration := self.calibrations.get(device):
            highest, *_, lowest = calibration.thresholds.rates
            if fmr > highest:
                raise UnsupportedRateError(f"fmr must be at most {highest:g}")
            if fmr < lowest:
                raise UnsupportedRateError(
                    f"fmr {fmr:g} is below {calibration.lowest_fmr:g}, the lowest that this "
                    f"bundle's {calibration.people} calibration people support: it needs `keygait "
                    f"calibrate` with {people_needed(max(fmr, 1e-12)):,} people"
                )

    def evidence(self, templates: Sequence[Pooled], probes: Sequence[Kept]) -> Floats:
        """Log-likelihood ratios [template, probe] as a watch sums them: bounded, unshifted."""
        ratios = self._require(templates[0].device)
        groups, firsts = _groups(templates)
        one_device([*groups, *probes])
        terms = trial_terms(self.raw, groups, probes, ratios.calibration.lengths)[:, :-1]
        each = ratios.likelihood_ratios(self._among_rivals(groups, firsts, probes)[0], terms)
        keyboards = np.diff(firsts, append=len(groups))[:, None]
        either = np.logaddexp.reduceat(each, firsts) - np.log(keyboards)
        bounded: Floats = np.maximum(either, -ratios.calibration.most_evidence)
        return bounded

    def alarm_limit(self, template: Pooled, false_alarms: float = 1.0) -> float:
        """The evidence that the person reaches `false_alarms` times in 10,000 own keystrokes."""
        alarms = self._require(template.device).alarms
        highest, *_, lowest = alarms.rates
        if not isinstance(false_alarms, Real) or not lowest <= false_alarms <= highest:
            raise UnsupportedRateError(
                f"false_alarms must be from {lowest:g} to {highest:g} in 10,000 keystrokes"
            )
        return alarms.at(false_alarms, alarms.levels(self.usual_terms([template])[0]))

    def usual_terms(self, templates: Sequence[Pooled]) -> Floats:
        """Each template's conditions [template, term] against a usual probe."""
        groups, firsts = _groups(templates)
        lengths = self.calibrations[self.nearest(templates[0].device)].lengths
        return trial_terms(self.raw, [groups[first] for first in firsts], [], lengths)[:, 0]

    def nearest(self, device: Device) -> Device:
        """The kind of device whose calibration scores typing on `device`."""
        return self.devices[0] if self.devices and device not in self.devices else device

    def _require(self, device: Device) -> Ratios:
        if device not in self._ratios:
            raise UnsupportedRateError(
                f"this bundle has no thresholds for {device} {self._what}: run `keygait calibrate`"
            )
        return self._ratios[device]

    def _compare(self, templates: Sequence[Pooled], probes: Sequence[Kept]) -> Floats:
        groups, firsts = _groups(templates)
        one_device([*groups, *probes])
        scores, rises = self._among_rivals(groups, firsts, probes)
        if ratios := self._ratios.get(self.nearest(probes[0].device)):
            scores, _ = self._calibrate(scores, groups, firsts, probes, ratios)
        return np.fmax.reduceat(scores, firsts) + rises[firsts, None]

    def _among_rivals(
        self, groups: Sequence[Pooled], firsts: list[int], probes: Sequence[Kept]
    ) -> tuple[Floats, Floats]:
        """Raw scores [group, probe] less the crowding of both sides, and each group's rise.

        What depends on the template alone belongs in its threshold. So the rise is added back to
        the calibrated score, and to the threshold with it.
        """
        device = groups[0].device
        scores = self.raw.compare(groups, probes) if probes else np.empty((len(groups), 0))
        if (rivals := self.rivals.get(device)) is None:
            return scores, np.zeros(len(groups))
        rises, others = rivals.of_templates(self.raw, groups, firsts)
        if probes:
            scores = scores - rises[:, None] - rivals.of_probes(self.raw, probes, others)
        return scores, rises * self.calibrations[device].slope[0]

    def _calibrate(
        self,
        raw: Floats,
        groups: Sequence[Pooled],
        firsts: list[int],
        probes: Sequence[Kept],
        ratios: Ratios,
    ) -> tuple[Floats, Floats]:
        """The scores [group, probe], and each group's usual conditions."""
        terms = trial_terms(self.raw, groups, probes, ratios.calibration.lengths)
        scores, usual = ratios.decision_scores(raw, terms), terms[:, -1]
        for first in np.compress(np.diff(firsts, append=len(groups)) > 1, firsts):
            scores[first : first + 2] += _two_chances(ratios, usual[first : first + 2])
        return scores, usual


def one_device(typing: Iterable[Kept]) -> None:
    if len({each.device for each in typing}) > 1:
        raise KeygaitError("physical and touch typing are never mixed or compared")


def _groups(templates: Sequence[Pooled]) -> tuple[list[Pooled], list[int]]:
    """Every template's pools in one list, and where each template's begin."""
    groups: list[Pooled] = []
    firsts = []
    for template in templates:
        firsts.append(len(groups))
        groups += template.groups if isinstance(template, Keyboards) else [template]
    return groups, firsts


def _two_chances(ratios: Ratios, usual: Floats) -> Floats:
    """Shifts onto the first keyboard's thresholds, under which each passes half the impostors."""
    ladder = ratios.thresholds
    one, two = np.array(
        [[ladder.at(r, ratios.threshold_levels(each)) for each in usual] for r in (0.01, 0.02)]
    )
    shifts: Floats = (one[0] - one - (one - two))[:, None]
    return shifts
