"""What is enrolled for one person, on one kind of device, under one model."""

import struct
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from keygait.keystrokes.sample import Device
from keygait.scoring.embedding import Embedding
from keygait.verifier.errors import StoreError

_FORMAT = 1
_HEADER = struct.Struct("<BB")
_ENTRY = struct.Struct("<dq?I")


class Entry(NamedTuple):
    """One sample. `identity` is its keyed hash; a `learned` one came from a template update."""

    embedding: Embedding
    added_at: float
    identity: int
    learned: bool = False


@dataclass
class Profile:
    """Entries in time order. `streak` counts the latest matches in a row, for template updates."""

    model_id: str
    device: Device
    entries: list[Entry] = field(default_factory=list)
    streak: int = 0

    @property
    def embeddings(self) -> list[Embedding]:
        return [entry.embedding for entry in self.entries]

    @property
    def anchors(self) -> list[Embedding]:
        """The embeddings that no template update brought in."""
        return [entry.embedding for entry in self.entries if not entry.learned]

    @property
    def keystrokes(self) -> int:
        return sum(entry.embedding.keystrokes for entry in self.entries)

    def to_bytes(self) -> bytes:
        parts = [_HEADER.pack(_FORMAT, self.streak)]
        for embedding, *facts in self.entries:
            stored = embedding.to_bytes()
            parts += [_ENTRY.pack(*facts, len(stored)), stored]
        return b"".join(parts)

    @classmethod
    def from_bytes(cls, model_id: str, device: Device, stored: bytes) -> Self:
        version, streak = _HEADER.unpack_from(stored)
        if version != _FORMAT:
            raise StoreError("this profile was written by a later release: upgrade keygait")
        entries, end = [], _HEADER.size
        while end < len(stored):
            *facts, size = _ENTRY.unpack_from(stored, end)
            end += _ENTRY.size + size
            entries.append(Entry(Embedding.from_bytes(stored[end - size : end]), *facts))
        return cls(model_id, device, entries, streak)
