"""Decide which keystrokes are one typist's, and whether that typist is the known person."""

import math
from dataclasses import dataclass
from functools import cache
from numbers import Real
from pathlib import Path
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from keygait.errors import KeygaitError
from keygait.keystrokes.quality import Fault
from keygait.keystrokes.sample import Device
from keygait.model.bundle import BundleError
from keygait.model.decision import Decision
from keygait.model.judgement import Judgement
from keygait.model.model import Model, load_model
from keygait.review.documents import NAME, DeviceCalibration, ReviewCalibration
from keygait.review.typists import Joins, Labels, known_points, mismatch, piece_points
from keygait.review.writing import Mask, Writing, recording_with
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import Pooled

bundled_model = cache(load_model)
_PARSED: WeakKeyDictionary[Model, ReviewCalibration | None] = WeakKeyDictionary()
_MOST_CHUNKS = 15
_THE_KNOWN_PERSON = -1


class UnsupportedFlagRateError(KeygaitError):
    """The calibration data cannot back the share of honest documents that was asked for."""

    code = "unsupported_false_flags"


class Verdict(NamedTuple):
    decision: Decision = Decision.INCONCLUSIVE
    score: float | None = None
    threshold: float | None = None
    fault: Fault | None = None


_UNCLEAR = Fault(
    "unclear",
    "the typing is neither close enough to the known typing to confirm the person, nor far enough "
    "from it to doubt them. More known typing would help",
)


def calibration_of(model: Model, device: Device) -> DeviceCalibration | None:
    """The model's own calibration for reviews, unless its network has changed since."""
    if model not in _PARSED:
        _PARSED[model] = model.bundle.document(NAME, ReviewCalibration)
    for parsed in (_PARSED[model], _released()):
        found = parsed.devices.get(device) if parsed else None
        if found and found.model_id == model.id_for(device):
            return found
    return None


@cache
def _released() -> ReviewCalibration:
    """For the first bundled network, whose bundles in people's stores were made without one."""
    return ReviewCalibration.model_validate_json(
        Path(__file__).with_name("released.json").read_bytes()
    )


def judge_typist(model: Model, known: Pooled, writing: Writing, fmr: float) -> Judgement:
    """A network that reads only the start of a sample gives the median over several chunks."""
    size = model.bundle.manifest.length or len(writing)
    count = min(max(1, len(writing) // size), _MOST_CHUNKS)
    starts = np.arange(count) * (len(writing) // count)
    kept = model.scorer().keep([writing[start : start + size].sample() for start in starts])
    judged = [model.judge({None: known}, {None: each}, fmr) for each in kept]
    return sorted(judged, key=lambda each: each.score or 0.0)[(count - 1) // 2]


@dataclass(frozen=True)
class Examiner:
    """`model` compares with known typing, and `finder` finds the changes.

    Finding changes needs nobody's template, so the bundled model can do it for any other.
    """

    model: Model
    finder: Model
    calibration: DeviceCalibration
    fmr: float
    false_flags: float

    @classmethod
    def of(cls, model: Model, device: Device, fmr: float, false_flags: float) -> Self | None:
        """`None` where neither model is calibrated for reviews on this kind of device."""
        model.check_fmr(fmr, device)
        if (
            isinstance(false_flags, bool)
            or not isinstance(false_flags, Real)
            or not 0 < false_flags < 1
        ):
            raise UnsupportedFlagRateError(
                "false_flags must be a fraction between 0 and 1, such as 0.01"
            )
        finder = model if calibration_of(model, device) else bundled_model()
        if (calibration := calibration_of(finder, device)) is None:
            return None
        rates = calibration.recordings["full"].changes.rates
        if not rates[-1] <= false_flags <= rates[0]:
            raise UnsupportedFlagRateError(
                f"false_flags must be from {rates[-1]:g} to {rates[0]:g}: that is what the "
                f"documents of this bundle's {calibration.people:,} calibration people support"
            )
        return cls(model, finder, calibration, float(fmr), float(false_flags))

    def unsupported(self, writing: Writing) -> Fault | None:
        """Poorer recordings are calibrated on fewer documents, and so may back fewer rates."""
        lowest = self.calibration.recordings[writing.recording].changes.rates[-1]
        if self.false_flags >= lowest:
            return None
        message = f"without key codes or release times, false_flags must be at least {lowest:g}"
        return Fault(UnsupportedFlagRateError.code, message)

    def examine(self, writing: Writing, known: Pooled | None) -> tuple[Labels, dict[int, Verdict]]:
        """A label for each piece of the writing, and a verdict for each label."""
        settings, honest = self.calibration.settings, self.calibration.recordings[writing.recording]
        points = piece_points(self.finder, writing, settings.piece_keystrokes)
        if points.shape[1] != honest.contrast.dimensions:
            raise BundleError("the bundle's calibration for reviews is from another network")
        joins = Joins.of(points, honest.contrast, settings)

        def typists(rate: float) -> Labels:
            return joins.typists(honest.changes.at(len(writing), rate, settings.growth))

        if known is None:
            labels = typists(self.false_flags)
            return labels, dict.fromkeys(np.unique(labels).tolist(), Verdict())

        # Known typing is a second witness, so a faint change is enough to ask it. A change that
        # it cannot confirm must be all the surer, since both draw on one share of false flags.
        suspected = typists(settings.suspect_rate)
        sure = typists(min(self.false_flags * settings.sure_share, settings.suspect_rate))
        parts = sorted((suspected == label for label in np.unique(suspected)), key=np.sum)
        judged = [(part, self._verdict(writing, points, part, known)) for part in parts]
        return _settle(judged, sure)

    def _verdict(self, writing: Writing, points: Floats, part: Mask, known: Pooled) -> Verdict:
        settings, honest = self.calibration.settings, self.calibration.recordings[writing.recording]
        pieces = np.minimum(np.arange(len(writing)) // settings.piece_keystrokes, len(part) - 1)
        judged = judge_typist(self.model, known, writing[part[pieces]], self.fmr)
        score, threshold = judged.score, judged.threshold
        if judged.fault or score is None or threshold is None:
            return Verdict(score=score, fault=judged.fault)
        _, missing_keys, missing_holds = known.extent
        alike = recording_with(missing_keys < 0.5, missing_holds < 0.5) == writing.recording
        if self.finder is self.model and alike:
            enrolled = known_points(self.model, known, settings.piece_keystrokes)
            unlike = mismatch(honest.contrast, points[part], enrolled) > honest.mismatch_level(
                len(writing), known.keystrokes, self.false_flags, settings.growth
            )
        else:
            # A true likelihood ratio is below r for at most a share r of the person's own typing.
            unlike = score < math.log(self.false_flags)
        if unlike:
            return Verdict(Decision.NO_MATCH, score, threshold)
        if score < threshold:
            return Verdict(Decision.INCONCLUSIVE, score, threshold, _UNCLEAR)
        return Verdict(Decision.MATCH, score, threshold)


def _settle(judged: list[tuple[Mask, Verdict]], sure: Labels) -> tuple[Labels, dict[int, Verdict]]:
    """Join the parts that match, and the others unless they are `sure` to be different typists.

    The parts come shortest first, so each label keeps the verdict on its longest.
    """
    decided = {
        int(sure[part][0]): verdict
        for part, verdict in judged
        if verdict.decision is not Decision.INCONCLUSIVE
    }
    matched = any(verdict.decision is Decision.MATCH for _, verdict in judged)
    labels, verdicts = np.empty_like(sure), {}
    for part, verdict in judged:
        typist = int(sure[part][0])
        if verdict.decision is Decision.INCONCLUSIVE and typist in decided:
            verdict = decided[typist]
        elif verdict.fault is _UNCLEAR and matched:
            # It is surely not by whoever typed the parts that match.
            verdict = verdict._replace(decision=Decision.NO_MATCH, fault=None)
        label = _THE_KNOWN_PERSON if verdict.decision is Decision.MATCH else typist
        labels[part], verdicts[label] = label, verdict
    return labels, verdicts
