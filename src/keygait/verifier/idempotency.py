"""Give a retry the answer that its first try got, even if the person was erased in between."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, TypeVar, cast

from keygait.keystrokes.quality import Fault
from keygait.keystrokes.sample import Sample
from keygait.storage.database import upsert
from keygait.storage.errors import DamagedStoreError
from keygait.verifier.errors import IdempotencyConflictError, UnknownPersonError
from keygait.verifier.results import Enrolment, Result, WatchResult
from keygait.verifier.store.record import Record
from keygait.verifier.store.schema import tombstones

KEPT_SECONDS = 3600
UNKNOWN = Result.inconclusive(Fault(UnknownPersonError.code, str(UnknownPersonError())))
_NOTE = "answer"
_KINDS = {"enrolment": Enrolment, "result": Result, "watch": WatchResult}
_ENROLLING_CALLS = ("enrol", "auto")

Answer = TypeVar("Answer", bound=Enrolment | Result | WatchResult)


class ErasedSinceError(Exception):
    """Carries a retry's `answer` out of its transaction, which must not make the person anew."""

    def __init__(self, answer: Any) -> None:
        self.answer = answer


@dataclass
class Request:
    """A call with its arguments, and the idempotency key that it came with, if any."""

    key: str | None
    call: str
    arguments: list[object]
    samples: Sequence[Sample]

    def earlier_answer(self, record: Record) -> Any:
        """The answer that this key has had, or `None`."""
        if self.key is None:
            return None
        self._slot = record.store.label("idempotency key", self.key)
        call = json.dumps([self.call, *self.arguments]).encode()
        contents = (sample.to_json().encode() for sample in self.samples)
        self._digest = record.store.digest(record.person, call, *contents).hex()
        if (note := record.note(_NOTE, self._slot)) is not None:
            return _first_answer(note, self._digest)
        if self.call in _ENROLLING_CALLS and (note := _tombstone(record, self._slot)):
            raise ErasedSinceError(_first_answer(note, self._digest))
        return None

    def keep(self, record: Record, answer: Answer) -> Answer:
        """Call after `earlier_answer`, in the transaction that made the answer."""
        if self.key is not None:
            record.put_note(_NOTE, self._slot, _note(self._digest, self.call, answer), KEPT_SECONDS)
        return answer


def leave_tombstones(record: Record) -> None:
    """Call before erasing a person. Only the counts of a recent enrolment outlive them."""
    rows = []
    # Damage must not stand in the way of an erasure.
    with suppress(DamagedStoreError):
        for slot, note in record.notes(_NOTE).items():
            kept = json.loads(note)
            if kept.get("call", "auto") in _ENROLLING_CALLS:
                first, answer = kept["answer"], cast(Enrolment | Result, UNKNOWN)
                if kept["kind"] == "enrolment":
                    counts = ("added", "duplicates", "samples", "keystrokes")
                    answer = Enrolment(*(first[name] for name in counts))
                row = {
                    "slot": _tombstone_slot(record, slot),
                    "expires_at": record.now + KEPT_SECONDS,
                }
                content = _note(kept["request"], "", answer)
                rows.append(record.store.seal(record.key, tombstones, row, content))
    if rows:
        statement = upsert(record.connection.dialect.name, tombstones, "sealed", "expires_at")
        record.connection.execute(statement, rows)


def export(record: Record) -> list[dict[str, Any]]:
    return [json.loads(note)["answer"] for note in record.notes(_NOTE).values()]


def _note(request: str, call: str, answer: Enrolment | Result | WatchResult) -> bytes:
    kind = next(name for name, kind in _KINDS.items() if isinstance(answer, kind))
    fields = {"request": request, "call": call, "kind": kind, "answer": asdict(answer)}
    return json.dumps(fields).encode()


def _first_answer(note: bytes, request: str) -> object:
    kept = json.loads(note)
    if kept["request"] != request:
        raise IdempotencyConflictError("this idempotency key was used for another request")
    return _KINDS[kept["kind"]](**kept["answer"])


def _tombstone(record: Record, slot: bytes) -> bytes | None:
    live = tombstones.select().where(
        tombstones.c.slot == _tombstone_slot(record, slot), tombstones.c.expires_at >= record.now
    )
    row = record.connection.execute(live).mappings().first()
    return None if row is None else record.store.open(tombstones, row)


def _tombstone_slot(record: Record, slot: bytes) -> bytes:
    return record.store.digest(b"tombstone", record.person, slot)
