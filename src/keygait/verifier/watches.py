"""A continuous check between calls: its evidence and alarm, and no key codes."""

import base64
import json
from dataclasses import dataclass, field, replace
from typing import Any, Self

from keygait.calibration.watch import WatchState
from keygait.keystrokes.quality import Fault
from keygait.verifier.attempt import REPLAY, Piece
from keygait.verifier.enrolled import Enrolled
from keygait.verifier.outcomes import WatchResult
from keygait.verifier.store.record import Record

IDLE_SECONDS = 1800
_NOTE = "watch"
_RECENT_FINGERPRINTS = 500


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

    def add(
        self, record: Record, enrolled: Enrolled, piece: Piece, false_alarms: float
    ) -> WatchResult:
        """Weigh a piece of typing, or say why it does not count."""
        if fault := enrolled.missing() or enrolled.uncalibrated():
            return self._result(None, fault)
        model = enrolled.model
        template = model.template(enrolled.profile.embeddings)
        limit = model.alarm_limit(template, false_alarms)
        if piece.fault:
            return self._result(limit, piece.fault)
        marks = piece.fingerprints
        if record.has_seen(marks, self.recent):
            return self._result(limit, REPLAY)
        self.recent = [*self.recent, *marks.kept][-_RECENT_FINGERPRINTS:]
        if self.source != (source := f"{model.id} {template.device}"):
            self.source, self.state = source, replace(self.state, pending=None)
        for step in piece.embeddings(model):
            self.state = model.watch(template, self.state, step)
            self.alarm = self.alarm or self.state.evidence >= limit
        return self._result(limit, None)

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
        for each in map(Watch.from_bytes, record.notes(_NOTE))
    ]
