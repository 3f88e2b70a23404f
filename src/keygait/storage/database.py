"""Connections and transactions, on SQLite and PostgreSQL."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy import exc

from keygait.storage import sqlite
from keygait.storage.deadline import check_deadline
from keygait.storage.errors import StoreError
from keygait.storage.location import Location, parse

CONNECTIONS = 8
_STREAMED_ROWS = 2000
_IDLE_SECONDS = 0.25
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
        self.url = parse(location)
        self.is_sqlite = self.url.drivername == "sqlite"
        self.in_memory = self.is_sqlite and self.url.database is None
        self.file = Path(self.url.database) if self.is_sqlite and self.url.database else None
        self.read_only = self.url.query.get("mode") == "ro"
        self._engine = self._sqlite_engine() if self.is_sqlite else self._postgresql_engine()
        # SQLite's writers must poll for their turn. Threads queue here instead.
        self._turn = threading.Lock()
        self._shared: sa.Connection | None = None
        self._opened: os.stat_result | None = None
        self._written_at = 0.0
        self._settling: threading.Thread | None = None
        self._closing = threading.Event()

    def __str__(self) -> str:
        if self.file:
            return str(self.file)
        hosts = {"host": self.url.query["host"]} if "host" in self.url.query else {}
        return self.url.set(query=hosts).render_as_string(hide_password=True)

    def close(self) -> None:
        self._closing.set()
        if settling := self._settling:
            settling.join(timeout=1)
        # A writer that is stuck must not keep the process from ending.
        if self._shared and self._turn.acquire(timeout=1):
            self._shared.close()
            self._turn.release()
        self._engine.dispose()

    @contextmanager
    def transaction(self, *, write: bool, flush: bool = True) -> Iterator[sa.Connection]:
        """Commit on success. A reader sees one snapshot; a writer sees others' commits.

        Without `flush`, SQLite does not wait for the disk: the commit outlives the process, but
        perhaps not a power cut.
        """
        check_deadline()
        with self._connection(write=write) as (connection, driver):
            if self.is_sqlite:
                driver.begin(write=write, flush=flush)
            elif not write:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection
            if write:
                check_deadline(committing=True)
            driver.commit()
            if write and self.file:
                self._settle_soon()

    @contextmanager
    def setup(self) -> Iterator[sa.Connection]:
        """A transaction for changing the tables, which one process at a time may hold."""
        with self.transaction(write=True) as connection:
            if not self.is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SETUP_LOCK)))
            yield connection

    def checkpoint(self, *, empty: bool = False) -> bool:
        """Move SQLite's write-ahead log into its file. False if a reader was in the way.

        Until it is made `empty`, the log still holds the old form of changed pages. This follows a
        commit, so a failure here must not make the call seem to have failed.
        """
        if self.file:
            with suppress(StoreError), self._connection(write=True) as (_, driver):
                return bool(driver.checkpoint(empty=empty))
        return True

    def _settle_soon(self) -> None:
        """People copy the file of an idle store, so it must then hold everything."""
        self._written_at = time.monotonic()
        if self._settling is None:
            self._settling = threading.Thread(target=self._settle, daemon=True)
            self._settling.start()

    def _settle(self) -> None:
        while not self._closing.wait(_IDLE_SECONDS):
            last = self._written_at
            if time.monotonic() - last >= _IDLE_SECONDS and self.checkpoint():
                with self._turn:
                    if last == self._written_at:
                        self._settling = None
                        return
        # SQLite does this on closing only if no other process has the store open.
        self.checkpoint()

    @contextmanager
    def _connection(self, *, write: bool) -> Iterator[tuple[sa.Connection, Any]]:
        """A connection from the pool, with the driver's own beneath it."""
        if write and self.read_only:
            raise StoreError(f"the store {self} is open read-only, and this needs to write to it")
        self._check_file()
        queued = self.in_memory or (write and self.is_sqlite)
        if queued and not self._turn.acquire(timeout=sqlite.WAIT_SECONDS):
            raise StoreError(f"the store {self} is busy")
        try:
            connection = self._queued_connection() if queued else self._engine.connect()
            driver: Any = connection.connection.driver_connection
            try:
                yield connection, driver
            finally:
                if not connection.invalidated:
                    if self.is_sqlite:
                        driver.end_turn()
                    elif driver.closed:
                        connection.invalidate()
                if not queued:
                    connection.close()
        except (exc.DBAPIError, self._engine.dialect.loaded_dbapi.Error) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StoreError(f"cannot use the store {self}: {cause}") from None
        except exc.TimeoutError:
            raise StoreError(f"the store {self} is busy") from None
        finally:
            if queued:
                self._turn.release()

    def _queued_connection(self) -> sa.Connection:
        """Those who queue share one connection, which spares each a trip to the pool."""
        if self._shared is None or self._shared.closed or self._shared.invalidated:
            self._shared = self._engine.connect()
        return self._shared

    def _check_file(self) -> None:
        """SQLite would go on writing to a file that was deleted or replaced, and lose it all."""
        if self.file is None:
            return
        try:
            if self._opened is None:
                # SQLite would make the file readable by everyone.
                if self.url.query["mode"] == "rwc" and not self.file.exists():
                    self.file.touch(0o600)
                self._opened = self.file.stat()
            elif not os.path.samestat(self._opened, self.file.stat()):
                raise StoreError(f"the store {self} was replaced while in use: restart")
        except OSError as error:
            raise StoreError(f"cannot use the store {self}: {error.strerror}") from None

    def _sqlite_engine(self) -> sa.Engine:
        return sa.create_engine(
            "sqlite://",
            creator=partial(sqlite.Connection, self.file, read_only=self.read_only),
            poolclass=sa.StaticPool if self.in_memory else sa.QueuePool,
            hide_parameters=True,
        )

    def _postgresql_engine(self) -> sa.Engine:
        # libpq takes the first host that answers, which is the standby while the primary restarts.
        role = {} if self.read_only else {"target_session_attrs": "read-write"}
        url = self.url.set(query={**_POSTGRESQL_DEFAULTS, **role, **self.url.query})
        return sa.create_engine(
            url.difference_update_query(["mode"]),
            # A pooler such as PgBouncer may give each transaction another server connection, which
            # would lack the statements that psycopg had prepared.
            connect_args={"prepare_threshold": None},
            isolation_level="READ COMMITTED",
            pool_size=CONNECTIONS,
            max_overflow=0,
            pool_timeout=sqlite.WAIT_SECONDS,
            pool_pre_ping=True,
            hide_parameters=True,
        )


def run(connection: sa.Connection, statement: str, *values: object) -> Any:
    """Run SQL with a `?` for each value, and return the driver's cursor.

    This is for the statements of every decision, which SQLAlchemy would make ten times as slow.
    """
    driver: Any = connection.connection.driver_connection
    if not isinstance(driver, sqlite.Connection):
        statement = statement.replace("?", "%s")
    return driver.execute(statement, values)


def stream(connection: sa.Connection, statement: str, *values: object) -> Iterator[list[Any]]:
    """The rows of a query like `run`'s, a batch at a time, so that memory stays flat."""
    driver: Any = connection.connection.driver_connection
    if isinstance(driver, sqlite.Connection):
        cursor = driver.cursor()
    else:
        # Only a cursor with a name leaves the rows on the server.
        cursor, statement = driver.cursor("keygait_rows", binary=True), statement.replace("?", "%s")
    with closing(cursor):
        cursor.execute(statement, values)
        while rows := cursor.fetchmany(_STREAMED_ROWS):
            yield rows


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
