"""The model in use, and the earlier ones that the store keeps for people enrolled under them."""

from typing import Any

import sqlalchemy as sa

from keygait.keystrokes.quality import Fault
from keygait.keystrokes.sample import DEVICES, Device
from keygait.model.bundle import BundleError
from keygait.model.model import Model
from keygait.site.fit import Kind
from keygait.storage.database import run, upsert
from keygait.storage.errors import DamagedStoreError, StoreError
from keygait.verifier.store.schema import bundles
from keygait.verifier.store.sealed import Store

_KEPT = "SELECT revision, model_id, devices FROM keygait_bundles ORDER BY added_at DESC"


class Models:
    """What one network kept means nothing to another, so each one in use stays in the store."""

    def __init__(self, store: Store, current: Model | None) -> None:
        self._store, self._current = store, current
        self._earlier: dict[tuple[str, str], Model] = {}

    def adopt(self, model: Model) -> None:
        """Keep the refitted thresholds of a network in use, to outlive a change of network."""
        if self._store.read_only:
            return
        with self._store.transaction(write=False) as connection:
            kept = [row[0] for kind in DEVICES for row in _kept(connection, model.id_for(kind))]
        if kept and model.revision not in kept:
            with self._store.transaction(write=True) as connection:
                self._add(connection, model)

    def keep(self, connection: sa.Connection, model: Model, device: Device) -> None:
        """Call in any transaction that starts a profile under `model`."""
        if not _kept(connection, model.id_for(device)):
            self._add(connection, model)

    def of(self, connection: sa.Connection, model_id: str, device: Device) -> Model:
        """The model that decides. `SiteModels` puts it under the site's fit."""
        return self.bundled(connection, model_id, device)

    def uncalibrated(self, connection: sa.Connection, model_id: str, kind: Kind) -> Fault:
        """Why this kind of typing gets no decision."""
        message = f"the model has no thresholds for {kind}: `keygait calibrate` fits them"
        return Fault("uncalibrated", message)

    def look_again(self) -> None:
        """Call once this process has erased typing or changed a fit."""

    def bundled(self, connection: sa.Connection, model_id: str, device: Device) -> Model:
        """For an earlier network, its latest bundle with thresholds for the device, if any."""
        if self._current and model_id == self._current.id_for(device):
            return self._current
        if (model_id, device) not in self._earlier:
            if not (kept := _kept(connection, model_id)):
                raise DamagedStoreError("the store lacks the bundle that a person enrolled under")
            best, *_ = max(kept, key=lambda bundle: bundle[2].count(device))
            row = connection.execute(bundles.select().filter_by(revision=best)).mappings().one()
            try:
                self._earlier[model_id, device] = Model.from_bytes(self._store.open(bundles, row))
            except BundleError as error:
                message = f"cannot open the bundle that a person enrolled under: {error}"
                raise StoreError(message) from None
        return self._earlier[model_id, device]

    def _add(self, connection: sa.Connection, model: Model) -> None:
        fixed = [f"{device}:fixed-text" for device in model.bundle.fixed_text_calibrations]
        row = {
            "revision": model.revision,
            "model_id": " ".join(dict.fromkeys(map(model.id_for, DEVICES))),
            "devices": " ".join([*model.devices, *fixed]),
            "added_at": self._store.now(),
        }
        key = self._store.current_key(connection)
        sealed = self._store.seal(key, bundles, row, model.to_bytes())
        connection.execute(upsert(connection.dialect.name, bundles), sealed)


def _kept(connection: sa.Connection, model_id: str) -> list[Any]:
    return [row for row in run(connection, _KEPT) if model_id in row[1].split()]
