"""The course app's own encrypted store, read and written as records."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any, TypeVar

import sqlalchemy as sa

from keygait.course import tables
from keygait.course.records import Record
from keygait.errors import KeygaitError
from keygait.storage.database import upsert
from keygait.storage.schema import Schema
from keygait.storage.store import Store

R = TypeVar("R", bound=Record)


class NotFoundError(KeygaitError):
    """Also for what belongs to someone else, so that nobody learns that it exists."""

    code, status = "not_found", 404

    def __init__(self) -> None:
        super().__init__("this page does not exist, or is not yours to see")


class CourseStore(Store):
    schema = Schema(
        name="course",
        revision="course-0001",
        metadata=tables.metadata,
        counted=tables.courses,
        nouns=("course", "courses"),
    )

    @contextmanager
    def records(self, *, write: bool) -> Iterator["Records"]:
        """One transaction."""
        with self.transaction(write=write) as connection:
            yield Records(self, connection)


class Records:
    """A transaction on the store. All that it writes is dated `now`."""

    def __init__(self, store: CourseStore, connection: sa.Connection) -> None:
        self.store, self.connection, self.now = store, connection, store.now()

    def find(self, kind: type[R], *key: object, lock: bool = False) -> R | None:
        """The record with this primary key. Take the `lock` before changing it."""
        names = [column.name for column in kind.table.primary_key]
        found = self.all(kind, lock=lock, **dict(zip(names, key, strict=True)))
        return found[0] if found else None

    def get(self, kind: type[R], *key: object, lock: bool = False) -> R:
        if (found := self.find(kind, *key, lock=lock)) is None:
            raise NotFoundError
        return found

    def all(self, kind: type[R], /, *, lock: bool = False, **columns: object) -> list[R]:
        """The records that have these values, in the order of their primary key."""
        rows = self.connection.execute(_select(kind.table, tuple(columns), lock), columns)
        return [self._opened(kind, dict(row)) for row in rows.mappings()]

    def put(self, record: R) -> R:
        """Add a record, or replace the one with its primary key."""
        changing = [column.name for column in record.table.c if not column.primary_key]
        self._write(record, *changing)
        return record

    def put_if_new(self, record: Record) -> None:
        self._write(record)

    def delete(self, kind: type[Record], /, **columns: object) -> None:
        self.connection.execute(kind.table.delete().filter_by(**columns))

    def erase(self, kind: type[Record], **key: str) -> None:
        """Delete a record and its parts so that restoring a backup does not bring them back."""
        self.store.erase(self.connection, kind.table, **key)

    @cached_property
    def _key(self) -> bytes:
        return self.store.current_key(self.connection)

    def _write(self, record: Record, *replaced: str) -> None:
        table = record.table
        columns = {name: getattr(record, name) for name in _plain_columns(table)}
        content = zlib.compress(record.model_dump_json(exclude=set(columns)).encode())
        row = self.store.seal(self._key, table, columns, content)
        self.connection.execute(upsert(self.connection.dialect.name, table, *replaced), row)

    def _opened(self, kind: type[R], row: dict[str, Any]) -> R:
        fields = json.loads(zlib.decompress(self.store.open(kind.table, row)))
        return kind.model_validate(fields | row)


@cache
def _plain_columns(table: sa.Table) -> list[str]:
    return [column.name for column in table.c if column.name != "sealed"]


@cache
def _select(table: sa.Table, names: tuple[str, ...], lock: bool) -> sa.Select[Any]:
    select = table.select().where(*(table.c[name] == sa.bindparam(name) for name in names))
    select = select.order_by(*table.primary_key)
    # This kind of lock lets other transactions go on adding rows that refer to the locked one.
    return select.with_for_update(key_share=True) if lock else select
