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


class Closeness(Document):
    """The cosines among a site's people, which say what counts as close there.

    A tenth of the cosines between two people's templates exceed `templates`, and a tenth of those
    between a template and another's sample exceed `probes`. Crowding is a soft maximum of cosines,
    taken with `softness`. A template's nearest is its own person, if their cosine is above `same`.
    """

    templates: float
    probes: float
    softness: float
    same: float

    def crowding(self, nearness: Floats, floor: float) -> Floats:
        return self.softness * np.log(nearness + floor)

    @classmethod
    def among(cls, templates: Points, probes: Points) -> Self:
        """From one template and one probe of each person."""
        others = ~np.eye(len(templates), dtype=bool)
        # Only the upper half counts, because junk accounts fill the lower one.
        middle, high = np.quantile((templates @ templates.T)[others], [0.5, 0.9]).tolist()
        return cls(
            templates=high,
            probes=float(np.quantile((templates @ probes.T)[others], 0.9)),
            softness=max(0.4 * (high - middle), (1 - middle) / 50, 1e-3),
            same=1 - SAME_PERSON * (1 - middle),
        )


class Weights(Document):
    """How far a threshold rises with a template's crowding, and a score falls with a probe's.

    Nearness counts as at least `floor`. That limits what being unlike everyone earns, since the
    next such person may be unlike them in the same way.
    """

    template: float
    probe: float
    floor: float


@dataclass(frozen=True, eq=False)
class Rivals:
    """`points` are the people's own, after the site's `adaptation` if it has one."""

    points: Points
    closeness: Closeness
    weights: Weights
    adaptation: Points | None = None

    def of_templates(
        self, scorer: AnyScorer, groups: Sequence[Pooled], firsts: Sequence[int]
    ) -> tuple[Floats, Mask]:
        """How much each group's threshold rises, and its rivals: all but its own person.

        A template has a group for each keyboard, which begin at `firsts`.
        """
        points = adapted(template_points(scorer, groups), self.adaptation)
        cosines = whole = points @ self.points.T
        if len(firsts) < len(groups):
            whole = unit(np.add.reduceat(points, firsts)) @ self.points.T
            whole = np.repeat(whole, np.diff(firsts, append=len(groups)), 0)
        others = whole < whole.max(1, keepdims=True, initial=self.closeness.same)
        crowding = self.closeness.crowding(self.near_templates(cosines, others), self.weights.floor)
        return self.weights.template * crowding, others

    def of_probes(self, scorer: AnyScorer, probes: Sequence[Kept], others: Mask) -> Floats:
        """How much each score [template, probe] falls."""
        nearness = self.near_probes(self.cosines(scorer.points(probes)), others)
        return self.weights.probe * self.closeness.crowding(nearness, self.weights.floor)

    def without(self, scorer: AnyScorer, templates: Sequence[Pooled]) -> Self:
        """As if these people were strangers to the site."""
        _, others = self.of_templates(scorer, templates, range(len(templates)))
        return replace(self, points=self.points[others.all(0)])

    def cosines(self, points: Points) -> Points:
        return adapted(points, self.adaptation) @ self.points.T

    def near_templates(self, cosines: Points, others: Mask) -> Floats:
        """The mean nearness of each template's rivals."""
        nearness = self._nearness(cosines - self.closeness.templates)
        return _mean((nearness * others).sum(1), others.sum(1))

    def near_probes(self, cosines: Points, others: Mask) -> Floats:
        """The mean nearness [template, probe] of a template's rivals to a probe."""
        nearness = self._nearness(cosines - self.closeness.probes)
        return _mean(others @ nearness.T, others.sum(1)[:, None])

    def _nearness(self, beyond: Points) -> Floats:
        nearness: Floats = np.exp(np.minimum(beyond / self.closeness.softness, 100), dtype=float)
        return nearness


def _mean(total: Floats, rivals: NDArray[np.intp]) -> Floats:
    """With every rival erased, nothing counts as near or far."""
    mean: Floats = (total + (rivals == 0)) / np.maximum(rivals, 1)
    return mean


def template_points(scorer: AnyScorer, templates: Sequence[Pooled]) -> Points:
    """A template of free typing holds its samples pooled, and one of fixed text is such a pool."""
    return scorer.points([getattr(each, "pooled", each) for each in templates])


def adapted(points: Points, adaptation: Points | None) -> Points:
    return unit(points if adaptation is None else points @ adaptation[:-1] + adaptation[-1])
