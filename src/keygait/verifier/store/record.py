"""One person's rows, within one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from keygait.storage.database import run, upsert
from keygait.verifier.errors import UnknownPersonError
from keygait.verifier.store.schema import notes, people
from keygait.verifier.store.sealed import Row, Store

_PERSON = (
    "SELECT p.failures, p.failed_at, p.seen_at, p.remembered, s.sealed "
    "FROM keygait_people p, keygait_secret s WHERE p.person = ?"
)
# A rotation waits for every writer that has read the old key.
_LOCKS = " FOR UPDATE OF p FOR SHARE OF s"
_SAVE_PERSON = (
    "UPDATE keygait_people SET failures = ?, failed_at = ?, seen_at = ?, remembered = ? "
    "WHERE person = ?"
)
_LIVE_NOTES = "FROM keygait_notes WHERE person = ? AND kind = ? AND expires_at >= ?"
_PUT_NOTE = (
    "INSERT INTO keygait_notes (person, kind, slot, expires_at, sealed) VALUES (?, ?, ?, ?, ?) "
    "ON CONFLICT (person, kind, slot) "
    "DO UPDATE SET sealed = excluded.sealed, expires_at = excluded.expires_at"
)


class Record:
    """A writer's record is locked, so that all changes to one person take turns.

    `key` is the id of the key to seal under. Changes to the counts and times are written once, as
    `open_record` ends.
    """

    failures: int
    failed_at: float | None
    seen_at: float
    remembered: int

    def __init__(self, store: Store, connection: sa.Connection, person: bytes, *, lock: bool):
        locks = _LOCKS if lock and not store.database.is_sqlite else ""
        if not (rows := run(connection, _PERSON + locks, person).fetchall()):
            raise UnknownPersonError
        self.store, self.connection, self.person, self.now = store, connection, person, store.now()
        ((self.failures, self.failed_at, self.seen_at, self.remembered, secret),) = rows
        self.key = store.key_of(secret)
        self._stored = self._columns()

    def set_failures(self, failures: int) -> None:
        if failures != self.failures:
            self.failures, self.failed_at = failures, self.now if failures else None

    def mark_seen(self) -> None:
        self.seen_at = self.now

    def seal(self, table: sa.Table, row: Row, content: bytes) -> Row:
        """The row as this person's, with `content` encrypted."""
        return self.store.seal(self.key, table, {"person": self.person, **row}, content)

    def open(self, table: sa.Table, row: Row) -> bytes:
        return self.store.open(table, {"person": self.person, **row})

    def put(self, table: sa.Table, row: Row, content: bytes) -> None:
        statement = upsert(self.connection.dialect.name, table, "sealed")
        self.connection.execute(statement, self.seal(table, row, content))

    def note(self, kind: str, slot: bytes) -> bytes | None:
        return self.notes(kind, slot).get(slot)

    def notes(self, kind: str, *slot: bytes) -> dict[bytes, bytes]:
        """The live notes of a kind by their slots, or only the one in `slot`."""
        select = f"SELECT slot, sealed {_LIVE_NOTES}{' AND slot = ?' * len(slot)}"
        rows = run(self.connection, select, self.person, kind, self.now, *slot).fetchall()
        return {at: self.open(notes, {"kind": kind, "slot": at, "sealed": it}) for at, it in rows}

    def put_note(self, kind: str, slot: bytes, content: bytes, seconds: float) -> None:
        sealed = self.seal(notes, {"kind": kind, "slot": slot}, content)["sealed"]
        run(self.connection, _PUT_NOTE, self.person, kind, slot, self.now + seconds, sealed)

    def drop_note(self, kind: str, slot: bytes) -> bool:
        delete = f"DELETE {_LIVE_NOTES} AND slot = ?"
        return bool(run(self.connection, delete, self.person, kind, self.now, slot).rowcount)

    def erase(self) -> None:
        """Every other table's rows go with the person's."""
        self.store.erase(self.connection, people, person=self.person)

    def save(self) -> None:
        if self._columns() != self._stored:
            run(self.connection, _SAVE_PERSON, *self._columns(), self.person)

    def _columns(self) -> tuple[object, ...]:
        return self.failures, self.failed_at, self.seen_at, self.remembered


@contextmanager
def open_record(
    store: Store, name: str, *, write: bool = True, create: bool = False, flush: bool = True
) -> Iterator[Record]:
    """A transaction on one person. An error inside it stores nothing."""
    person = store.label("name", name)
    with store.transaction(write=write, flush=flush) as connection:
        record = None
        while record is None:
            try:
                record = Record(store, connection, person, lock=write)
            except UnknownPersonError:
                if not create:
                    raise
                new = {"person": person, "failures": 0, "seen_at": store.now(), "remembered": 0}
                sealed = store.seal(store.current_key(connection), people, new, name.encode())
                connection.execute(upsert(connection.dialect.name, people), sealed)
        yield record
        record.save()
    if write and flush:
        # A copy of the file that is taken right after an enrolment must hold it.
        store.database.checkpoint()


def name_of(store: Store, connection: sa.Connection, person: bytes) -> str:
    ((sealed,),) = run(connection, "SELECT sealed FROM keygait_people WHERE person = ?", person)
    return store.open(people, {"person": person, "sealed": sealed}).decode()
