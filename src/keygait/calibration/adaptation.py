"""Adapt the comparison of embeddings to one site's people, if held-out people show a gain.

People who share a keyboard, a language or a task resemble one another, and differ from sample to
sample in the same ways. Subtracting their mean removes the first, and whitening the second.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from keygait.calibration.trials import Group, People
from keygait.metrics.rates import eer
from keygait.scoring.stored import AnyScorer, Points

FEWEST_PEOPLE = 40
# A smaller gain than this share of the EER is as likely noise.
_LEAST_GAIN = 0.05
_PEOPLE_TO_CHOOSE_ON = 400

Scorers = Callable[[Points | None], AnyScorer]


class Method(NamedTuple):
    """The share of the mean to subtract, and the weight of the scatter within people."""

    centring: float
    whitening: float

    def fit(self, scorer: AnyScorer, people: People) -> Points:
        """An affine map [dimension + 1, dimension], rounded as a bundle stores it."""
        points = [scorer.points(own).astype(np.float64) for own in people]
        mean = np.mean([own.mean(0) for own in points], 0)
        within = np.concatenate([own - own.mean(0) for own in points])
        variances, axes = np.linalg.eigh(within.T @ within)
        shrunk = self.whitening * variances / variances.mean() + 1 - self.whitening
        matrix = axes / np.sqrt(shrunk) @ axes.T
        return np.vstack([matrix, -self.centring * mean @ matrix]).astype("f2").astype("f4")


_METHODS = (Method(0.7, 0.0), Method(0.8, 0.15), Method(0.9, 0.3), Method(0.8, 0.5))


def halves(people: People) -> list[tuple[People, People]]:
    """Two ways to part people into those to learn from and those to hold out."""
    return [(people[::2], people[1::2]), (people[1::2], people[::2])]


def choose(scorers: Scorers, people: People) -> Method | None:
    """The method with the lowest EER on held-out people, unless doing nothing is about as good.

    `scorers` gives the raw scorer under an adaptation, or without any.
    """
    if len(people) < FEWEST_PEOPLE:
        return None
    plain = scorers(None)
    enrol = max(1, min(5, int(np.median([len(own) for own in people])) - 2))
    people, random = people[:_PEOPLE_TO_CHOOSE_ON], np.random.default_rng(0)
    # Few people are parted in several ways, since one way would mostly show chance.
    orders = [
        random.permutation(len(people)) for _ in range(min(4, _PEOPLE_TO_CHOOSE_ON // len(people)))
    ]
    folds = [
        (taught, Group.in_time_order(plain, held_out, enrol))
        for order in orders
        for taught, held_out in halves([people[place] for place in order])
    ]
    before = _eer([plain] * len(folds), [group for _, group in folds])
    after = {
        method: _eer(
            [scorers(method.fit(plain, taught)) for taught, _ in folds],
            [group for _, group in folds],
        )
        for method in _METHODS
    }
    best = min(after, key=after.__getitem__)
    return best if after[best] < (1 - _LEAST_GAIN) * before else None


def _eer(scorers: Sequence[AnyScorer], groups: Sequence[Group]) -> float:
    scores = [each.compare(g.templates, g.probes) for each, g in zip(scorers, groups, strict=True)]
    pooled = np.concatenate([each.ravel() for each in scores])
    genuine = np.concatenate([group.genuine.ravel() for group in groups])
    return eer(pooled[genuine], pooled[~genuine])
