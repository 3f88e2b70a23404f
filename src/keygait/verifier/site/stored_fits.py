"""Each bundle's fit in the store, which all replicas decide by.

A fit's row holds nobody's embedding. Each rival has a row of their own, which any erasure of their
typing deletes.
"""

import struct
import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from keygait.keystrokes.quality import Fault
from keygait.keystrokes.sample import DEVICES, Device
from keygait.model.model import Model
from keygait.scoring.stored import Document, Points, check_format
from keygait.site.fit import Fit, Kind, SiteModel
from keygait.site.fitting import FEWEST_PEOPLE
from keygait.storage.database import run, upsert
from keygait.storage.errors import DamagedStoreError
from keygait.verifier.profiles.models import Models
from keygait.verifier.site.population import Count, typists
from keygait.verifier.store.schema import cohort, fits
from keygait.verifier.store.sealed import Store

_FORMAT = 1
_POINT = struct.Struct("<B?H")
# Decisions that follow each other this closely share one look at the store.
_FRESH_SECONDS = 0.02
_UNUSED_SECONDS = 30 * 86_400
_VERSION = (
    "SELECT name, (SELECT count(*) FROM keygait_cohort WHERE model = ?) "
    "FROM keygait_fits WHERE model = ? AND name <> ''"
)

Members = Mapping[bytes, Mapping[Kind, Points]]


class StoredFit(Document):
    """The fits of one bundle, with the `census` and the count of `erasures` that they began from.

    `uncounted` has the accounts that did not count towards the people that a kind needs.
    """

    name: str
    made_at: float
    fits: list[Fit]
    census: list[Count]
    erasures: int
    uncounted: list[tuple[Kind, int]]


class _Loaded(NamedTuple):
    version: object
    looked_at: float
    model: Model
    stored: StoredFit | None


class SiteModels(Models):
    """Gives each model under the site's fit."""

    def __init__(self, store: Store, current: Model) -> None:
        super().__init__(store, current)
        self._loaded: dict[str, _Loaded] = {}

    def of(self, connection: sa.Connection, model_id: str, device: Device) -> Model:
        return self._load(connection, self.bundled(connection, model_id, device)).model

    def stored(self, connection: sa.Connection, model_id: str, device: Device) -> StoredFit | None:
        return self._load(connection, self.bundled(connection, model_id, device)).stored

    def needed(self, connection: sa.Connection, model_id: str, kind: Kind) -> int:
        """How many more people must enrol before this kind can be fitted."""
        stored = self.stored(connection, model_id, kind.device)
        wanted = FEWEST_PEOPLE + (dict(stored.uncounted).get(kind, 0) if stored else 0)
        return wanted - len(typists(connection, model_id, kind, wanted))

    def uncalibrated(self, connection: sa.Connection, model_id: str, kind: Kind) -> Fault:
        if not self.bundled(connection, model_id, kind.device).scorer(kind.label).devices:
            return super().uncalibrated(connection, model_id, kind)
        return Fault("uncalibrated", waiting(kind, self.needed(connection, model_id, kind)))

    def look_again(self) -> None:
        for revision, loaded in list(self._loaded.items()):
            self._loaded[revision] = loaded._replace(looked_at=-np.inf)

    def _load(self, connection: sa.Connection, model: Model) -> _Loaded:
        revision, now = model.revision, time.monotonic()
        loaded = self._loaded.get(revision) or _Loaded(None, -np.inf, model, None)
        if now - loaded.looked_at < _FRESH_SECONDS:
            return loaded
        version = run(connection, _VERSION, revision, revision).fetchall() or None
        if version != loaded.version:
            stored = read(self._store, connection, model)
            if stored and stored.fits:
                members = _members(self._store, connection, revision)
                model = SiteModel(model, stored.fits, members, stored.name)
            loaded = _Loaded(version, now, model, stored)
        self._loaded[revision] = loaded = loaded._replace(looked_at=now)
        return loaded


def waiting(kind: Kind, needed: int) -> str:
    people = "1 more person needs" if needed == 1 else f"{needed} more people need"
    cause = f"{people} to enrol it" if needed > 0 else "they are being fitted to this site's people"
    return f"there are no thresholds for {kind} yet: {cause}"


def read(store: Store, connection: sa.Connection, model: Model) -> StoredFit | None:
    """`None` if there is no fit, or only a lease on the first."""
    row = connection.execute(fits.select().filter_by(model=model.revision)).mappings().first()
    if row is None or not row["name"]:
        return None
    check_format(content := store.open(fits, row), _FORMAT, "fit")
    return StoredFit.model_validate_json(content[1:])


def lease(store: Store, model: Model, seconds: float, held: float = 0.0) -> float | None:
    """Take the right to refit for some seconds, or renew the one `held`. Returns when it ends.

    It ends by itself, so a process that is killed holds up the others no longer than that.
    """
    now, ends = time.time(), fits.c.leased_until
    with store.transaction(write=True, flush=False) as connection:
        row = {"model": model.revision, "name": "", "due_at": store.now(), "leased_until": 0}
        empty = store.seal(store.current_key(connection), fits, row, b"")
        connection.execute(upsert(connection.dialect.name, fits), empty)
        # A lease from the far future is that of a machine whose clock was wrong.
        free = (ends < now) | (ends == held) | (ends > now + 10 * seconds)
        mine = fits.update().filter_by(model=model.revision).where(free)
        taken = connection.execute(mine.values(leased_until=now + seconds)).rowcount
    return now + seconds if taken else None


def release(store: Store, model: Model, held: float) -> None:
    with store.transaction(write=True, flush=False) as connection:
        mine = fits.update().filter_by(model=model.revision, leased_until=held)
        connection.execute(mine.values(leased_until=0))


def write(
    store: Store, connection: sa.Connection, model: Model, fit: StoredFit, members: Members
) -> None:
    """Replace the bundle's fit and its rivals."""
    key, revision = store.current_key(connection), model.revision
    row = {"model": revision, "name": fit.name, "due_at": fit.made_at}
    sealed = store.seal(key, fits, row, bytes([_FORMAT]) + fit.model_dump_json().encode())
    connection.execute(fits.update().filter_by(model=revision).values(sealed))
    connection.execute(cohort.delete().filter_by(model=revision))
    if members:
        rows = [
            store.seal(key, cohort, {"person": person, "model": revision}, _packed(points))
            for person, points in members.items()
        ]
        connection.execute(cohort.insert(), rows)


def drop_unused(store: Store, connection: sa.Connection, in_use: Collection[Model]) -> None:
    """A replica that still serves another bundle keeps its fit fresh, and so keeps it."""
    unused = fits.c.model.not_in([model.revision for model in in_use])
    connection.execute(fits.delete().where(unused, fits.c.due_at < store.now() - _UNUSED_SECONDS))
    connection.execute(cohort.delete().where(cohort.c.model.not_in(sa.select(fits.c.model))))


def _packed(points: Mapping[Kind, Points]) -> bytes:
    return b"".join(
        _POINT.pack(DEVICES.index(kind.device), kind.fixed_text, len(point))
        + point.astype("<f4").tobytes()
        for kind, point in points.items()
    )


def _members(store: Store, connection: sa.Connection, revision: str) -> dict[Kind, list[Points]]:
    found = defaultdict(list)
    select = cohort.select().filter_by(model=revision).order_by(cohort.c.person)
    for row in connection.execute(select).mappings():
        # A damaged row costs the site one rival, and must not stop everyone's decisions.
        with suppress(DamagedStoreError):
            packed = store.open(cohort, row)
            while packed:
                device, fixed_text, size = _POINT.unpack_from(packed)
                point = np.frombuffer(packed, "<f4", size, _POINT.size)
                found[Kind(DEVICES[device], fixed_text)].append(point)
                packed = packed[_POINT.size + point.nbytes :]
    return found
