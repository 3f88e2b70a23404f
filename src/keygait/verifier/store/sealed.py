"""The encrypted store: a database, and the key that seals its rows."""

import hashlib
import os
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from keygait.errors import KeygaitError
from keygait.scoring.stored import LaterFormatError
from keygait.settings import StoreSettings
from keygait.verifier.errors import NoStoreError, StoreError
from keygait.verifier.store import schema
from keygait.verifier.store.database import Database, revision
from keygait.verifier.store.keys import KeyRing, key_id, new_key
from keygait.verifier.store.location import Location
from keygait.verifier.store.private_files import data_folder

MAX_NAME = 1024
_DIGEST_BYTES = 16
_SECRET_ROW = {"id": 1}
_SECRET = sa.select(schema.secret.c.sealed)
# A rotation waits for every writer that has read the old key.
_HELD_SECRET = _SECRET.with_for_update(read=True)
# More than an ordinary call writes, and random so that PostgreSQL cannot compress it.
_TRIAL_BYTES = 48_000
_SWEEP_SECONDS = 1
_SWEEPS = [
    table.delete().where(
        sa.tuple_(*table.primary_key).in_(
            sa.select(*table.primary_key)
            .where(table.c.expires_at < sa.bindparam("now"))
            .limit(2000)
            .with_for_update(skip_locked=True)
        )
    )
    for table in (schema.notes, schema.decisions, schema.tombstones)
]

Row = Mapping[Any, Any]


class Store:
    """Opens a store, making it and its key on first use. Thread-safe."""

    def __init__(
        self,
        location: Location,
        key_file: Location = None,
        create: bool = True,
        key: str | None = None,
        clock: Callable[[], float] | None = None,
    ) -> None:
        self._clock = clock
        self.database = Database(location)
        self.keys = find_keys(self.database, key_file, key)
        self._swept_at = 0.0
        try:
            self._secret = self.open(schema.secret, self._secret_row(create))
        except BaseException:
            self.database.close()
            raise

    def close(self) -> None:
        self.database.close()

    def now(self) -> float:
        return (self._clock or time.time)()

    def check(self, *, write: bool) -> None:
        """Raise unless the database answers, the key opens it and, with `write`, it has room."""
        write = write and not self.database.read_only
        with self.transaction(write=write, flush=False) as connection:
            self.key_of(connection.scalar(_SECRET))
            if write:
                # The row reaches the disk, although no other transaction ever sees it.
                row = {"id": -secrets.randbits(30), "sealed": secrets.token_bytes(_TRIAL_BYTES)}
                connection.execute(schema.secret.insert(), row)
                connection.execute(schema.secret.delete().filter_by(id=row["id"]))

    def digest(self, *parts: bytes) -> bytes:
        """A keyed hash, which says nothing about `parts` to someone without the key."""
        return hashlib.blake2b(
            _joined(*parts), key=self._secret, digest_size=_DIGEST_BYTES
        ).digest()

    def label(self, kind: str, text: object) -> bytes:
        """What stands for a name, or for another text of the caller's, in the database."""
        if not isinstance(text, str) or not 0 < len(text) <= MAX_NAME:
            raise KeygaitError(f"the {kind} must be text of 1 to {MAX_NAME:,} characters")
        try:
            return self.digest(kind.encode(), text.encode())
        except UnicodeEncodeError:
            raise KeygaitError(f"the {kind} is not valid Unicode") from None

    def current_key(self, connection: sa.Connection) -> bytes:
        return self.key_of(connection.scalar(_HELD_SECRET))

    def key_of(self, secret: bytes | None) -> bytes:
        """The id of the current key, which is the one that seals the secret."""
        # After a restore, names hashed with the earlier secret would never be found again.
        if not secret or self.open(schema.secret, {"id": 1, "sealed": secret}) != self._secret:
            raise StoreError(f"the store {self.database} was replaced while in use: restart")
        return key_id(secret)

    def seal(self, key: bytes, table: sa.Table, row: Row, content: bytes) -> dict[str, Any]:
        """The row, with `content` encrypted and bound to its table and primary key."""
        return {**row, "sealed": self.keys.seal(key, content, _context(table, row))}

    def open(self, table: sa.Table, row: Row) -> bytes:
        return self.keys.open(row["sealed"], _context(table, row))

    def opener(self, table: sa.Table, *rest: bytes | str) -> Callable[[bytes, bytes], bytes]:
        """A faster `open(person, sealed)`, for many rows that share the `rest` of their key."""
        before = _joined(_binding(table)[0]) + _DIGEST_BYTES.to_bytes(4)
        after, open_sealed = _joined(*map(_as_bytes, rest)), self.keys.open
        return lambda person, sealed: open_sealed(sealed, before + person + after)

    @contextmanager
    def transaction(self, *, write: bool, flush: bool = True) -> Iterator[sa.Connection]:
        """Writers also clear out expired rows, now and then."""
        with self.database.transaction(write=write, flush=flush) as connection:
            try:
                yield connection
            except LaterFormatError as error:
                raise StoreError(str(error)) from None
            # Last, so that this transaction never waits while it holds other people's rows.
            if write and abs((now := self.now()) - self._swept_at) > _SWEEP_SECONDS:
                self._swept_at = now
                for sweep in _SWEEPS:
                    connection.execute(sweep, {"now": now})

    def _secret_row(self, create: bool) -> Row:
        sealed = found = None
        if self.database.file is None or self.database.file.exists():
            with self.database.transaction(write=False) as connection:
                if (found := revision(connection)) and found <= schema.REVISION:
                    sealed = connection.scalar(_SECRET)
        if found is None and not create:
            raise NoStoreError(f"there is no store at {self.database}")
        if sealed is None or found != schema.REVISION:
            if sealed:
                # With the wrong key, the store must stay as it is.
                self.open(schema.secret, {**_SECRET_ROW, "sealed": sealed})
                if self.database.read_only:
                    raise StoreError(
                        f"the store {self.database} is from an earlier release, and cannot be "
                        "migrated while it is read-only: open it, or a copy, once for writing"
                    )
            with self.database.setup() as connection:
                if (sealed := connection.scalar(_SECRET)) is None:
                    key = self.keys.newest(create=True)
                    row = self.seal(key, schema.secret, _SECRET_ROW, secrets.token_bytes(32))
                    connection.execute(schema.secret.insert(), row)
                    return row
        return {**_SECRET_ROW, "sealed": sealed}


def find_keys(database: Database, key_file: Location, key: str | None = None) -> KeyRing:
    """The keys that an argument names, else a variable, else those in the default file."""
    if not isinstance(key_file, str | os.PathLike | None) or not isinstance(key, str | None):
        raise KeygaitError("key_file must be a path, and key must be text")
    if database.in_memory:
        return KeyRing(None, new_key())
    if not key_file and not key:
        settings = StoreSettings.read()
        key_file, variable = settings.key_file, settings.encryption_key
        key = variable.get_secret_value() if variable else None
    if key_file and key:
        raise KeygaitError("give the key in a file or in KEYGAIT_ENCRYPTION_KEY, and not both")
    if key:
        return KeyRing(None, key)
    if key_file:
        return KeyRing(Path(key_file).expanduser().absolute())
    if file := database.file:
        return KeyRing(file.with_suffix(".key.key" if file.suffix == ".key" else ".key"))
    return KeyRing(data_folder() / "postgresql.key")


@cache
def _binding(table: sa.Table) -> tuple[bytes, list[str]]:
    name = table.info.get("sealed_as", table.name)
    return name.encode(), [column.name for column in table.primary_key]


def _context(table: sa.Table, row: Row) -> bytes:
    name, columns = _binding(table)
    return _joined(name, *[_as_bytes(row[column]) for column in columns])


def _as_bytes(value: object) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode()


def _joined(*parts: bytes) -> bytes:
    return b"".join([len(part).to_bytes(4) + part for part in parts])
