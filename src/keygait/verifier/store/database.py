"""Connections and transactions, and all that differs between SQLite and PostgreSQL."""

import os
import re
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, cast

import sqlalchemy as sa
from sqlalchemy import exc

from keygait.errors import KeygaitError
from keygait.verifier.errors import StoreError
from keygait.verifier.store import schema
from keygait.verifier.store.private_files import data_folder

Location = str | os.PathLike[str] | None

CONNECTIONS = 8
_WAIT_SECONDS = 10
_SETUP_LOCK = int.from_bytes(b"keygait")
# Without these, a server that vanishes from the network holds a request for many minutes.
_POSTGRESQL_DEFAULTS = {
    "connect_timeout": "3",
    "keepalives_idle": "3",
    "keepalives_interval": "1",
    "tcp_user_timeout": "5000",
}


class Database:
    """A SQLite or PostgreSQL database. Its faults come out as `StoreError`.

    `file` is the SQLite file, if there is one.
    """

    def __init__(self, location: Location) -> None:
        self.url = _parse(location)
        self.is_sqlite = self.url.drivername == "sqlite"
        self.in_memory = self.is_sqlite and self.url.database is None
        self.file = Path(self.url.database) if self.is_sqlite and self.url.database else None
        self._engine = self._sqlite_engine() if self.is_sqlite else self._postgresql_engine()
        # SQLite's writers must poll for their turn. Threads queue here instead.
        self._turn = threading.Lock()
        self._opened: os.stat_result | None = None

    def __str__(self) -> str:
        return str(self.file or self.url.set(query={}).render_as_string(hide_password=True))

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def transaction(self, *, write: bool, flush: bool = True) -> Iterator[sa.Connection]:
        """Commit on success. A reader sees one snapshot; a writer sees others' commits.

        Without `flush`, SQLite does not wait for the disk: the commit outlives the process, but
        perhaps not a power cut.
        """
        self._check_file()
        queued = self.in_memory or (write and self.is_sqlite)
        if queued and not self._turn.acquire(timeout=_WAIT_SECONDS):
            raise StoreError(f"the store {self} is busy")
        try:
            with self._faults(), self._engine.connect() as connection:
                if self.is_sqlite:
                    driver = _tuned(connection, 0 if write else _WAIT_SECONDS, flush=flush)
                    _insist(driver, "BEGIN IMMEDIATE" if write else "BEGIN")
                    connection.begin()
                elif not write:
                    connection.execution_options(isolation_level="REPEATABLE READ")
                yield connection
                connection.commit()
        finally:
            if queued:
                self._turn.release()

    @contextmanager
    def setup(self) -> Iterator[sa.Connection]:
        """A transaction on the newest schema, which one process at a time may hold."""
        with self.transaction(write=True) as connection:
            if not self.is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SETUP_LOCK)))
            if (found := revision(connection)) != schema.REVISION:
                # Alembic takes longer to import than a whole verification takes.
                from keygait.verifier.store.migrations import upgrade

                upgrade(connection, found)
            yield connection

    def purge_log(self) -> None:
        """Empty SQLite's write-ahead log, which still holds the old form of changed pages."""
        if self.file:
            with self._turn, self._faults(), self._engine.connect() as connection:
                # Writers wait while this waits, so it gives way to a long read.
                _tuned(connection, 1, flush=True).execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _check_file(self) -> None:
        """SQLite would go on writing to a file that was deleted or replaced, and lose it all."""
        if self.file is None:
            return
        try:
            if self._opened is None:
                # SQLite would make the file readable by everyone.
                if not self.file.exists():
                    self.file.touch(0o600)
                self._opened = self.file.stat()
            elif not os.path.samestat(self._opened, self.file.stat()):
                raise StoreError(f"the store {self} was replaced while in use: restart")
        except OSError as error:
            raise StoreError(f"cannot use the store {self}: {error.strerror}") from None

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (exc.DBAPIError, sqlite3.Error) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StoreError(f"cannot use the store {self}: {cause}") from None
        except exc.TimeoutError:
            raise StoreError(f"the store {self} is busy") from None

    def _sqlite_engine(self) -> sa.Engine:
        return sa.create_engine(
            self.url,
            creator=self._connect_to_sqlite,
            poolclass=sa.StaticPool if self.in_memory else sa.QueuePool,
            hide_parameters=True,
        )

    def _connect_to_sqlite(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.file or ":memory:", _WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            # When two processes make this switch at once, SQLite refuses one without waiting.
            _insist(connection, "PRAGMA journal_mode = WAL")
            for setting in ("foreign_keys = ON", "secure_delete = ON"):
                connection.execute(f"PRAGMA {setting}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _postgresql_engine(self) -> sa.Engine:
        return sa.create_engine(
            self.url.set(query={**_POSTGRESQL_DEFAULTS, **self.url.query}),
            isolation_level="READ COMMITTED",
            pool_size=CONNECTIONS,
            max_overflow=0,
            pool_timeout=_WAIT_SECONDS,
            pool_pre_ping=True,
            hide_parameters=True,
        )


def revision(connection: sa.Connection) -> str | None:
    """The schema's revision, or None for a database that holds no store."""
    if not connection.dialect.has_table(connection, schema.VERSION_TABLE):
        return None
    return connection.exec_driver_sql(f"SELECT version_num FROM {schema.VERSION_TABLE}").scalar()


def pages(
    connection: sa.Connection, table: sa.Table, size: int
) -> Iterator[Sequence[sa.RowMapping]]:
    """All of a table's rows, `size` at a time, in the order of the primary key."""
    rows = page_after(connection, table, None, size)
    while rows:
        yield rows
        rows = page_after(connection, table, rows[-1], size)


def page_after(
    connection: sa.Connection, table: sa.Table, last: sa.RowMapping | None, size: int
) -> Sequence[sa.RowMapping]:
    select = table.select().order_by(*table.primary_key).limit(size)
    if last is not None:
        key = tuple(last[column.name] for column in table.primary_key)
        select = select.where(sa.tuple_(*table.primary_key) > key)
    return connection.execute(select).mappings().all()


@cache
def upsert(dialect: str, table: sa.Table, *replaced: str) -> sa.Insert:
    """An insert that, where the row exists, sets the `replaced` columns and locks it."""
    insert: Any = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    statement: sa.Insert = (
        insert.on_conflict_do_update(
            index_elements=table.primary_key,
            set_={name: insert.excluded[name] for name in replaced},
        )
        if replaced
        else insert.on_conflict_do_nothing()
    )
    return statement


def _tuned(connection: sa.Connection, wait_seconds: int, *, flush: bool) -> sqlite3.Connection:
    driver = cast(sqlite3.Connection, connection.connection.driver_connection)
    if connection.info.get("tuning") != (wait_seconds, flush):
        driver.execute(f"PRAGMA synchronous = {'FULL' if flush else 'NORMAL'}")
        driver.execute(f"PRAGMA busy_timeout = {1000 * wait_seconds}")
        connection.info["tuning"] = wait_seconds, flush
    return driver


def _insist(connection: sqlite3.Connection, statement: str) -> None:
    """Retry while SQLite is busy. Its own ever longer sleeps let one worker starve another."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            connection.execute(statement)
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.0005)


def _parse(location: Location) -> sa.URL:
    if location is None:
        location = os.environ.get("KEYGAIT_DB") or data_folder() / "people.db"
    text = os.fspath(location) if isinstance(location, str | os.PathLike) else ""
    url = None
    if "\0" in text:
        text = ""
    if text and not re.match(r"\w[\w+]+:", text):
        url = sa.URL.create("sqlite", database=text)
    else:
        with suppress(exc.ArgumentError, ValueError):
            url = sa.make_url(text)
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url and url.get_backend_name() == "sqlite" and not url.host:
        if url.database in (None, "", ":memory:"):
            return sa.URL.create("sqlite")
        return sa.URL.create("sqlite", database=str(Path(str(url.database)).expanduser().resolve()))
    # The URL may hold a password, so it is not quoted.
    raise KeygaitError(
        "the store must be a file's path, or a URL such as sqlite:///people.db "
        "or postgresql://user@host/database"
    )
