"""The level that a statistic of honest work exceeds at a given rate."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field

from keygait.scoring.scorer import Floats
from keygait.scoring.stored import Document

# The two shares from the top at which a tail is measured. Dishonest documents may be common, so
# theirs lie in the bulk. Few pairs of writers are one typist, so theirs can lie further out.
DOCUMENTS, PAIRS = (0.5, 0.2), (0.1, 0.01)
_ROUNDS = 4
# A spread is noisy. So many cases move it halfway from the earlier one, when wider and narrower.
_TO_WIDEN, _TO_NARROW = 25, 100


class Tail(Document):
    """A Gumbel distribution, which is that of the largest of many chances."""

    location: float
    spread: Annotated[float, Field(gt=0)]

    def level(self, rate: float) -> float:
        return self.location + self.spread * _standard(rate)

    @classmethod
    def of(cls, values: Floats, shares: tuple[float, float]) -> Self:
        """Values that lie far beyond the rest are set aside, so dishonest work sets no level."""
        near, far = map(_standard, shares)
        kept = values
        for _ in range(_ROUNDS):
            low, high = np.quantile(kept, 1 - np.array(shares))
            spread = max(float(high - low) / (far - near), 1e-3)
            tail = cls(location=float(low) - spread * near, spread=spread)
            kept = values[values <= tail.level(shares[1] / 100)]
        return tail

    def moved_to(self, values: Floats, shares: tuple[float, float], cases: int) -> Self:
        """The tail of a class's `values`, which rest on so many independent `cases`."""
        own, near = self.of(values, shares), _standard(shares[0])
        halfway = _TO_WIDEN if own.spread > self.spread else _TO_NARROW
        spread = self.spread + (own.spread - self.spread) * cases / (cases + halfway)
        return type(self)(location=own.level(shares[0]) - spread * near, spread=spread)


def _standard(rate: float) -> float:
    return -float(np.log(-np.log1p(-rate)))
