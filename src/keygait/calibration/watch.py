"""Accumulate evidence that someone else has taken over the keyboard."""

import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeVar, cast

import numpy as np

from keygait.scoring.embedding import Embedding, pool
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import check_format

# Shorter pieces are pooled first, so that the alarm rate does not depend on how typing is cut up.
STEP_KEYSTROKES = 20
_FORMAT = 1
_HEADER = struct.Struct("<BdQ")

Sums = TypeVar("Sums", float, Floats)


def accumulate(evidence: Sums, ratios: Sums) -> Sums:
    """One step of the cumulative sum, given the log-likelihood ratios for the enrolled person."""
    return cast(Sums, np.maximum(0.0, evidence - ratios))


@dataclass(frozen=True)
class WatchState:
    """`evidence` is a cumulative sum of log-likelihood ratios against the person, kept above 0."""

    evidence: float = 0.0
    keystrokes: int = 0
    pending: Embedding | None = None

    def after(self, piece: Embedding, ratio: Callable[[Embedding], float]) -> Self:
        """The state once `piece` is added. `ratio` gives the evidence for the enrolled person."""
        gathered = piece if self.pending is None else pool([self.pending, piece])
        keystrokes = self.keystrokes + piece.keystrokes
        if gathered.keystrokes < STEP_KEYSTROKES:
            return replace(self, keystrokes=keystrokes, pending=gathered)
        return type(self)(float(accumulate(self.evidence, ratio(gathered))), keystrokes)

    def to_bytes(self) -> bytes:
        pending = b"" if self.pending is None else self.pending.to_bytes()
        return _HEADER.pack(_FORMAT, self.evidence, self.keystrokes) + pending

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        check_format(stored, _FORMAT, "watch")
        _, evidence, keystrokes = _HEADER.unpack_from(stored)
        pending = stored[_HEADER.size :]
        return cls(evidence, keystrokes, Embedding.from_bytes(pending) if pending else None)
