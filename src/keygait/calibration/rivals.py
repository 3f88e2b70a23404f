"""Judge a score against the other people of a site.

A template that many of them resemble is easy to pass for, so it gets a higher threshold. A probe
that resembles many of them proves less, so it gets a lower score.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from keygait.scoring.comparison import unit
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import AnyScorer, Document, Kept, Points, Pooled

Mask = NDArray[np.bool_]

# Two points this share of the usual squared distance apart, or less, are taken for one person.
SAME_PERSON = 0.25
K=1
# Being unlike everyone earns little, since the next such person may be unlike them in the same way.
_LEAST_CROWDING = 0.1


class Closeness(Document):
    """The cosines among a site's people, which say what counts as close there.

    `usual` is the soft maximum of a person's cosines with the others, taken with `softness`.
    A cosine above `same` is that of a person with themselves.
    """

    usual: float
    softness: float
    same: float

    @classmethod
    def among(cls, points: Points) -> Self:
        cosines = (points @ points.T)[np.triu_indices(len(points), 1)]
        # Only the upper half counts, because junk accounts fill the lower one.
        middle, high = np.quantile(cosines, [0.5, 0.9]).tolist()
        softness = max(0.4 * (high - middle), (1 - middle) / 50, 1e-6)
        return cls(usual=middle+K*(high-middle), softness=softness, same=1 - SAME_PERSON * (1 - middle))


class Weights(Document):
    """How far a threshold rises with a template's crowding, and a score falls with a probe's."""

    template: float
    probe: float


@dataclass(frozen=True, eq=False)
class Rivals:
    """`points` are the people's own, after the site's `adaptation` if it has one."""

    points: Points
    closeness: Closeness
    weights: Weights
    adaptation: Points | None = None

    def of_templates(self, scorer: AnyScorer, templates: Sequence[Pooled]) -> tuple[Floats, Mask]:
        """How much each template's threshold rises, and its rivals: all but its own person."""
        cosines = self.cosines(template_points(scorer, templates))
        others = cosines < self.closeness.same
        return self.weights.template * self.template_crowding(cosines, others), others

    def of_probes(self, scorer: AnyScorer, probes: Sequence[Kept], others: Mask) -> Floats:
        """How much each score [template, probe] falls."""
        return self.weights.probe * self.probe_crowding(self.cosines(scorer.points(probes)), others)

    def without(self, scorer: AnyScorer, templates: Sequence[Pooled]) -> Self:
        """As if these people were strangers to the site."""
        return replace(self, points=self.points[self.of_templates(scorer, templates)[1].all(0)])

    def cosines(self, points: Points) -> Points:
        return adapted(points, self.adaptation) @ self.points.T

    def template_crowding(self, cosines: Points, others: Mask) -> Floats:
        return self._crowding((self._nearness(cosines) * others).sum(1), others.sum(1))

    def probe_crowding(self, cosines: Points, others: Mask) -> Floats:
        return self._crowding(others @ self._nearness(cosines).T, others.sum(1)[:, None])

    def _nearness(self, cosines: Points) -> Floats:
        return np.exp((cosines - self.closeness.usual) / self.closeness.softness, dtype=np.float64)

    def _crowding(self, nearness: Floats, rivals: NDArray[np.intp]) -> Floats:
        """One imagined rival at the usual distance keeps this defined when there are none."""
        mean = (nearness + 1) / (rivals + 1)
        crowding: Floats = self.closeness.softness * np.log(mean + _LEAST_CROWDING)
        return crowding


def template_points(scorer: AnyScorer, templates: Sequence[Pooled]) -> Points:
    """A template of free typing holds its samples pooled, and one of fixed text is such a pool."""
    return scorer.points([getattr(each, "pooled", each) for each in templates])


def adapted(points: Points, adaptation: Points | None) -> Points:
    return unit(points if adaptation is None else points @ adaptation[:-1] + adaptation[-1])
