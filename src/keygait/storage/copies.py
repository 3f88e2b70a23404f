"""Copy a store in its own format, and look after the copy that a migration keeps."""

import os
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from keygait.storage.database import Database
from keygait.storage.errors import StoreError
from keygait.storage.schema import Schema, version

KEPT_DAYS = 14
_ROWS_AT_ONCE = 500

# A table's name, and the values of some of its columns.
Place = tuple[str, Mapping[str, Any]]


def write_copy(source: Database, schema: Schema, file: Path) -> int:
    """Write a snapshot as a SQLite file, whole or not at all. Return its count of people."""
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".copy-") as scratch:
        draft = Path(scratch, "copy.db")
        with (
            closing(Database(draft)) as target,
            source.transaction(write=False) as reading,
            target.setup() as writing,
        ):
            found, tables = schema.found_in(reading), schema.tables
            schema.upgrade(writing, found)
            if found != schema.revision:
                (earlier := sa.MetaData()).reflect(writing)
                tables = [table for table in earlier.sorted_tables if table.name != version.name]
            copy_rows(reading, writing, tables)
            count = schema.count(writing)
        draft.replace(file)
    return count


def copy_rows(reading: sa.Connection, writing: sa.Connection, tables: Iterable[sa.Table]) -> None:
    for table in tables:
        writing.execute(table.delete())
        last = None
        while table.info.get("backed_up", True) and (
            rows := reading.execute(page_after(table, last, _ROWS_AT_ONCE)).mappings().all()
        ):
            writing.execute(table.insert(), [dict(row) for row in rows])
            last = rows[-1]


def page_after(table: sa.Table, last: sa.RowMapping | None, size: int) -> sa.Select[Any]:
    """The next rows in the order of the primary key."""
    select = table.select().order_by(*table.primary_key).limit(size)
    if last is None:
        return select
    key = tuple(last[column.name] for column in table.primary_key)
    return select.where(sa.tuple_(*table.primary_key) > key)


def kept_copy(file: Path, revision: str | int) -> Path:
    """Where a SQLite store's copy in an earlier format lies."""
    return file.with_name(f"{file.name}.format-{int(str(revision)[-4:])}")


def drop_old_copies(database: Database, schema: Schema) -> None:
    """A copy is a way back from an upgrade, and must not keep what has expired for ever."""
    for copy in _kept_copies(database, schema):
        with suppress(OSError):
            if time.time() - copy.stat().st_mtime > KEPT_DAYS * 86_400:
                copy.unlink()


def erase_from_copies(database: Database, schema: Schema, places: Sequence[Place]) -> None:
    for copy in _kept_copies(database, schema):
        with suppress(OSError):
            made = copy.stat()
            try:
                with closing(Database(copy)) as kept, kept.transaction(write=True) as connection:
                    for name, where in places:
                        table = sa.table(name, *map(sa.column, where))
                        connection.execute(table.delete().filter_by(**where))
            except StoreError:
                # The erasure matters more than the way back.
                copy.unlink()
            else:
                os.utime(copy, (made.st_atime, made.st_mtime))


def _kept_copies(database: Database, schema: Schema) -> Iterator[Path]:
    for number in range(1, int(schema.revision[-4:])):
        if database.file and (copy := kept_copy(database.file, number)).exists():
            yield copy
