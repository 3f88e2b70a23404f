"""What a store's people have enrolled, without their names, for fits and audits."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import sqlalchemy as sa

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import DEVICES, Device
from keygait.model.judgement import Label
from keygait.model.model import Model
from keygait.scoring.stored import Kept
from keygait.site.fit import Kind
from keygait.site.fitting import most_people
from keygait.storage.database import run
from keygait.storage.errors import DamagedStoreError
from keygait.verifier.arguments import require_count
from keygait.verifier.errors import UnknownPersonError
from keygait.verifier.profiles import profiles
from keygait.verifier.profiles.models import Models
from keygait.verifier.store.record import Record
from keygait.verifier.store.sealed import Store

Texts = dict[Label, list[Kept]]

_READ_AT_ONCE = 25
_FIXED = "CAST(length(label) > 0 AS INTEGER)"
_TYPISTS = (
    "SELECT DISTINCT person FROM keygait_samples "
    f"WHERE model_id = ? AND device = ? AND {_FIXED} BETWEEN ? AND ? ORDER BY person LIMIT ?"
)
_PEOPLE = (
    f"SELECT model_id, device, {_FIXED}, count(DISTINCT person) FROM keygait_samples "
    "GROUP BY 1, 2, 3 ORDER BY 4 DESC"
)
# Sizes are read from the rows and not from their index, so a fair draw stands for them all.
_SIZES = (
    f"SELECT model_id, device, {_FIXED}, sum(size) FROM (SELECT model_id, device, label, "
    "length(sealed) AS size FROM keygait_samples ORDER BY person LIMIT 1000) AS drawn "
    "GROUP BY 1, 2, 3"
)


class Count(NamedTuple):
    """How many people have typing of one kind under one network, and a measure of how much."""

    model_id: str
    kind: Kind
    people: int
    size: int


def census(connection: sa.Connection) -> list[Count]:
    """The commonest first."""
    sizes = {tuple(key): size for *key, size in run(connection, _SIZES).fetchall()}
    return [
        Count(model_id, Kind(device, bool(fixed)), people, sizes.get((model_id, device, fixed), 0))
        for model_id, device, fixed, people in run(connection, _PEOPLE).fetchall()
    ]


def typists(connection: sa.Connection, model_id: str, kind: Kind, limit: int) -> list[bytes]:
    """In the order of keyed hashes, which is unrelated to names and ages."""
    values = model_id, kind.device, int(kind.fixed_text), int(kind.fixed_text), limit
    return [person for (person,) in run(connection, _TYPISTS, *values).fetchall()]


def draw(store: Store, model: Model, kind: Kind, *, learned: bool) -> dict[bytes, Texts]:
    """As many people as a fit takes, with their typing of one kind."""
    with store.transaction(write=False) as connection:
        people = typists(connection, model.id_for(kind.device), kind, most_people(kind))
    found = (
        (person, {label: own for label, own in texts.items() if bool(label) == kind.fixed_text})
        for person, texts in _read(store, model, kind.device, people, learned=learned)
    )
    return {person: texts for person, texts in found if texts}


def everyone(
    store: Store, model: Model, device: Device, limit: int | None, *, free_typing_only: bool = False
) -> list[Texts]:
    """The enrolled typing of those who have two samples of a text."""
    _require_device(device)
    require_count("limit", limit, optional=True)
    with store.transaction(write=False) as connection:
        values = model.id_for(device), device, 0, int(not free_typing_only), 2**62
        people = [person for (person,) in run(connection, _TYPISTS, *values).fetchall()]
    found = []
    for _, texts in _read(store, model, device, people, learned=False):
        if any(len(own) > 1 for label, own in texts.items() if not (free_typing_only and label)):
            found.append(texts)
            if len(found) == limit:
                break
    return found


def models_in_use(store: Store, models: Models, device: Device) -> list[Model]:
    """Their bundles, the commonest first."""
    _require_device(device)
    with store.transaction(write=False) as connection:
        ids = (count.model_id for count in census(connection) if count.kind.device == device)
        return [models.bundled(connection, model_id, device) for model_id in dict.fromkeys(ids)]


def _require_device(device: object) -> None:
    if device not in DEVICES:
        raise KeygaitError(f"device must be one of {', '.join(DEVICES)}")


def _read(
    store: Store, model: Model, device: Device, people: list[bytes], *, learned: bool
) -> Iterator[tuple[bytes, Texts]]:
    """A few people at a time, so that no decision waits. One damaged row holds up nobody else."""
    for start in range(0, len(people), _READ_AT_ONCE):
        found = {}
        with store.transaction(write=False) as connection:
            for person in people[start : start + _READ_AT_ONCE]:
                with suppress(DamagedStoreError, UnknownPersonError):
                    record = Record(store, connection, person, lock=False)
                    found[person] = _texts(record, model, device, learned=learned)
        yield from found.items()


def _texts(record: Record, model: Model, device: Device, *, learned: bool) -> Texts:
    texts = {
        profile.label: [
            model.scorer(profile.label).load_kept(entry.kept)
            for entry in profiles.load_entries(record, profile)
            if learned or not entry.learned
        ]
        for profile in profiles.load(record, device)
        if profile.model_id == model.id_for(device)
    }
    return {label: own for label, own in texts.items() if own}
