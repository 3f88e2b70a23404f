"""Move the profiles of a format 1 store into today's tables.

Pooling a template takes the person's model, which a migration does not have. So this runs as a
store is opened, a batch at a time. Several processes may share it, and it resumes if interrupted.
"""

import struct
from contextlib import suppress

import sqlalchemy as sa

from keygait.scoring.embedding import Embedding
from keygait.scoring.stored import check_format
from keygait.storage.errors import DamagedStoreError
from keygait.verifier.profiles.models import Models
from keygait.verifier.profiles.profiles import Entry, Profile, pack_entries
from keygait.verifier.store.schema import samples, templates, unconverted
from keygait.verifier.store.sealed import Row, Store

_AT_ONCE = 200
_HEADER = struct.Struct("<BB")
_ENTRY = struct.Struct("<dq?I")


def convert_profiles(store: Store, models: Models) -> None:
    waiting = store.unfinished()
    batch = unconverted.select().order_by(*unconverted.primary_key).limit(_AT_ONCE)
    while waiting:
        # A reader of an earlier format converts too, in its temporary copy.
        with store.database.transaction(write=True, flush=False) as connection:
            key = store.current_key(connection)
            rows = connection.execute(batch.with_for_update()).mappings().all()
            if waiting := bool(rows):
                converted = [_convert(store, models, connection, key, row) for row in rows]
                for place, table in enumerate((templates, samples)):
                    connection.execute(table.insert(), [pair[place] for pair in converted])
                at = [column == sa.bindparam(column.name) for column in unconverted.primary_key]
                connection.execute(unconverted.delete().where(*at), [dict(row) for row in rows])


def _convert(
    store: Store, models: Models, connection: sa.Connection, key: bytes, row: Row
) -> tuple[Row, Row]:
    new = {**row, "label": b""}
    try:
        stored = store.open(unconverted, row)
    except DamagedStoreError:
        # It stays damaged. If it were dropped, `auto` would enrol whoever came next.
        return new, new
    check_format(stored, 1, "profile")
    _, streak = _HEADER.unpack_from(stored)
    entries, end = [], _HEADER.size
    while end < len(stored):
        added_at, identity, learned, size = _ENTRY.unpack_from(stored, end)
        end += _ENTRY.size + size
        kept = stored[end - size : end]
        keystrokes = Embedding.from_bytes(kept).keystrokes
        entries.append(Entry(kept, added_at, identity, identity, keystrokes, learned=learned))
    profile = Profile(row["device"], None, row["model_id"], streak=streak)
    profile.describe(entries)
    # Without their bundle the person could not be verified before either, and is told so.
    with suppress(DamagedStoreError):
        profile.pool(entries, models.of(connection, profile.model_id, profile.device).scorer())
    return (
        store.seal(key, templates, new, profile.to_bytes()),
        store.seal(key, samples, new, pack_entries(entries)),
    )
