"""Decide which keystrokes are one typist's, and whether that typist is the known person."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from keygait.calibration.keyboards import Keyboards
from keygait.errors import KeygaitError
from keygait.keystrokes.quality import Fault
from keygait.keystrokes.sample import Device
from keygait.model.bundle import BundleError
from keygait.model.decision import Decision
from keygait.model.model import Model, load_model
from keygait.review.detect.levels import NAME, DeviceCalibration, ReviewCalibration
from keygait.review.detect.typists import Joins, Labels, Points, mismatch, piece_points
from keygait.review.detect.writing import Mask, Writing, recording_with
from keygait.scoring.embedding import Embedding, pool
from keygait.scoring.stored import Pooled

bundled_model = cache(load_model)
_PARSED: WeakKeyDictionary[Model, ReviewCalibration | None] = WeakKeyDictionary()
_MOST_CHUNKS = 15
_THE_KNOWN_PERSON = -1

Test = Callable[[Embedding, float], bool]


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


def _embed(model: Model, writing: Writing) -> list[Embedding]:
    """The writing whole, or several chunks for a network that reads only a sample's start."""
    size = model.bundle.manifest.length or len(writing)
    count = min(max(1, len(writing) // size), _MOST_CHUNKS)
    starts = np.arange(count) * (len(writing) // count)
    return model.embed([writing[start : start + size].sample() for start in starts])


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
        rates = max((each.changes.rates for each in calibration.recordings.values()), key=len)
        if not rates[-1] <= false_flags <= rates[0]:
            raise UnsupportedFlagRateError(
                f"false_flags must be from {rates[-1]:g} to {rates[0]:g}: that is what the "
                f"documents of this bundle's {calibration.people:,} calibration people support"
            )
        return cls(model, finder, calibration, float(fmr), float(false_flags))

    def unsupported(self, writing: Writing) -> Fault | None:
        """Poorer recordings are calibrated on fewer documents, and so may back fewer rates."""
        if writing.recording not in self.calibration.recordings:
            message = "the model is calibrated to review only typing without key codes or holds"
            return Fault("uncalibrated", message)
        lowest = self.calibration.recordings[writing.recording].changes.rates[-1]
        if self.false_flags >= lowest:
            return None
        message = f"without key codes or release times, false_flags must be at least {lowest:g}"
        return Fault(UnsupportedFlagRateError.code, message)

    def examine(self, writing: Writing, known: Pooled | None) -> tuple[Labels, dict[int, Verdict]]:
        """A label for each piece of the writing, and a verdict for each label."""
        settings, honest = self.calibration.settings, self.calibration.recordings[writing.recording]
        points = piece_points(self.finder, writing, settings.piece_keystrokes)
        if points.shape[1] != honest.within.dimensions:
            raise BundleError("the bundle's calibration for reviews is from another network")
        joins = Joins.of(points, honest.within, settings)

        def typists(rate: float) -> Labels:
            return joins.typists(honest.changes.at(len(writing), rate, settings.growth))

        if known is None:
            labels = typists(self.false_flags)
            return labels, dict.fromkeys(np.unique(labels).tolist(), Verdict())

        # Known typing is a second witness, so a faint change is enough to ask it.
        suspected = typists(settings.suspect_rate)
        parts = sorted((suspected == label for label in np.unique(suspected)), key=np.sum)
        pieces = np.minimum(np.arange(len(writing)) // settings.piece_keystrokes, len(points) - 1)
        _, missing_keys, missing_holds = known.extent
        alike = recording_with(missing_keys < 0.5, missing_holds < 0.5) == writing.recording
        measured = self.finder is self.model and alike
        # Where no honest documents like this one were measured, each part keeps all that it has.
        typed = writing if measured else replace(writing, recording="full")
        kept = [_embed(self.model, typed[part[pieces]]) for part in parts]
        is_unlike = (
            self._test(writing, known, kept, joins.strongest) if measured else self._is_unlikely
        )
        verdicts = [self._verdict(known, each, is_unlike) for each in kept]
        # A change that it cannot confirm must be all the surer, since both draw on one share of
        # false flags. That no longer matters once the document is flagged.
        flagged = any(verdict.decision is Decision.NO_MATCH for verdict in verdicts)
        rate = self.false_flags * (1 if flagged else settings.sure_share)
        sure = typists(min(rate, settings.suspect_rate))
        return _settle(list(zip(parts, verdicts, strict=True)), sure, flagged)

    def _verdict(self, known: Pooled, kept: list[Embedding], is_unlike: Test) -> Verdict:
        each = (self.model.judge({None: known}, {None: chunk}, self.fmr) for chunk in kept)
        judged = sorted(each, key=lambda one: one.score or 0.0)[(len(kept) - 1) // 2]
        score, threshold = judged.score, judged.threshold
        if judged.fault or score is None or threshold is None:
            return Verdict(score=score, fault=judged.fault)
        if is_unlike(kept[0], score):
            return Verdict(Decision.NO_MATCH, score, threshold)
        if score < threshold:
            return Verdict(Decision.INCONCLUSIVE, score, threshold, _UNCLEAR)
        return Verdict(Decision.MATCH, score, threshold)

    def _is_unlikely(self, _: Embedding, score: float) -> bool:
        """A true likelihood ratio is below r for at most a share r of the person's own typing."""
        return score < math.log(self.false_flags)

    def _test(
        self, writing: Writing, known: Pooled, parts: list[list[Embedding]], change: float
    ) -> Test:
        """How to tell that a part is further from the known typing than honest ones are."""
        settings, honest = self.calibration.settings, self.calibration.recordings[writing.recording]
        size, rate = settings.piece_keystrokes, self.false_flags
        pools: Sequence[Any] = known.groups if isinstance(known, Keyboards) else [known]
        enrolled = Points.of(self.model, [each.pooled for each in pools], size)

        def beyond(typed: Embedding, least: float = -math.inf) -> bool:
            # Length gives a whole document no further chances to stray, so its level never grows.
            level = honest.wholes.at(known.keystrokes, typed.keystrokes, rate, 0)
            evidence = mismatch(honest.between, Points.of(self.model, [typed], size), enrolled)
            return evidence > max(level, least)

        if len(parts) == 1 or beyond(pool([part[0] for part in parts])):
            return lambda part, _: beyond(part)
        least = honest.parts.at(known.keystrokes, len(writing), rate, settings.growth) - change
        return lambda part, _: beyond(part, least)


def _settle(
    judged: list[tuple[Mask, Verdict]], sure: Labels, flagged: bool
) -> tuple[Labels, dict[int, Verdict]]:
    """Join the parts that match, and the others unless they are `sure` to be different typists.

    The parts come shortest first, so each label keeps the verdict on its longest.
    """
    decided = {
        int(sure[part][0]): verdict
        for part, verdict in judged
        if verdict.decision is not Decision.INCONCLUSIVE
    }
    matched = any(verdict.decision is Decision.MATCH for _, verdict in judged)
    # A part that speaks against the person, too faintly to be flagged, still bars a match.
    doubted = {
        int(sure[part][0]): verdict
        for part, verdict in judged
        if not flagged and verdict.fault is _UNCLEAR and (verdict.score or 0) < 0
    }
    labels, verdicts = np.empty_like(sure), {}
    for part, verdict in judged:
        typist = int(sure[part][0])
        if typist in doubted and typist in decided:
            verdict = doubted[typist]
        elif verdict.decision is Decision.INCONCLUSIVE and typist in decided:
            verdict = decided[typist]
        elif verdict.fault is _UNCLEAR and matched:
            # It is surely not by whoever typed the parts that match.
            verdict = verdict._replace(decision=Decision.NO_MATCH, fault=None)
        label = _THE_KNOWN_PERSON if verdict.decision is Decision.MATCH else typist
        labels[part], verdicts[label] = label, verdict
    return labels, verdicts
