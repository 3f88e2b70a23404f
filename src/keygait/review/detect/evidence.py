"""The one comparison behind every finding: are two runs of typing by different people?

Two runs are held against each other and against rivals, who are other people. A distance that
would be ordinary for one person in an empty region speaks for two people in a crowded one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from keygait.model.model import Model
from keygait.review.detect.writing import Recording, Writing
from keygait.review.detect.yardsticks import Yardstick
from keygait.scoring.comparison import unit
from keygait.scoring.embedding import Embedding
from keygait.scoring.scorer import Floats

PIECE_KEYSTROKES = 25
# Beyond this many pieces, one person's drift matters more than any further typing.
AMPLE_PIECES = 48
# The nearest few rivals may be the same typist under other names, so one further out counts.
_NEAR_SHARE, _NEAREST = 0.04, 5

Sums = Floats
"""[..., 2, dimension]: weighted vectors and their weights. Adding two pools their typing."""


def sums_of(embeddings: Sequence[Embedding]) -> Sums:
    return np.array([(each.vector * each.weights, each.weights) for each in embeddings], float)


def embed_pieces(model: Model, writing: Writing) -> Sums:
    """One row for each piece of the writing. The last piece takes the remainder too."""
    typed = writing.sample()
    edges = [*range(0, max(1, len(typed) - PIECE_KEYSTROKES + 1), PIECE_KEYSTROKES), len(typed)]
    return sums_of(model.embed([typed[start:end] for start, end in pairwise(edges)]))


def directions(model: Model, sums: Sums) -> Floats:
    """Unit vectors, in which each dimension has shrunk by how little evidence it has."""
    return unit(sums[..., 0, :] / (sums[..., 1, :] + model.bundle.manifest.prior_weight))


class Runs(NamedTuple):
    """Runs of typing: their points, their lengths in pieces, and how far off their rivals are."""

    points: Floats
    pieces: Floats
    room: Floats

    def take(self, chosen: NDArray[np.intp] | NDArray[np.bool_] | slice) -> Self:
        return type(self)(*(each[chosen] for each in self))


def distance(cosines: Floats) -> Floats:
    """On a logarithmic scale, where one person's runs vary alike at every length."""
    return np.log(1.001 - cosines)


def terms(first: Runs, second: Runs, *, every_pair: bool = False) -> list[Floats]:
    """What the evidence weighs, for runs side by side or for `every_pair` [first, second]."""
    if every_pair:
        cosines, first = first.points @ second.points.T, Runs(*(each[:, None] for each in first))
    else:
        cosines = (first.points * second.points).sum(-1)
    noise = np.log(sum(1 / each.pieces.clip(1, AMPLE_PIECES) for each in (first, second)))
    shorter = first.pieces <= second.pieces
    rooms = np.where(shorter, first.room, second.room), np.where(shorter, second.room, first.room)
    plain = [np.ones_like(noise), distance(cosines), *rooms]
    return [*plain, *(each * noise for each in plain), noise * noise]


@dataclass(frozen=True)
class Gauge:
    """Measures one kind of recording. Evidence is a log-likelihood ratio for two typists."""

    model: Model
    recording: Recording
    yardstick: Yardstick
    rivals: Floats

    @classmethod
    def of(cls, model: Model, recording: Recording, yardstick: Yardstick) -> Self:
        return cls(model, recording, yardstick, yardstick.steady(yardstick.strangers.values))

    def among(self, people: Sums) -> Self:
        """With these people as rivals too."""
        return replace(self, rivals=np.concatenate([self.rivals, self.points(people)]))

    def embed(self, writing: Writing) -> Sums:
        return embed_pieces(self.model, replace(writing, recording=self.recording))

    def points(self, sums: Sums) -> Floats:
        return self.yardstick.steady(directions(self.model, sums))

    def runs(self, sums: Sums, pieces: Sequence[float] | NDArray[np.number]) -> Runs:
        points, rank = self.points(sums), max(_NEAREST, round(_NEAR_SHARE * len(self.rivals)))
        near = np.partition(points @ self.rivals.T, -rank)[:, -rank]
        return Runs(points, np.array(pieces, float), distance(near))

    def within(self, first: Runs, second: Runs, *, every_pair: bool = False) -> Floats:
        """For runs from one sitting."""
        return _weighed(self.yardstick.within, terms(first, second, every_pair=every_pair))

    def between(self, first: Runs, second: Runs, *, every_pair: bool = False) -> Floats:
        """For runs from different sittings, where one person varies more."""
        return _weighed(self.yardstick.between, terms(first, second, every_pair=every_pair))


def _weighed(weights: list[float], values: list[Floats]) -> Floats:
    return np.asarray(sum(weight * each for weight, each in zip(weights, values, strict=True)))
