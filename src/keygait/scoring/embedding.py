"""What is kept of a sample, and the template that a few of them make."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from keygait.keystrokes.sample import DEVICES, Device
from keygait.scoring.stored import Extent, check_format

_FORMAT = 1
_HEADER = struct.Struct("<BBIff")
_TEMPLATE_HEADER = struct.Struct("<BII")


@dataclass(frozen=True, eq=False)
class Embedding:
    """A sample's `vector`, and the `weights` of evidence behind each of its dimensions."""

    vector: NDArray[np.float32]
    weights: NDArray[np.float32]
    extent: Extent
    device: Device

    @property
    def keystrokes(self) -> int:
        return self.extent.keystrokes

    def to_dict(self) -> dict[str, object]:
        return {"embedding": self.vector.tolist(), "weights": self.weights.tolist()}

    def to_bytes(self) -> bytes:
        """The stored form, which every later release reads."""
        header = _HEADER.pack(_FORMAT, DEVICES.index(self.device), *self.extent)
        return header + np.concatenate([self.vector, self.weights]).astype("<f4").tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        check_format(stored, _FORMAT, "embedding")
        _, device, *extent = _HEADER.unpack_from(stored)
        vector, weights = np.frombuffer(stored, "<f4", offset=_HEADER.size).reshape(2, -1)
        return cls(vector, weights, Extent(*extent), DEVICES[device])


def pool(embeddings: Sequence[Embedding]) -> Embedding:
    """One embedding for all the typing: each dimension's mean, weighted by its evidence."""
    weights = np.array([embedding.weights for embedding in embeddings])
    vectors = np.array([embedding.vector for embedding in embeddings])
    extent = Extent.total([embedding.extent for embedding in embeddings])
    total = weights.sum(0)
    return Embedding((weights * vectors).sum(0) / total, total, extent, embeddings[0].device)


@dataclass(frozen=True, eq=False)
class Template:
    """One person's enrolment on one kind of device, under one model.

    `embeddings` are those of the single samples, where the comparison needs them.
    """

    model_id: str
    embeddings: tuple[Embedding, ...]
    pooled: Embedding
    count: int

    @property
    def device(self) -> Device:
        return self.pooled.device

    @property
    def extent(self) -> Extent:
        return self.pooled.extent

    @property
    def keystrokes(self) -> int:
        return self.pooled.keystrokes

    def to_bytes(self) -> bytes:
        parts = [each.to_bytes() for each in (self.pooled, *self.embeddings)]
        return b"".join([_TEMPLATE_HEADER.pack(_FORMAT, self.count, len(parts[0])), *parts])

    @classmethod
    def from_bytes(cls, stored: bytes, model_ids: Mapping[Device, str]) -> Self:
        check_format(stored, _FORMAT, "template")
        _, count, size = _TEMPLATE_HEADER.unpack_from(stored)
        starts = range(_TEMPLATE_HEADER.size, len(stored), size)
        pooled, *each = (Embedding.from_bytes(stored[start : start + size]) for start in starts)
        return cls(model_ids[pooled.device], tuple(each), pooled, count)
