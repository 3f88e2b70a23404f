"""The encrypted store: a database, and the key that seals its rows."""

import hashlib
import json
import logging
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import sqlalchemy as sa

from keygait.storage import copies
from keygait.storage.database import Database
from keygait.storage.errors import NoStoreError, StoreError
from keygait.storage.keys import KeyFile, find_keys, key_id
from keygait.storage.location import Location, parse
from keygait.storage.schema import Schema, erasures, secret

DIGEST_BYTES = 16
_SECRET_ROW = {"id": 1}
_SECRET = sa.select(secret.c.sealed)
# A rotation waits for every writer that has read the old key.
_HELD_SECRET = _SECRET.with_for_update(read=True)
# More than an ordinary call writes, and random so that PostgreSQL cannot compress it.
_TRIAL_BYTES = 48_000
_SWEEP_SECONDS = 1
_SWEPT_AT_ONCE = 2000

Row = Mapping[Any, Any]


class Store:
    """Opens a store, making it and its key on first use. Thread-safe. A subclass gives `schema`.

    A store in an earlier format is migrated. If it is `read_only`, a temporary copy is instead.
    """

    schema: ClassVar[Schema]

    def __init__(
        self,
        location: Location = None,
        key_file: KeyFile = None,
        create: bool = True,
        key: str | None = None,
        clock: Callable[[], float] | None = None,
    ) -> None:
        self._clock, self._swept_at, self._faltered = clock, 0.0, False
        with ExitStack() as self._held:
            self.database = self._hold(parse(location, self.schema.name))
            self.read_only = self.database.read_only
            self.keys = find_keys(self.database, self.schema.name, key_file, key)
            self._secret = self._open_secret(self._prepare(create))
            self._held = self._held.pop_all()

    def close(self) -> None:
        self._held.close()

    def unfinished(self) -> bool:
        """Whether a migration has left rows that its kind of store converts when it is opened."""
        return False

    def now(self) -> float:
        return (self._clock or time.time)()

    def check(self, *, write: bool) -> None:
        """Raise unless the store answers, in our format, to our key and, with `write`, has room."""
        write = write and not self.read_only
        # PostgreSQL logs, ships and archives every byte, so the trial there is small until a real
        # write has failed.
        size = _TRIAL_BYTES if self.database.is_sqlite or self._faltered else 0
        with self.transaction(write=write, flush=False) as connection:
            self.schema.found_in(connection)
            self.key_of(connection.scalar(_SECRET))
            if write:
                # The row reaches the disk, although no other transaction ever sees it.
                row = {"id": secrets.token_bytes(16), "sealed": secrets.token_bytes(size)}
                connection.execute(erasures.insert(), row)
                connection.execute(erasures.delete().filter_by(id=row["id"]))
        if write and size:
            self._faltered = False

    def digest(self, *parts: bytes) -> bytes:
        """A keyed hash, which says nothing about `parts` to someone without the key."""
        return hashlib.blake2b(_joined(*parts), key=self._secret, digest_size=DIGEST_BYTES).digest()

    def current_key(self, connection: sa.Connection) -> bytes:
        """The id of the key to seal under, in a transaction that writes."""
        return self.key_of(connection.scalar(_HELD_SECRET))

    def key_of(self, sealed_secret: bytes | None) -> bytes:
        """The id of the current key, which is the one that seals the secret."""
        # After a restore, names hashed with the earlier secret would never be found again.
        if not sealed_secret or self._open_secret(sealed_secret) != self._secret:
            raise StoreError(f"the store {self.database} was replaced while in use: restart")
        return key_id(sealed_secret)

    def seal(self, key: bytes, table: sa.Table, row: Row, content: bytes) -> dict[str, Any]:
        """The row, with `content` encrypted and bound to its table and primary key."""
        return {**row, "sealed": self.keys.seal(key, content, _context(table, row))}

    def open(self, table: sa.Table, row: Row) -> bytes:
        return self.keys.open(row["sealed"], _context(table, row))

    def opener(self, table: sa.Table, *rest: bytes | str) -> Callable[[bytes, bytes], bytes]:
        """A faster `open(digest, sealed)`, for many rows that share the `rest` of their key."""
        before = _joined(_binding(table)[0]) + DIGEST_BYTES.to_bytes(4)
        after, open_sealed = _joined(*map(_as_bytes, rest)), self.keys.open
        return lambda digest, sealed: open_sealed(sealed, before + digest + after)

    def erase(self, connection: sa.Connection, table: sa.Table, **where: bytes | str | int) -> None:
        """Delete rows for good: from the log and a migration's copy too, and after a restore."""
        connection.execute(table.delete().filter_by(**where))
        self.note_erasure(connection, table, where, None)

    def note_erasure(
        self, connection: sa.Connection, table: sa.Table, where: Row, part: object
    ) -> None:
        """Record that the caller erased a `part` of what belongs to some rows, described in JSON.

        A migration's copy loses those rows whole, since we cannot edit an earlier format.
        """
        content = json.dumps([table.name, where, part], default=bytes.hex).encode()
        row = {"id": secrets.token_bytes(16)}
        key = self.current_key(connection)
        connection.execute(erasures.insert(), self.seal(key, erasures, row, content))
        connection.info["erased"].append((table.name, where))

    @contextmanager
    def transaction(self, *, write: bool, flush: bool = True) -> Iterator[sa.Connection]:
        """Writers also clear out expired rows, now and then."""
        if write and self.read_only:
            raise StoreError("the store is open read-only, and this needs to write to it")
        erased: list[copies.Place] = []
        try:
            with self.database.transaction(write=write, flush=flush) as connection:
                connection.info["erased"] = erased
                yield connection
                # Last, so that this transaction never waits while it holds other people's rows.
                if write and abs(self.now() - self._swept_at) > _SWEEP_SECONDS:
                    self._sweep(connection)
        except StoreError:
            self._faltered |= write
            raise
        if erased:
            self.database.checkpoint(empty=True)
            copies.erase_from_copies(self.database, self.schema, erased)

    def _sweep(self, connection: sa.Connection) -> None:
        self._swept_at = self.now()
        for table in self.schema.tables:
            if "expires_at" in table.c:
                connection.execute(_expired(table), {"now": self._swept_at})
        copies.drop_old_copies(self.database, self.schema)

    def _hold(self, location: Location) -> Database:
        return self._held.enter_context(closing(Database(location)))

    def _open_secret(self, sealed: bytes) -> bytes:
        return self.open(secret, {**_SECRET_ROW, "sealed": sealed})

    def _prepare(self, create: bool) -> bytes:
        """Make or migrate the tables if need be, and return the sealed secret."""
        found, sealed = inspect(self.database, self.schema)
        if found is None and not create:
            raise NoStoreError(f"there is no store at {self.database}")
        if sealed and found == self.schema.revision and not (self.read_only and self.unfinished()):
            return sealed
        if sealed:
            # With the wrong key, the store must stay as it is.
            self._open_secret(sealed)
            if self.read_only:
                copy = Path(self._held.enter_context(tempfile.TemporaryDirectory()), "copy.db")
                copies.write_copy(self.database, self.schema, copy)
                self.database = self._hold(copy)
        with self.database.setup() as connection:
            if not self.read_only:
                self._keep_copy(self.schema.found_in(connection))
            self.schema.upgrade(connection)
            if (sealed := connection.scalar(_SECRET)) is None:
                key = self.keys.newest(create=True)
                row = self.seal(key, secret, _SECRET_ROW, secrets.token_bytes(32))
                connection.execute(secret.insert(), row)
                sealed = bytes(row["sealed"])
        return sealed

    def _keep_copy(self, found: str | None) -> None:
        """Call before a migration, while no other process can write."""
        if found is None or found == self.schema.revision:
            return
        note = "Migrating the store to this release's format, which earlier releases cannot open."
        if self.database.file:
            copy = copies.kept_copy(self.database.file, found)
            try:
                copies.write_copy(self.database, self.schema, copy)
            except OSError as error:
                message = f"cannot keep a copy in {copy} before migrating: {error.strerror}"
                raise StoreError(message) from None
            note += f" The store as it was stays in {copy} for {copies.KEPT_DAYS} days."
        logging.getLogger("keygait").warning(note)


def inspect(database: Database, schema: Schema) -> tuple[str | None, bytes | None]:
    """The revision and the sealed secret of a store in any format, if the database holds one."""
    if database.file and not database.file.exists():
        return None, None
    with database.transaction(write=False) as connection:
        found = schema.found_in(connection)
        return found, connection.scalar(_SECRET) if found else None


@cache
def _expired(table: sa.Table) -> sa.Delete:
    due = sa.select(*table.primary_key).where(table.c.expires_at < sa.bindparam("now"))
    some = due.limit(_SWEPT_AT_ONCE).with_for_update(skip_locked=True)
    return table.delete().where(sa.tuple_(*table.primary_key).in_(some))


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
