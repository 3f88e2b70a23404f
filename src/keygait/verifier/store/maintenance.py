"""Rotate the key, back up and restore. All but restoring run while the store is in use."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from keygait.errors import KeygaitError
from keygait.verifier.errors import StoreError
from keygait.verifier.store import schema
from keygait.verifier.store.database import Database, page_after, pages
from keygait.verifier.store.keys import key_id
from keygait.verifier.store.location import Location
from keygait.verifier.store.sealed import Store, find_keys

_PEOPLE_AT_ONCE = 100
_ROWS_AT_ONCE = 500
# People's own rows come first, since a writer locks those first too.
_PERSONAL = [
    table for table in schema.metadata.sorted_tables if {"person", "sealed"} <= {*table.c.keys()}
]


def prepare_key(store: Store) -> None:
    """Add the next key to the key file, unless an unused one is already waiting there."""
    with store.transaction(write=True) as connection:
        current = store.current_key(connection)
    if store.keys.newest() == current:
        store.keys.add()


def rotate_key(store: Store) -> int:
    """Encrypt everything under a new key, and return how many people there are."""
    prepare_key(store)
    key = store.keys.newest()
    # From here on every writer seals under the new key, so one pass leaves nothing behind.
    for table in (schema.secret, schema.bundles, schema.tombstones):
        with store.database.transaction(write=True) as connection:
            if not store.database.is_sqlite:
                # Writers who share a row's lock can keep an update waiting for ever. This queues.
                connection.exec_driver_sql(f"LOCK TABLE {table.name} IN EXCLUSIVE MODE")
            _reseal(store, connection, key, table)
    count, last = 0, None
    while True:
        with store.database.transaction(write=True) as connection:
            rows = page_after(connection, schema.people, last, _PEOPLE_AT_ONCE)
            if not rows:
                break
            count, last = count + len(rows), rows[-1]
            for table in _PERSONAL:
                theirs = table.c.person.between(rows[0]["person"], last["person"])
                _reseal(store, connection, key, table, theirs)
    store.database.purge_log()
    return count


def back_up(store: Store, file: Path) -> int:
    """Write a snapshot as one SQLite file, still encrypted, and return how many people it holds."""
    if file.exists():
        raise KeygaitError(f"{file} exists: choose a new file for the backup")
    if not file.parent.is_dir():
        raise KeygaitError(f"cannot write the backup: there is no folder {file.parent}")
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".backup-") as scratch:
        draft = Path(scratch, "backup.db")
        with closing(Database(draft)) as target:
            count = _copy(store.database, target)
        draft.rename(file)
    return count


def restore(file: Path, url: Location, key_file: Location = None) -> tuple[int, Path | None]:
    """Fill a new or empty store from a backup, wholly or not at all.

    Return how many people it holds, and the key file that opens it.
    """
    with closing(Database(url)) as target, tempfile.TemporaryDirectory() as scratch:
        # Opening a store migrates it, and a backup must stay as it is.
        copy = shutil.copyfile(file, Path(scratch, "backup.db"))
        try:
            source = Store(copy, find_keys(target, key_file).path, create=False)
        except StoreError as error:
            raise type(error)(str(error).replace(str(copy.resolve()), str(file))) from None
        with closing(source):
            return _copy(source.database, target), source.keys.path


def _copy(source: Database, target: Database) -> int:
    count = sa.select(sa.func.count()).select_from(schema.people)
    with source.transaction(write=False) as reading, target.setup() as writing:
        if writing.scalar(count):
            raise KeygaitError(f"the store {target} holds people: restore into a new or empty one")
        for table in schema.metadata.sorted_tables:
            writing.execute(table.delete())
            for rows in pages(reading, table, _ROWS_AT_ONCE):
                writing.execute(table.insert(), [dict(row) for row in rows])
        return writing.execute(count).scalar_one()


def _reseal(
    store: Store,
    connection: sa.Connection,
    key: bytes,
    table: sa.Table,
    *where: sa.ColumnElement[bool],
) -> None:
    locked = table.select().where(*where).order_by(*table.primary_key).with_for_update()
    changes = [
        {f"at_{column.name}": row[column.name] for column in table.primary_key}
        | {"sealed": store.seal(key, table, row, store.open(table, row))["sealed"]}
        for row in connection.execute(locked).mappings()
        if key_id(row["sealed"]) != key
    ]
    if changes:
        at = (column == sa.bindparam(f"at_{column.name}") for column in table.primary_key)
        connection.execute(table.update().where(*at), changes)
