"""Give a retry the answer that its first try got."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any, TypeVar, cast

from keygait.verifier.attempt import Attempt
from keygait.verifier.errors import IdempotencyConflictError
from keygait.verifier.outcomes import Enrolment, Result, WatchResult
from keygait.verifier.store.record import Record

KEPT_SECONDS = 3600
_NOTE = "answer"
_KINDS = {"enrolment": Enrolment, "result": Result, "watch": WatchResult}

Answer = TypeVar("Answer", bound=Enrolment | Result | WatchResult)


def once(
    record: Record,
    idempotency_key: str | None,
    call: list[object],
    attempts: Iterable[Attempt],
    answer: Callable[[], Answer],
) -> Answer:
    """Call `answer`, unless this key has had one. It is kept in the transaction that made it."""
    if idempotency_key is None:
        return answer()
    slot = record.store.label("idempotency key", idempotency_key)
    contents = (attempt.sample.to_json().encode() for attempt in attempts)
    request = record.store.digest(record.person, json.dumps(call).encode(), *contents).hex()
    if (note := record.note(_NOTE, slot)) is not None:
        kept = json.loads(note)
        if kept["request"] != request:
            raise IdempotencyConflictError("this idempotency key was used for another request")
        return cast(Answer, _KINDS[kept["kind"]](**kept["answer"]))
    given = answer()
    kind = next(name for name, kind in _KINDS.items() if isinstance(given, kind))
    note = json.dumps({"request": request, "kind": kind, "answer": asdict(given)}).encode()
    record.put_note(_NOTE, slot, note, KEPT_SECONDS)
    return given


def export(record: Record) -> list[dict[str, Any]]:
    return [json.loads(note)["answer"] for note in record.notes(_NOTE)]
