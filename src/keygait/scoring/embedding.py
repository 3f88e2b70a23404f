"""What is kept of a sample, and the template that a few of them make."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from keygait.keystrokes.sample import DEVICES, Device

_FORMAT = 1
_HEADER = struct.Struct("<BBIff")


class Extent(NamedTuple):
    """How much typing there was, and the shares of it that had no key code and no hold."""

    keystrokes: int
    missing_keys: float
    missing_holds: float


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

    def to_bytes(self) -> bytes:
        """The stored form, which every later release reads."""
        header = _HEADER.pack(_FORMAT, DEVICES.index(self.device), *self.extent)
        return header + np.concatenate([self.vector, self.weights]).astype("<f4").tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        _, device, *extent = _HEADER.unpack_from(stored)
        vector, weights = np.frombuffer(stored, "<f4", offset=_HEADER.size).reshape(2, -1)
        return cls(vector, weights, Extent(*extent), DEVICES[device])


def pool(embeddings: Sequence[Embedding]) -> Embedding:
    """One embedding for all the typing: each dimension's mean, weighted by its evidence."""
    weights = np.array([embedding.weights for embedding in embeddings])
    vectors = np.array([embedding.vector for embedding in embeddings])
    extents = np.array([embedding.extent for embedding in embeddings])
    keystrokes = extents[:, 0].sum()
    extent = Extent(int(keystrokes), *(extents[:, 0] @ extents[:, 1:] / keystrokes).tolist())
    total = weights.sum(0)
    return Embedding((weights * vectors).sum(0) / total, total, extent, embeddings[0].device)


@dataclass(frozen=True, eq=False)
class Template:
    """One person's enrolment on one kind of device, under one model."""

    model_id: str
    embeddings: tuple[Embedding, ...]
    pooled: Embedding

    @property
    def device(self) -> Device:
        return self.pooled.device
