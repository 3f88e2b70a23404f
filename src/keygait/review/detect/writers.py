"""Hold each part of one writer's work against all the rest of it.

The writer's own typing starts from what was supervised, or else from what most of their documents
share. Other work joins it only by being clearly alike, so a bought essay vouches for nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from keygait.review.detect.drafts import Session
from keygait.review.detect.evidence import Gauge, Runs, Sums
from keygait.review.detect.typists import Labels, connected
from keygait.review.detect.writing import Mask, Writing
from keygait.scoring.scorer import Floats

# Below this evidence of two typists, typing is clearly one person's: twenty times as likely so.
ALIKE = -3.0
# A shorter run is alike and unlike nobody, so it would excuse anything.
_TELLING_PIECES = 16


@dataclass(frozen=True, eq=False)
class Voice:
    """One typist's part of a session of the writer's document number `document`.

    `chosen` marks its keystrokes in the session's writing. Supervised typing has none of these.
    """

    sums: Sums
    pieces: float
    document: int = -1
    session: Session | None = None
    chosen: Mask | None = None

    @property
    def writing(self) -> Writing:
        assert self.session
        assert self.chosen is not None
        return self.session.writing[self.chosen]


class Hearing(NamedTuple):
    """The `evidence` that a voice is not the writer's, and the `witnesses` that it rests on."""

    evidence: float | None
    witnesses: list[Voice]


@dataclass(frozen=True)
class Work:
    """One writer's voices, and the evidence that each two of them are different typists.

    Voices that are clearly one typist's share a number in `circles`.
    """

    voices: Sequence[Voice]
    runs: Runs
    apart: Floats
    circles: Labels

    @classmethod
    def of(cls, gauge: Gauge, voices: Sequence[Voice]) -> Self:
        runs = gauge.runs(np.array([each.sums for each in voices]), [v.pieces for v in voices])
        apart = gauge.between(runs, runs, every_pair=True)
        supervised = np.array([each.session is None for each in voices])
        bridges = _telling(runs.pieces) | supervised
        alike = (apart < ALIKE) & bridges & bridges[:, None] | supervised & supervised[:, None]
        nearest = np.where(bridges, apart, np.inf).argmin(1)
        for short in np.flatnonzero(~bridges):
            alike[short, nearest[short]] = apart[short, nearest[short]] < ALIKE
        return cls(voices, runs, apart, connected(len(voices), np.argwhere(alike)))

    def members(self, circle: int) -> list[Voice]:
        return list(compress(self.voices, self.circles == circle))

    def two_typists_known(self, level: float) -> bool:
        supervised = [place for place, each in enumerate(self.voices) if each.session is None]
        return bool(np.triu(self.apart[np.ix_(supervised, supervised)] > level, 1).any())

    def hearings(self, gauge: Gauge) -> dict[Voice, Hearing]:
        """A voice may be like any one witness, as on a second keyboard, or like them all pooled."""
        own = self.circles == max(np.unique(self.circles), key=self._standing)
        sums, heard = np.array([each.sums for each in self.voices]), {}
        for place, voice in enumerate(self.voices):
            if voice.session is None:
                continue
            elsewhere = np.array([each.session is not voice.session for each in self.voices])
            # Work that disagrees and has nothing to decide between it is held against each other.
            called = own & elsewhere if (own & elsewhere).any() else elsewhere
            if not called.any():
                heard[voice] = Hearing(None, [])
                continue
            pieces = self.runs.pieces[called]
            pooled = gauge.runs(sums[called].sum(0, keepdims=True), [pieces.sum()])
            evidence = min(
                gauge.between(self.runs.take(slice(place, place + 1)), pooled)[0],
                self.apart[place, called][_telling(pieces)].min(),
            )
            witnesses = list(compress(self.voices, called))
            heard[voice] = Hearing(float(evidence), witnesses)
        return heard

    def _standing(self, circle: int) -> tuple[bool, int, float]:
        members = self.members(circle)
        supervised = any(each.session is None for each in members)
        return supervised, len({each.document for each in members}), sum(v.pieces for v in members)


def _telling(pieces: Floats) -> Mask:
    return pieces >= min(_TELLING_PIECES, pieces.max() / 2)
