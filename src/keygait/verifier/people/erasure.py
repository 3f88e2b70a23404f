"""Erase a person, or a part of what they have enrolled."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from keygait.errors import KeygaitError
from keygait.keystrokes.familiarity import with_detected_device
from keygait.keystrokes.sample import DEVICES, Device, Sample
from keygait.storage.errors import DamagedStoreError, StoreKeyError
from keygait.verifier import idempotency
from keygait.verifier.decide.replay import Fingerprints
from keygait.verifier.errors import UnknownPersonError
from keygait.verifier.profiles import profiles
from keygait.verifier.profiles.models import Models
from keygait.verifier.profiles.profiles import Profile
from keygait.verifier.profiles.upgrade_v1 import convert_profiles
from keygait.verifier.store.record import Record
from keygait.verifier.store.schema import cohort, people
from keygait.verifier.store.sealed import Row, Store


@dataclass(frozen=True)
class Selection:
    """What to erase. Each field that is given narrows it, and with none it is the whole person."""

    fixed_text: str | None = None
    device: Device | None = None
    sample: str | Sample | None = None
    free_typing: bool = False

    def __post_init__(self) -> None:
        # A mistake here must not widen the erasure.
        if self.fixed_text is not None and not (
            isinstance(self.fixed_text, str) and self.fixed_text
        ):
            raise KeygaitError("fixed_text must be the label of a fixed text, such as 'password'")
        if self.device is not None and self.device not in DEVICES:
            raise KeygaitError(f"device must be one of {', '.join(DEVICES)}")
        if self.sample is not None and not (isinstance(self.sample, str | Sample) and self.sample):
            raise KeygaitError("sample must be a keygait.Sample, or the id of one")
        if not isinstance(self.free_typing, bool) or (self.free_typing and self.fixed_text):
            raise KeygaitError("erase either free typing or a fixed text, one at a time")

    def describe(self) -> str:
        """For the record of actions. It outlives the person, so it holds none of their labels."""
        kinds = {
            "a sample": self.sample,
            "a text": self.fixed_text,
            "free typing": self.free_typing,
        }
        what = next((kind for kind, chosen in kinds.items() if chosen), "all typing")
        if self == Selection():
            return "Erased the person"
        return f"Erased {what}" + (f" on {self.device} devices" if self.device else "")

    def covers(self, profile: Profile) -> bool:
        any_text = self.fixed_text is None and not self.free_typing
        return self.device in (None, profile.device) and (
            any_text or profile.label == self.fixed_text
        )

    def sample_ids(self, key: bytes) -> set[str]:
        if isinstance(self.sample, Sample):
            identities = Fingerprints(with_detected_device(self.sample), key).identities
            return set(map(profiles.sample_id, identities))
        return {str(self.sample).lower()}


def erase_person(record: Record) -> int:
    """Return how many samples they had."""
    samples = set()
    with suppress(DamagedStoreError, StoreKeyError):
        samples = {each for profile in profiles.load(record) for each in profile.sample_ids}
    idempotency.leave_tombstones(record)
    record.erase()
    return len(samples)


def erase_part(record: Record, models: Models, selection: Selection, key: bytes) -> int:
    """Return how many samples lost a part or went whole. Their fingerprints stay."""
    ids = None if selection.sample is None else sorted(selection.sample_ids(key))
    part = {**asdict(replace(selection, sample=None)), "ids": ids}
    # Even if nothing fits today, a backup may hold something that does.
    record.store.note_erasure(record.connection, people, {"person": record.person}, part)
    return _erase_part(record, models, **part)


def erase_part_again(store: Store, where: Row, part: dict[str, Any]) -> None:
    """Repeat, in a backup that is being restored, what `erase_part` noted."""
    models = Models(store, None)
    convert_profiles(store, models)
    with suppress(UnknownPersonError), store.transaction(write=True, flush=False) as connection:
        _erase_part(Record(store, connection, where["person"], lock=True), models, **part)


def _erase_part(record: Record, models: Models, ids: list[str] | None, **filters: Any) -> int:
    selection, erased = Selection(**filters), set()
    for profile in profiles.load(record, selection.device):
        if not selection.covers(profile):
            continue
        if ids is None:
            erased.update(profile.sample_ids)
            profiles.drop(record, profile)
        elif chosen := set(ids).intersection(profile.sample_ids):
            erased |= chosen
            _erase_samples(record, models, profile, chosen)
    record.connection.execute(cohort.delete().filter_by(person=record.person))
    return len(erased)


def _erase_samples(record: Record, models: Models, profile: Profile, chosen: set[str]) -> None:
    # What was learned goes too, since the erased sample may be what let it in.
    left = [
        entry
        for entry in profiles.load_entries(record, profile)
        if not entry.learned and profiles.sample_id(entry.sample) not in chosen
    ]
    if not left:
        profiles.drop(record, profile)
        return
    if profile.count >= profiles.ENOUGH_SAMPLES:
        profile.filled = True
    model = models.of(record.connection, profile.model_id, profile.device)
    profile.streak = 0
    profiles.save_entries(record, profile, left, model.scorer(profile.label))
