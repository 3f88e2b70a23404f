"""The level that a statistic of honest work exceeds at a given rate."""

from collections.abc import Callable
from statistics import NormalDist
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from keygait.scoring.scorer import Floats
from keygait.scoring.stored import Document

Statistic = Literal["part", "whole", "pair"]

_ROUNDS = 4
# A spread is noisy. So many cases move it halfway from the earlier one, when wider and narrower.
_TO_WIDEN, _TO_NARROW = 25, 100


class _Shape(NamedTuple):
    """A tail is measured at the `near` and `far` shares from the top, without the `rarest`."""

    standard: Callable[[float], float]
    near: float
    far: float
    rarest: float


def _gumbel(rate: float) -> float:
    """The distribution of the largest of many chances."""
    return -float(np.log(-np.log1p(-rate)))


# Dishonest documents may be common, so their tails are measured in the bulk. Few pairs of writers
# are one typist, so theirs can be measured further out.
_SHAPES: dict[Statistic, _Shape] = {
    "part": _Shape(_gumbel, 0.5, 0.2, 0.01),
    "whole": _Shape(lambda rate: -NormalDist().inv_cdf(rate), 0.5, 0.2, 0.002),
    "pair": _Shape(_gumbel, 0.1, 0.01, 0.0001),
}


class Tail(Document):
    """`anchor` is the level at the statistic's `near` share."""

    statistic: Statistic
    anchor: float
    spread: Annotated[float, Field(gt=0)]

    def level(self, rate: float) -> float:
        standard, near, _, _ = _SHAPES[self.statistic]
        return self.anchor + self.spread * (standard(rate) - standard(near))

    def moved_to(self, values: Floats, cases: float = np.inf) -> Self:
        """The tail of `values` that rest on so many independent `cases`.

        Those that lie far beyond the rest are set aside, so that dishonest work sets no level.
        """
        standard, near, far, rarest = _SHAPES[self.statistic]
        tail = self.model_copy(update={"anchor": float(np.quantile(values, 1 - near))})
        for _ in range(_ROUNDS):
            low, high = np.quantile(values[values <= tail.level(rarest)], [1 - near, 1 - far])
            own = max(float(high - low) / (standard(far) - standard(near)), 1e-3)
            halfway = _TO_WIDEN if own > self.spread else _TO_NARROW
            spread = own + (self.spread - own) * halfway / (cases + halfway)
            tail = self.model_copy(update={"anchor": float(low), "spread": spread})
        return tail

    @classmethod
    def of(cls, statistic: Statistic, values: Floats) -> Self:
        """The lower half gives the first spread, since no dishonest work lies there."""
        lower, middle = np.quantile(values, [0.1, 0.5])
        first = cls(statistic=statistic, anchor=0, spread=max(float(middle - lower), 1e-3))
        return first.moved_to(values)
