"""The scorer of fixed text: timings compared position by position, and the rhythm beside them."""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession
from pydantic import PositiveInt

from keygait.keystrokes.features import intervals, usable_holds
from keygait.keystrokes.quality import MIN_FIXED_KEYSTROKES
from keygait.keystrokes.sample import Device, Sample
from keygait.scoring.embedding import Embedding, pool
from keygait.scoring.keys import without_keys
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import Document, Extent, Points, StoredScorer, check_format

Times = NDArray[np.float32]

_FORMAT = 1
_HEADER = struct.Struct("<BHH")
# Few enough that a batch's activations stay in the processor's cache.
_POSITIONS_AT_ONCE = 1024


class FixedTextSettings(Document):
    """A score is the network's, plus `rhythm_weight` times the cosine of the rhythm embeddings.

    A template holds the latest `entries`. Of a longer text, the first `positions` are lined up.
    """

    rhythm_weight: float = 0.0
    entries: PositiveInt = 20
    positions: PositiveInt = 128


@dataclass(frozen=True, eq=False)
class Entries:
    """What is kept of one entry of a fixed text, or of several that have one length.

    `times` is [entry, position, 2]: each key's hold and the gap to the next press, in
    milliseconds, with NaN for what is unknown. `rhythm` is embedded without key codes.
    """

    times: Times
    rhythm: Embedding

    @property
    def count(self) -> int:
        return len(self.times)

    @property
    def length(self) -> int:
        """The keystrokes in each entry."""
        return self.rhythm.keystrokes // self.count

    @property
    def extent(self) -> Extent:
        return self.rhythm.extent

    @property
    def keystrokes(self) -> int:
        return self.rhythm.keystrokes

    @property
    def device(self) -> Device:
        return self.rhythm.device

    def to_dict(self) -> dict[str, object]:
        holds, gaps = np.where(np.isnan(self.times), None, self.times).reshape(-1, 2).T.tolist()  # type: ignore[call-overload]
        return {"holds_ms": holds, "gaps_ms": gaps, **self.rhythm.to_dict()}

    def to_bytes(self) -> bytes:
        """The stored form, which every later release reads."""
        header = _HEADER.pack(_FORMAT, *self.times.shape[:2])
        return header + self.times.astype("<f4").tobytes() + self.rhythm.to_bytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        check_format(stored, _FORMAT, "fixed text")
        _, count, positions = _HEADER.unpack_from(stored)
        times = np.frombuffer(stored, "<f4", count * positions * 2, _HEADER.size)
        rhythm = Embedding.from_bytes(stored[_HEADER.size + times.nbytes :])
        return cls(times.reshape(count, positions, 2), rhythm)


@dataclass(frozen=True)
class FixedTextScorer(StoredScorer[Entries, Entries]):
    """Never uses key codes, so a password field and an e-mail field are scored alike."""

    network: InferenceSession
    settings: FixedTextSettings
    rhythm: StoredScorer[Embedding, Any]

    min_keystrokes = MIN_FIXED_KEYSTROKES

    def keep(self, samples: Sequence[Sample]) -> list[Entries]:
        # An embedding made with key codes says something about the text, which may be a secret.
        keyless = [without_keys(sample) for sample in samples]
        return [
            Entries(_times(sample)[None, : self.settings.positions], rhythm)
            for sample, rhythm in zip(keyless, self.rhythm.keep(keyless), strict=True)
        ]

    def pool(self, kept: Sequence[Entries]) -> Entries:
        """The latest entries of the commonest length among them. A tie goes to the newer length."""
        latest = kept[-self.settings.entries :]
        ((length, _),) = Counter(entry.length for entry in reversed(latest)).most_common(1)
        alike = [entry for entry in latest if entry.length == length]
        times = np.concatenate([entry.times for entry in alike])
        return Entries(times, pool([entry.rhythm for entry in alike]))

    def compare(self, templates: Sequence[Entries], probes: Sequence[Entries]) -> Floats:
        cosines = self.points(templates) @ self.points(probes).T
        return self.aligned(templates, probes) + self.settings.rhythm_weight * cosines

    def aligned(self, templates: Sequence[Entries], probes: Sequence[Entries]) -> Floats:
        """The network's scores [template, probe], with NaN where the lengths differ."""
        scores = np.full((len(templates), len(probes)), np.nan)
        for length, columns in _batches(probe.length for probe in probes):
            typed = np.concatenate([probes[column].times for column in columns])[None]
            for row, template in enumerate(templates):
                if template.length == length:
                    feed = {"enrolled": template.times[None], "probes": typed}
                    scores[row, columns] = self.network.run(None, feed)[0][0]
        return scores

    def load_kept(self, stored: bytes) -> Entries:
        return Entries.from_bytes(stored)

    def load_pooled(self, stored: bytes) -> Entries:
        return Entries.from_bytes(stored)

    def points(self, kept: Sequence[Entries]) -> Points:
        return self.rhythm.points([each.rhythm for each in kept])

    def usual_keystrokes(self, template: Entries) -> int:
        return template.length


def _times(sample: Sample) -> Times:
    holds, gaps, codes = intervals(sample)
    times = np.full((len(sample), 2), np.nan, np.float32)
    np.copyto(times[:, 0], holds, where=usable_holds(holds, codes))
    times[:-1, 1] = gaps[1:]
    return times


def _batches(lengths: Iterable[int]) -> Iterator[tuple[int, list[int]]]:
    """A length, and some places that have it."""
    places = defaultdict(list)
    for place, length in enumerate(lengths):
        places[length].append(place)
    for length, alike in places.items():
        size = max(1, _POSITIONS_AT_ONCE // length)
        yield from ((length, alike[start : start + size]) for start in range(0, len(alike), size))
