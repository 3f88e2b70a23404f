"""The model in use, and the earlier ones that the store keeps for people enrolled under them."""

import time

import sqlalchemy as sa

from keygait.model.bundle import BundleError
from keygait.model.model import Model
from keygait.verifier.errors import DamagedStoreError, StoreError
from keygait.verifier.store.database import upsert
from keygait.verifier.store.profile import Profile
from keygait.verifier.store.schema import bundles
from keygait.verifier.store.sealed import Store

_KEPT = (
    sa.select(bundles.c.revision, bundles.c.devices)
    .where(bundles.c.model_id == sa.bindparam("model_id"))
    .order_by(bundles.c.added_at.desc())
)


class Models:
    """Embeddings cannot be converted, so every network that has enrolments stays in the store."""

    def __init__(self, store: Store, current: Model) -> None:
        self.current = current
        self._store = store
        self._earlier: dict[tuple[str, str], Model] = {}
        with store.transaction(write=False) as connection:
            kept = connection.scalars(_KEPT, {"model_id": current.id}).all()
        # Thresholds refitted since people enrolled must outlive a change of network too.
        if kept and current.revision not in kept:
            with store.transaction(write=True) as connection:
                self._add_current(connection)

    def keep_current(self, connection: sa.Connection) -> None:
        """Call in any transaction that stores an embedding of the current model."""
        if not connection.execute(_KEPT, {"model_id": self.current.id}).all():
            self._add_current(connection)

    def of(self, connection: sa.Connection, profile: Profile) -> Model:
        """For an earlier network, its latest bundle with thresholds for the device, if any."""
        if profile.model_id == self.current.id:
            return self.current
        wanted = profile.model_id, profile.device
        if wanted not in self._earlier:
            kept = connection.execute(_KEPT, {"model_id": profile.model_id}).all()
            if not kept:
                raise DamagedStoreError("the store lacks the bundle that a person enrolled under")
            best = max(kept, key=lambda bundle: profile.device in bundle.devices.split())
            row = connection.execute(bundles.select().filter_by(revision=best.revision))
            packed = self._store.open(bundles, row.mappings().one())
            try:
                self._earlier[wanted] = Model.from_bytes(packed)
            except BundleError as error:
                message = f"cannot open the bundle that a person enrolled under: {error}"
                raise StoreError(message) from None
        return self._earlier[wanted]

    def _add_current(self, connection: sa.Connection) -> None:
        row = {
            "revision": self.current.revision,
            "model_id": self.current.id,
            "devices": " ".join(self.current.devices),
            "added_at": time.time(),
        }
        key = self._store.current_key(connection)
        sealed = self._store.seal(key, bundles, row, self.current.to_bytes())
        connection.execute(upsert(connection.dialect.name, bundles), sealed)
