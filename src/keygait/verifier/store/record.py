"""One person's rows, within one transaction."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

import sqlalchemy as sa

from keygait.keystrokes.sample import Device
from keygait.verifier.errors import UnknownPersonError
from keygait.verifier.replay import Fingerprints
from keygait.verifier.store.database import upsert
from keygait.verifier.store.profile import Profile
from keygait.verifier.store.schema import fingerprints, notes, people, profiles
from keygait.verifier.store.sealed import Row, Store

_PARAMETERS_AT_ONCE = 5000
_ECHOES = "echoes", b""
# Statements are built once: building one costs more than running it.
_OWNER: sa.BindParameter[bytes] = sa.bindparam("owner")
_PERSON = people.select().where(people.c.person == _OWNER)
_LOCKED_PERSON = _PERSON.with_for_update()
_UPDATE_PERSON = people.update().where(people.c.person == _OWNER)
_PROFILES = profiles.select().where(profiles.c.person == _OWNER)
_SEEN = sa.select(fingerprints.c.fingerprint).where(
    fingerprints.c.person == _OWNER,
    fingerprints.c.fingerprint.in_(sa.bindparam("marks", expanding=True)),
)
_LIVE_NOTES = (notes.c.person == _OWNER, notes.c.expires_at >= sa.bindparam("now"))
_THE_NOTE = (*_LIVE_NOTES, notes.c.kind == sa.bindparam("of"), notes.c.slot == sa.bindparam("at"))
_NOTE = notes.select().where(*_THE_NOTE)


class Record:
    """A writer's record is locked, so that all changes to one person take turns."""

    def __init__(self, store: Store, connection: sa.Connection, row: Row) -> None:
        self.store = store
        self.connection = connection
        self.person: bytes = row["person"]
        self.failures: int = row["failures"]
        self.failed_at: float | None = row["failed_at"]

    def set_failures(self, failures: int) -> None:
        if failures != self.failures:
            self.failures, self.failed_at = failures, time.time() if failures else None
            changes = {"owner": self.person, "failures": failures, "failed_at": self.failed_at}
            self.connection.execute(_UPDATE_PERSON, changes)

    def profiles(self, device: Device | None = None) -> list[Profile]:
        rows = self.connection.execute(_PROFILES, {"owner": self.person}).mappings()
        return [open_profile(self.store, row) for row in rows if device in (None, row["device"])]

    def save(self, profile: Profile) -> None:
        row = {"device": profile.device, "model_id": profile.model_id}
        self._put(profiles, row, profile.to_bytes())

    def drop(self, profile: Profile) -> None:
        row = {"person": self.person, "device": profile.device, "model_id": profile.model_id}
        self.connection.execute(profiles.delete().filter_by(**row))

    def has_seen(self, typing: Fingerprints, recent: Iterable[int] = ()) -> bool:
        """Whether the typing is a copy of what is remembered, or of `recent` fingerprints."""
        seen, marks = set(recent), typing.sought
        for start in range(0, len(marks), _PARAMETERS_AT_ONCE):
            some = {"owner": self.person, "marks": marks[start : start + _PARAMETERS_AT_ONCE]}
            seen.update(self.connection.scalars(_SEEN, some))
        return typing.covered_by(seen) or typing.echoed(self._echoes)

    def remember(self, typing: Fingerprints) -> None:
        rows = [{"person": self.person, "fingerprint": mark} for mark in typing.kept]
        self.connection.execute(upsert(self.connection.dialect.name, fingerprints), rows)
        self._echoes = typing.join_echoes(self._echoes)
        self.put_note(*_ECHOES, self._echoes, math.inf)

    def count_fingerprints(self) -> int:
        count = sa.select(sa.func.count()).where(fingerprints.c.person == self.person)
        return self.connection.execute(count).scalar_one()

    def note(self, kind: str, slot: bytes) -> bytes | None:
        row = self.connection.execute(_NOTE, self._note_at(kind, slot)).mappings().first()
        return None if row is None else self.store.open(notes, row)

    def notes(self, kind: str) -> list[bytes]:
        live = notes.select().where(*_LIVE_NOTES, notes.c.kind == kind)
        rows = self.connection.execute(live, {"owner": self.person, "now": time.time()})
        return [self.store.open(notes, row) for row in rows.mappings()]

    def put_note(self, kind: str, slot: bytes, content: bytes, seconds: float) -> None:
        row = {"kind": kind, "slot": slot, "expires_at": time.time() + seconds}
        self._put(notes, row, content, "expires_at")

    def drop_note(self, kind: str, slot: bytes) -> bool:
        delete = notes.delete().where(*_THE_NOTE)
        return bool(self.connection.execute(delete, self._note_at(kind, slot)).rowcount)

    def erase(self) -> None:
        """Every other table's rows go with the person's."""
        self.connection.execute(people.delete().where(people.c.person == self.person))

    @cached_property
    def key(self) -> bytes:
        """The id of the key to seal under."""
        return self.store.current_key(self.connection)

    @cached_property
    def _echoes(self) -> bytes:
        return self.note(*_ECHOES) or b""

    def _note_at(self, kind: str, slot: bytes) -> Row:
        return {"owner": self.person, "now": time.time(), "of": kind, "at": slot}

    def _put(self, table: sa.Table, row: Row, content: bytes, *replaced: str) -> None:
        sealed = self.store.seal(self.key, table, {"person": self.person, **row}, content)
        statement = upsert(self.connection.dialect.name, table, "sealed", *replaced)
        self.connection.execute(statement, sealed)


@contextmanager
def open_record(
    store: Store, name: str, *, write: bool = True, create: bool = False, flush: bool = True
) -> Iterator[Record]:
    """A transaction on one person. An error inside it stores nothing."""
    person = store.label("name", name)
    with store.transaction(write=write, flush=flush) as connection:
        select = _LOCKED_PERSON if write else _PERSON
        while (row := connection.execute(select, {"owner": person}).mappings().first()) is None:
            if not create:
                raise UnknownPersonError
            new = {"person": person, "failures": 0}
            sealed = store.seal(store.current_key(connection), people, new, name.encode())
            connection.execute(upsert(connection.dialect.name, people), sealed)
        yield Record(store, connection, row)


def open_profile(store: Store, row: Row) -> Profile:
    return Profile.from_bytes(row["model_id"], row["device"], store.open(profiles, row))
