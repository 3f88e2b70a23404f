"""Accumulate evidence that someone else has taken over the keyboard."""

import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from keygait.scoring.embedding import Embedding, pool

# Shorter pieces are pooled first, so that the alarm rate does not depend on how typing is cut up.
STEP_KEYSTROKES = 20
# The most that one step counts against the person, so that one odd stretch raises no alarm.
MOST_EVIDENCE = 5.0
_FORMAT = 1
_HEADER = struct.Struct("<BdQ")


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
        return type(self)(max(0.0, self.evidence - ratio(gathered)), keystrokes)

    def to_bytes(self) -> bytes:
        pending = b"" if self.pending is None else self.pending.to_bytes()
        return _HEADER.pack(_FORMAT, self.evidence, self.keystrokes) + pending

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        _, evidence, keystrokes = _HEADER.unpack_from(stored)
        pending = stored[_HEADER.size :]
        return cls(evidence, keystrokes, Embedding.from_bytes(pending) if pending else None)
