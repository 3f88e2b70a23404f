"""What is enrolled for one person, of one text, on one kind of device, under one model.

A scorer makes the bytes of templates and samples, and nothing here looks inside them.
"""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple, Self

from keygait.calibration.calibrated import CalibratedScorer
from keygait.keystrokes.sample import Device, Sample
from keygait.model.judgement import Label
from keygait.model.model import Model
from keygait.scoring.stored import Pooled, check_format
from keygait.storage.database import run
from keygait.verifier.store import schema
from keygait.verifier.store.record import Record
from keygait.verifier.store.sealed import Row, Store

ENOUGH_SAMPLES = 5
_FORMAT = 2
_HEADER = struct.Struct("<BBBQfIIH")
# The flag 1 means nothing any longer, but stored profiles may have it.
_FILLED, _HAS_NEW_TEXT = 2, 4
_NEW_TEXT = struct.Struct("<IBq")
_ENTRY = struct.Struct("<dqqIf?I")
_ID_BYTES = 8
_LATEST_FOR_PACE = 20
_TEMPLATES = "SELECT device, label, model_id, sealed FROM keygait_templates WHERE person = ?"


class NewText(NamedTuple):
    """A run of `entries` of another `length` than a fixed text's. `latest` identifies the last."""

    length: int
    entries: int
    latest: int


class Entry(NamedTuple):
    """What is kept of one sample, or of its part under one label.

    `identity` is a keyed hash of the part, and `sample` one of the whole. `pace` is the median
    time from one press to the next, or NaN. A `learned` entry came from a template update.
    """

    kept: bytes
    added_at: float
    identity: int
    sample: int
    keystrokes: int
    pace: float = math.nan
    learned: bool = False


@dataclass(eq=False)
class Profile:
    """All that a decision reads. Its entries are stored apart.

    `anchor` is the template without the learned entries, and is empty if there are none. `ids`
    joins the ids of the entries' samples. `streak` counts the latest matches in a row. A `filled`
    profile, or one that it replaced, once had enough samples, so `auto` does not enrol again.
    """

    device: Device
    label: Label
    model_id: str
    template: bytes = b""
    anchor: bytes = b""
    ids: bytes = b""
    keystrokes: int = 0
    pace: float = math.nan
    streak: int = 0
    filled: bool = False
    new_text: NewText | None = None

    @property
    def count(self) -> int:
        return len(self.ids) // _ID_BYTES

    @property
    def sample_ids(self) -> list[str]:
        return self.ids.hex(" ", _ID_BYTES).split()

    @property
    def entry_length(self) -> int:
        """The keystrokes in each entry of a fixed text."""
        return self.keystrokes // self.count

    def lines_up(self, sample: Sample) -> bool:
        return self.label is None or self.entry_length == len(sample)

    def load_template(self, model: Model, *, anchored: bool = False) -> Pooled:
        """If `anchored`, free typing's template is that of the enrolled samples alone."""
        stored = self.anchor if anchored and self.anchor and not self.label else self.template
        return model.scorer(self.label).load_pooled(stored)

    def describe(self, entries: Sequence[Entry]) -> None:
        self.ids = b"".join([_id_bytes(entry.sample) for entry in entries])
        self.keystrokes = sum(entry.keystrokes for entry in entries)
        paces = [entry.pace for entry in entries[-_LATEST_FOR_PACE:] if entry.pace > 0]
        self.pace = median(paces) if paces else math.nan

    def pool(self, entries: Sequence[Entry], scorer: CalibratedScorer) -> None:
        kept = [scorer.load_kept(entry.kept) for entry in entries]
        self.template, self.anchor = scorer.pool(kept).to_bytes(), b""
        enrolled = [each for each, entry in zip(kept, entries, strict=True) if not entry.learned]
        if len(enrolled) < len(kept):
            self.anchor = scorer.pool(enrolled).to_bytes()

    def place(self, store: Store) -> Row:
        """Its rows' primary key, but for the person."""
        label = stored_label(store, self.label)
        return {"device": self.device, "label": label, "model_id": self.model_id}

    def to_bytes(self) -> bytes:
        parts = self.template, self.anchor, (self.label or "").encode()
        flags = _FILLED * self.filled | _HAS_NEW_TEXT * bool(self.new_text)
        facts = self.streak, flags, self.keystrokes, self.pace
        header = _HEADER.pack(_FORMAT, *facts, *map(len, parts))
        new_text = _NEW_TEXT.pack(*self.new_text) if self.new_text else b""
        return b"".join([header, *parts, new_text, self.ids])

    @classmethod
    def from_bytes(cls, device: Device, model_id: str, stored: bytes) -> Self:
        check_format(stored, _FORMAT, "profile")
        _, streak, flags, keystrokes, pace, *sizes = _HEADER.unpack_from(stored)
        parts, end = [], _HEADER.size
        for size in (*sizes, _NEW_TEXT.size if flags & _HAS_NEW_TEXT else 0):
            parts.append(stored[end : end + size])
            end += size
        template, anchor, label, run = parts
        new_text = NewText(*_NEW_TEXT.unpack(run)) if run else None
        facts = stored[end:], keystrokes, pace, streak, bool(flags & _FILLED), new_text
        return cls(device, label.decode() or None, model_id, template, anchor, *facts)


def template_in(stored: bytes) -> bytes:
    """A stored profile's template, without the cost of reading the rest."""
    return stored[_HEADER.size : _HEADER.size + _HEADER.unpack_from(stored)[5]]


def sample_id(sample: int) -> str:
    return _id_bytes(sample).hex()


def stored_label(store: Store, label: Label) -> bytes:
    return b"" if label is None else store.label("label", label)


def load(record: Record, device: Device | None = None) -> list[Profile]:
    found = []
    for kind, label, model_id, sealed in run(record.connection, _TEMPLATES, record.person):
        if device in (None, kind):
            row = {"device": kind, "label": label, "model_id": model_id, "sealed": sealed}
            found.append(Profile.from_bytes(kind, model_id, record.open(schema.templates, row)))
    return found


def load_entries(record: Record, profile: Profile) -> list[Entry]:
    """In time order."""
    if not profile.count:
        return []
    place = profile.place(record.store)
    select = (
        "SELECT sealed FROM keygait_samples WHERE (person, device, label, model_id) = (?,?,?,?)"
    )
    found = run(record.connection, select, record.person, *place.values()).fetchall()
    # A row that is missing fails to open, like one that is damaged.
    stored = record.open(schema.samples, {**place, "sealed": found[0][0] if found else b""})
    check_format(stored, _FORMAT, "profile")
    entries, end = [], 1
    while end < len(stored):
        *facts, size = _ENTRY.unpack_from(stored, end)
        end += _ENTRY.size + size
        entries.append(Entry(stored[end - size : end], *facts))
    return entries


def pack_entries(entries: Sequence[Entry]) -> bytes:
    packed = [_ENTRY.pack(*facts, len(kept)) + kept for kept, *facts in entries]
    return b"".join([bytes([_FORMAT]), *packed])


def save(record: Record, profile: Profile) -> None:
    record.put(schema.templates, profile.place(record.store), profile.to_bytes())


def save_entries(
    record: Record, profile: Profile, entries: Sequence[Entry], scorer: CalibratedScorer
) -> None:
    """Replace the profile's entries, and pool them into its template."""
    profile.describe(entries)
    profile.pool(entries, scorer)
    record.put(schema.samples, profile.place(record.store), pack_entries(entries))
    save(record, profile)


def drop(record: Record, profile: Profile) -> None:
    for table in (schema.templates, schema.samples):
        place = {"person": record.person, **profile.place(record.store)}
        record.connection.execute(table.delete().filter_by(**place))


def _id_bytes(sample: int) -> bytes:
    return sample.to_bytes(_ID_BYTES, signed=True)
