"""Find who typed which pieces of a document, knowing nobody.

The document is first cut wherever its rhythm might change. The most alike parts are then joined,
neighbours or not, until all that remain differ more than an honest document's parts do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from keygait.model.model import Model
from keygait.review.detect.levels import Contrast, Settings
from keygait.review.detect.writing import Writing
from keygait.scoring.comparison import unit
from keygait.scoring.embedding import Embedding
from keygait.scoring.scorer import Floats

Labels = NDArray[np.intp]


def piece_points(model: Model, writing: Writing, size: int) -> Floats:
    """A unit vector for each `size` keystrokes. A shorter remainder has none."""
    typed = writing.sample()
    pieces = [typed[start : start + size] for start in range(0, len(typed) - size + 1, size)]
    return unit(model.comparison.points(model.embed(pieces))).astype(np.float64)


class Points(NamedTuple):
    """Vectors of whole samples or templates, and how many pieces long each is."""

    vectors: Floats
    pieces: Floats

    @classmethod
    def of(cls, model: Model, embeddings: Sequence[Embedding], size: int) -> Self:
        vectors = unit(model.comparison.points(embeddings)).astype(np.float64)
        return cls(vectors, np.array([each.keystrokes / size for each in embeddings]))


def mismatch(contrast: Contrast, typed: Points, known: Points) -> float:
    """The evidence that some typing is not the known person's, on any of their keyboards.

    A verification's score would not serve. It is lowered for people with an unusual rhythm, whose
    impostors are hard to foresee, and so would flag their own work.
    """
    cosines = unit(contrast.steady(known.vectors)) @ unit(contrast.steady(typed.vectors[0]))
    return float(contrast.evidence(cosines, known.pieces, typed.pieces).min())


def cut(points: Floats, settings: Settings) -> list[int]:
    """The edges of the parts that leave the least scatter, at a price for each part."""
    count, shortest = len(points), settings.shortest_pieces
    if count < 2 * shortest:
        return [0, count]
    noise = np.median(np.square(np.diff(points, axis=0)).sum(1)) / 2
    sums = np.concatenate([np.zeros_like(points[:1]), points.cumsum(0)])
    gains, before = np.full(count + 1, -np.inf), np.zeros(count + 1, np.intp)
    gains[0] = 0
    for end in range(shortest, count + 1):
        first, last = max(0, end - settings.longest_pieces), end - shortest + 1
        parts = sums[end] - sums[first:last]
        explained = np.einsum("ij,ij->i", parts, parts) / (end - np.arange(first, last))
        totals = gains[first:last] + explained
        before[end] = first + totals.argmax()
        gains[end] = totals.max() - settings.cut_penalty * noise
    edges = [count]
    while edges[-1]:
        edges.append(int(before[edges[-1]]))
    return edges[::-1]


@dataclass(frozen=True)
class Joins:
    """The parts between `edges`, and the order in which they join.

    Each step is the evidence that two groups are different typists, and the first part of each.
    """

    edges: list[int]
    steps: list[tuple[float, int, int]]

    @classmethod
    def of(cls, points: Floats, contrast: Contrast, settings: Settings) -> Self:
        points = contrast.steady(points)
        edges = cut(points, settings)
        sums = np.add.reduceat(points, edges[:-1])
        sizes, directions = np.diff(edges).astype(np.float64), unit(sums)
        apart = contrast.evidence(directions @ directions.T, sizes[:, None], sizes)
        np.fill_diagonal(apart, np.inf)
        steps = []
        for _ in range(len(sums) - 1):
            kept, joined = sorted(divmod(int(apart.argmin()), len(sums)))
            steps.append((float(apart[kept, joined]), kept, joined))
            sums[kept] += sums[joined]
            sizes[kept] += sizes[joined]
            directions[kept] = unit(sums[kept])
            apart[joined] = apart[:, joined] = np.inf
            evidence = contrast.evidence(directions @ directions[kept], sizes[kept], sizes)
            apart[kept] = apart[:, kept] = np.where(np.isinf(apart[kept]), np.inf, evidence)
        return cls(edges, steps)

    @property
    def strongest(self) -> float:
        """The level from which the whole document counts as one typist's."""
        return max((evidence for evidence, _, _ in self.steps), default=-np.inf)

    def typists(self, level: float) -> Labels:
        """A label for each piece, where typists differ by more than `level`."""
        labels = np.arange(len(self.edges) - 1)
        for evidence, kept, joined in self.steps:
            if evidence > level:
                break
            labels[labels == joined] = kept
        return np.repeat(labels, np.diff(self.edges))
