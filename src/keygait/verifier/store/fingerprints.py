"""The rows that remember a person's earlier typing, and the limit on them."""

import math
from collections.abc import Iterator, Sequence

from keygait.storage.database import run
from keygait.verifier.store.record import Record
from keygait.verifier.store.schema import notes

# Long and short samples each have this many, so that a few long ones cannot push out every login.
KEPT_OF_EACH_LENGTH = 45_000
PRUNE_EVERY = 10_000
_MOST_OF_A_SHORT_SAMPLE = 40
_MOST_LOOKED_UP = 2000
# SQLite before 3.32 binds at most 999 values to a statement.
_AT_ONCE = 320
# Lists are padded to a multiple of this, so that the driver has few statements to prepare.
_LIST_STEP = 16
_ECHOES = {"kind": "echoes", "slot": b""}
_THEIRS = "FROM keygait_fingerprints WHERE person = ?"
_THEIR_ECHOES = "WHERE person = ? AND kind = 'echoes'"


def find(record: Record, marks: Sequence[int]) -> tuple[set[int], bytes]:
    """Those of the fingerprints that are remembered, perhaps with others, and the echoes."""
    # Reading them all is faster than looking up a document's worth.
    batches = _batches(marks) if 0 < len(marks) <= _MOST_LOOKED_UP else [()]
    found, echoes = set(), b""
    for batch in batches:
        some = [*batch, *[*batch[-1:]] * (-len(batch) % _LIST_STEP)]
        condition = f"AND fingerprint IN ({_places(some)})" if some else ""
        select = (
            f"SELECT fingerprint, NULL {_THEIRS} {condition} "
            f"UNION ALL SELECT NULL, sealed FROM keygait_notes {_THEIR_ECHOES}"
        )
        for mark, sealed in run(record.connection, select, record.person, *some, record.person):
            if sealed is None:
                found.add(mark)
            else:
                echoes = record.open(notes, {**_ECHOES, "sealed": sealed})
    return found, echoes


def enrolled(record: Record) -> set[int]:
    select = f"SELECT fingerprint {_THEIRS} AND turn IS NULL"
    return {mark for (mark,) in run(record.connection, select, record.person)}


def count(record: Record) -> int:
    ((rows,),) = run(record.connection, f"SELECT count(*) {_THEIRS}", record.person)
    return int(rows)


def add(record: Record, marks: Sequence[int], *, enrolled: bool) -> None:
    """Remember distinct fingerprints. Those of enrolled typing stay until the person is erased."""
    before = record.remembered
    record.remembered += 0 if enrolled else len(marks)
    turn, conflict = (None, "UPDATE SET turn = NULL") if enrolled else (before, "NOTHING")
    for some in _batches(marks):
        insert = (
            "INSERT INTO keygait_fingerprints (person, fingerprint, turn) "
            f"VALUES {', '.join(['(?, ?, ?)'] * len(some))} "
            f"ON CONFLICT (person, fingerprint) DO {conflict}"
        )
        values = [value for mark in some for value in (record.person, mark, turn)]
        run(record.connection, insert, *values)
    if record.remembered // PRUNE_EVERY > before // PRUNE_EVERY:
        _prune(record)


def save_echoes(record: Record, echoes: bytes) -> None:
    # An update leaves the index of expiry times alone, and so writes one page fewer.
    sealed = record.seal(notes, _ECHOES, echoes)["sealed"]
    update = f"UPDATE keygait_notes SET sealed = ? {_THEIR_ECHOES}"
    if not run(record.connection, update, sealed, record.person).rowcount:
        record.put_note("echoes", b"", echoes, math.inf)


def _prune(record: Record) -> None:
    select = f"SELECT turn, count(*) {_THEIRS} AND turn IS NOT NULL GROUP BY turn ORDER BY 1 DESC"
    used, oldest = {False: 0, True: 0}, []
    for turn, rows in run(record.connection, select, record.person).fetchall():
        long = rows > _MOST_OF_A_SHORT_SAMPLE
        used[long] += rows
        if used[long] > KEPT_OF_EACH_LENGTH:
            oldest.append(turn)
    for some in _batches(oldest):
        delete = f"DELETE {_THEIRS} AND turn IN ({_places(some)})"
        run(record.connection, delete, record.person, *some)


def _batches(values: Sequence[int]) -> Iterator[Sequence[int]]:
    return (values[start : start + _AT_ONCE] for start in range(0, len(values), _AT_ONCE))


def _places(values: Sequence[int]) -> str:
    return ", ".join("?" * len(values))
