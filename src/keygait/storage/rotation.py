"""Encrypt a store under a new key, while it is in use."""

import time

import sqlalchemy as sa

from keygait.storage.copies import page_after
from keygait.storage.keys import key_id_in
from keygait.storage.schema import secret
from keygait.storage.store import Store

_ROWS_AT_ONCE = 200


def prepare_key(store: Store) -> None:
    """Add the next key to the key file, unless an unused one is already waiting there."""
    with store.transaction(write=True) as connection:
        current = store.current_key(connection)
    if store.keys.newest() == current:
        store.keys.add()


def rotate_key(store: Store) -> int:
    """Encrypt everything under a new key, and return the store's count of people or courses."""
    prepare_key(store)
    key = store.keys.newest()
    # The secret comes first. From then on every writer seals under the new key.
    for table in store.schema.tables:
        if "sealed" in table.c:
            _reseal(store, key, table)
    store.database.checkpoint(empty=True)
    with store.transaction(write=False) as connection:
        return store.schema.count(connection)


def _reseal(store: Store, key: bytes, table: sa.Table) -> None:
    """Rows that a writer holds are left for another pass, so this can never deadlock with one."""
    stale = key_id_in(table.c.sealed) != key
    update = table.update().where(
        *(at == sa.bindparam(f"at_{at.name}") for at in table.primary_key)
    )
    last = None
    while True:
        with store.database.transaction(write=True) as connection:
            if table is secret and not store.database.is_sqlite:
                # Writers who share a row's lock can keep an update waiting for ever. This queues.
                connection.exec_driver_sql(f"LOCK TABLE {table.name} IN EXCLUSIVE MODE")
            page = page_after(table, last, _ROWS_AT_ONCE).where(stale)
            rows = connection.execute(page.with_for_update(skip_locked=True)).mappings().all()
            changes = [
                {f"at_{at.name}": row[at.name] for at in table.primary_key}
                | {"sealed": store.seal(key, table, row, store.open(table, row))["sealed"]}
                for row in rows
            ]
            if changes:
                connection.execute(update, changes)
            elif not connection.scalar(sa.select(sa.exists().where(stale))):
                return
        last = rows[-1] if rows else None
        if not rows:
            time.sleep(0.05)
