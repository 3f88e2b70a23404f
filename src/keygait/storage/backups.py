"""Back a store up while it is in use, and restore it without what was erased since."""

import json
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from keygait.errors import KeygaitError
from keygait.storage.copies import copy_rows, write_copy
from keygait.storage.database import Database
from keygait.storage.errors import NoStoreError, StoreError
from keygait.storage.keys import KeyFile, KeyRing, find_keys
from keygait.storage.location import Location, parse, read_only
from keygait.storage.schema import Schema, erasures, version
from keygait.storage.store import Row, Store, inspect

Kind = TypeVar("Kind", bound=Store)

# Only a backup has this table: the SQLite file that it was taken from.
_origin = sa.Table("keygait_origin", sa.MetaData(), sa.Column("file", sa.String))


@dataclass(frozen=True)
class Restored:
    """`erasures` counts those that were repeated, and is None if no replaced store was found."""

    count: int
    keys: KeyRing
    erasures: int | None


def back_up(
    schema: Schema, file: Path, location: Location, key_file: KeyFile = None
) -> tuple[int, KeyRing]:
    """Write a snapshot as one SQLite file, still encrypted and in the store's own format."""
    if file.exists():
        raise KeygaitError(f"{file} exists: choose a new file for the backup")
    if not file.parent.is_dir():
        raise KeygaitError(f"cannot write the backup: there is no folder {file.parent}")
    with closing(Database(read_only(location, schema.name))) as source:
        keys = find_keys(source, schema.name, key_file)
        _, sealed_secret = inspect(source, schema)
        if not sealed_secret:
            raise NoStoreError(f"there is no store at {source}")
        # A backup is of no use to someone who has the wrong key in mind.
        keys.require(sealed_secret)
        count = write_copy(source, schema, file)
    if source.file:
        with closing(Database(file)) as backup, backup.transaction(write=True) as connection:
            _origin.create(connection)
            connection.execute(_origin.insert(), {"file": str(source.file)})
    return count, keys


def revision_in(file: Path) -> str | None:
    """A backup's revision, read so that nothing is written beside it. None if it has none."""
    address = f"{file.resolve().as_uri()}?mode=ro&immutable=1"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as backup:
        for (revision,) in backup.execute(str(version.select())):
            return str(revision)
    return None


def restore(
    kind: type[Kind],
    file: Path,
    location: Location,
    key_file: KeyFile = None,
    replaces: Location = None,
    erase_part: Callable[[Kind, Row, Any], None] | None = None,
) -> Restored:
    """Fill a store from a backup, wholly or not at all. It must be empty, or be what it `replaces`.

    The erasures made since the backup are repeated, those of a part by `erase_part`.
    """
    schema = kind.schema
    with (
        closing(Database(parse(location, schema.name))) as target,
        tempfile.TemporaryDirectory() as scratch,
    ):
        copy = shutil.copyfile(file, Path(scratch, "backup.db"))
        key_file = find_keys(target, schema.name, key_file).path
        try:
            with closing(Database(copy)) as backup, backup.setup() as connection:
                if schema.found_in(connection):
                    schema.upgrade(connection)
                _origin.create(connection, checkfirst=True)
                origins = connection.scalars(_origin.select()).all()
            source = kind(copy, key_file, create=False)
        except StoreError as error:
            raise type(error)(str(error).replace(str(copy.resolve()), str(file))) from None
        with closing(source):
            places: list[Location] = [replaces] if replaces else [target.url, None, *origins]
            repeated = [_repeat(source, old, erase_part) for old in _same_stores(source, places)]
            if replaces and not repeated:
                raise KeygaitError(
                    "the store to replace cannot be read with this key, or the backup is not of it"
                )
            in_place = bool(replaces) and parse(replaces) == target.url
            with source.transaction(write=False) as reading, target.setup() as writing:
                schema.upgrade(writing)
                if schema.count(writing) and not in_place:
                    raise KeygaitError(
                        f"the store {target} holds {schema.nouns[1]}: restore into a new or empty "
                        "one, or name it with --replaces too"
                    )
                copy_rows(reading, writing, schema.tables)
                count = schema.count(writing)
            target.checkpoint(empty=True)
            return Restored(count, source.keys, sum(repeated) if repeated else None)


def _same_stores(backup: Store, places: list[Location]) -> Iterator[Store]:
    """Those of the stores that can be read and that share the backup's secret."""
    kind = type(backup)
    for place in places:
        # The backup's keys may have been copied before the store's were rotated.
        for key_file in (backup.keys.path, None):
            store = None
            with suppress(KeygaitError):
                store = kind(read_only(place, kind.schema.name), key_file, create=False)
            if store:
                with closing(store):
                    if store.digest() == backup.digest():
                        yield store
                break


def _repeat(backup: Kind, replaced: Store, erase_part: Callable[..., None] | None) -> int:
    """Apply the erasures that the backup lacks, and keep their record for the next restore."""
    with backup.transaction(write=False) as ours, replaced.transaction(write=False) as theirs:
        known = set(ours.scalars(sa.select(erasures.c.id)))
        missing = [r for r in theirs.execute(erasures.select()).mappings() if r["id"] not in known]
    for row in missing:
        content = replaced.open(erasures, row)
        name, where, part = json.loads(content)
        table = backup.schema.metadata.tables[name]
        for column, value in where.items():
            if isinstance(table.c[column].type, sa.LargeBinary):
                where[column] = bytes.fromhex(value)
        if part and erase_part:
            erase_part(backup, where, part)
        with backup.transaction(write=True, flush=False) as connection:
            if not part:
                connection.execute(table.delete().filter_by(**where))
            key = backup.current_key(connection)
            connection.execute(erasures.insert(), backup.seal(key, erasures, row, content))
    return len(missing)
