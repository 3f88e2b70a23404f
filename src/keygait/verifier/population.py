"""What a store's people have enrolled, without their names, for calibration and audits."""

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import DEVICES, Device
from keygait.model.judgement import Label
from keygait.model.model import Model
from keygait.scoring.stored import Kept
from keygait.storage.database import run
from keygait.verifier.arguments import require_count
from keygait.verifier.profiles import profiles
from keygait.verifier.profiles.models import Models
from keygait.verifier.store.record import Record
from keygait.verifier.store.sealed import Store

_ON_DEVICE = "FROM keygait_templates WHERE device = ?"


def draw(
    store: Store, model: Model, device: Device, limit: int | None, *, free_typing_only: bool = False
) -> list[dict[Label, list[Kept]]]:
    """In the order of keyed hashes, which is unrelated to names and ages."""
    _require_device(device)
    require_count("limit", limit, optional=True)
    model_id, people = model.id_for(device), []
    with store.transaction(write=False) as connection:
        select = f"SELECT DISTINCT person {_ON_DEVICE} AND model_id = ? ORDER BY person"
        for (person,) in run(connection, select, device, model_id).fetchall():
            record = Record(store, connection, person, lock=False)
            texts = {
                profile.label: [
                    model.scorer(profile.label).load_kept(entry.kept)
                    for entry in profiles.load_entries(record, profile)
                    if not entry.learned
                ]
                for profile in profiles.load(record, device)
                if profile.model_id == model_id and not (free_typing_only and profile.label)
            }
            if any(len(own) > 1 for own in texts.values()):
                people.append({label: own for label, own in texts.items() if own})
                if len(people) == limit:
                    break
    return people


def models_in_use(store: Store, models: Models, device: Device) -> list[Model]:
    _require_device(device)
    with store.transaction(write=False) as connection:
        select = f"SELECT model_id {_ON_DEVICE} GROUP BY model_id ORDER BY count(*) DESC"
        ids = run(connection, select, device).fetchall()
        return [models.of(connection, model_id, device) for (model_id,) in ids]


def _require_device(device: object) -> None:
    if device not in DEVICES:
        raise KeygaitError(f"device must be one of {', '.join(DEVICES)}")
