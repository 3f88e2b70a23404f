"""A continuous check between calls: its evidence and alarm, and no key codes."""

import base64
import json
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

from keygait.calibration.watch import STEP_KEYSTROKES, WatchState
from keygait.keystrokes.familiarity import unfamiliar, with_detected_device
from keygait.keystrokes.quality import Fault, fault
from keygait.keystrokes.sample import Sample
from keygait.model.decision import Decision
from keygait.model.model import Model
from keygait.scoring.stored import Pooled
from keygait.site.fit import fit_name
from keygait.verifier.decide.probe import require_sample
from keygait.verifier.decide.replay import REPLAY, Fingerprints, ReplayCheck
from keygait.verifier.profiles.enrolled import Enrolled
from keygait.verifier.results import Result, WatchResult
from keygait.verifier.store.record import Record

IDLE_SECONDS = 1800
ALARM = Result(Decision.NO_MATCH, reason="a continuous check raised its alarm", code="alarm")
_MIN_KEYSTROKES = 10
_NOTE = "watch"
_RECENT_FINGERPRINTS = 500


class Piece:
    """Typing for a watch, weighed against the person before anything is locked.

    A long piece is cut into the steps that alarm limits were set for. `ratios` has the evidence
    of each step, unless there is a `fault`.
    """

    def __init__(self, sample: Sample, key: bytes) -> None:
        self.sample = sample = with_detected_device(require_sample(sample))
        self.fault = fault(sample, _MIN_KEYSTROKES) or unfamiliar(sample)
        self.limit: float | None = None
        self.seen: set[int] = set()
        if not self.fault:
            self.fingerprints = Fingerprints(sample, key)

    def look_up(self, enrolled: Enrolled) -> None:
        """Read what the piece will be weighed against."""
        device, found = enrolled.device, enrolled.free_typing()
        self.against: tuple[Model, Pooled] | None = None
        if found is None:
            self.fault = enrolled.missing([None])
        elif device not in found[0].devices:
            self.fault = enrolled.uncalibrated(None)
        else:
            self.against = found
        if not self.fault:
            replay = ReplayCheck(enrolled.record, [self.fingerprints])
            self.seen, self.fault = replay.seen, REPLAY if replay.found else None

    @property
    def fit(self) -> str | None:
        return self.against and fit_name(self.against[0], self.sample.device, [None])

    def weigh(self, false_alarms: float) -> None:
        if self.against is None:
            return
        model, template = self.against
        self.limit = model.alarm_limit(template, false_alarms)
        if not self.fault:
            length = len(self.sample)
            count = max(1, length // STEP_KEYSTROKES)
            edges = (length * step // count for step in range(count + 1))
            self.steps = model.embed([self.sample[start:end] for start, end in pairwise(edges)])
            later = self.steps[1:]
            self.ratios: list[float] = (
                model.evidence([template], later)[0].tolist() if later else []
            )


@dataclass
class Watch:
    """`source` is the model and device of the typing that `state` has yet to weigh."""

    state: WatchState = field(default_factory=WatchState)
    alarm: bool = False
    source: str = ""
    recent: list[int] = field(default_factory=list)

    @classmethod
    def load(cls, record: Record, slot: bytes) -> Self:
        note = record.note(_NOTE, slot)
        return cls() if note is None else cls.from_bytes(note)

    def save(self, record: Record, slot: bytes, idle_seconds: float) -> None:
        fields = {**vars(self), "state": base64.b64encode(self.state.to_bytes()).decode()}
        record.put_note(_NOTE, slot, json.dumps(fields).encode(), idle_seconds)

    def add(self, piece: Piece) -> WatchResult:
        """Count a piece that was weighed, or say why it does not count."""
        if piece.fault or piece.against is None or piece.limit is None:
            return self._result(piece.limit, piece.fault)
        (model, template), marks = piece.against, piece.fingerprints
        if (again := set(self.recent).intersection(marks.sought)) and marks.covered_by(
            again | piece.seen
        ):
            return self._result(piece.limit, REPLAY)
        self.recent = [*self.recent, *marks.kept][-_RECENT_FINGERPRINTS:]
        if self.source != (source := f"{model.id_for(template.device)} {template.device}"):
            self.source, self.state = source, replace(self.state, pending=None)
        # Only the first step can be joined to typing that is left over from the last piece.
        self.state = model.watch(template, self.state, piece.steps[0])
        highest, ratios = self.state.evidence, iter(piece.ratios)
        for step in piece.steps[1:]:
            self.state = self.state.after(step, lambda _: next(ratios))
            highest = max(highest, self.state.evidence)
        self.alarm = self.alarm or highest >= piece.limit
        return self._result(piece.limit, None)

    def _result(self, limit: float | None, fault: Fault | None) -> WatchResult:
        code, reason = fault or (None, None)
        state = self.state
        return WatchResult(self.alarm, state.evidence, state.keystrokes, limit, reason, code)

    @classmethod
    def from_bytes(cls, note: bytes) -> Self:
        fields = json.loads(note)
        return cls(WatchState.from_bytes(base64.b64decode(fields.pop("state"))), **fields)


def end(record: Record, slot: bytes) -> bool:
    return record.drop_note(_NOTE, slot)


def export(record: Record) -> list[dict[str, Any]]:
    return [
        {"alarm": each.alarm, "evidence": each.state.evidence, "keystrokes": each.state.keystrokes}
        for each in map(Watch.from_bytes, record.notes(_NOTE).values())
    ]
