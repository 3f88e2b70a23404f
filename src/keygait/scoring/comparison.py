"""Raw scores, before normalisation and calibration."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from keygait.errors import KeygaitError
from keygait.scoring.embedding import Embedding, Template
from keygait.scoring.stored import Points

Float = TypeVar("Float", bound=np.floating)
ComparisonName = Literal["cosine", "mean-distance"]
# New bundles are trained with this, and write it down.
PRIOR_WEIGHT = 1.0


class Comparison(Protocol):
    needs_each_sample: ClassVar[bool]

    def adapted(self, adaptation: Points) -> Self:
        """The same comparison, after an affine map that was fitted to a site's people."""

    def points(self, embeddings: Sequence[Embedding]) -> Points:
        """Embeddings as the rows that `compare` and `between` take."""

    def compare(self, templates: Sequence[Template], points: Points, pooled: Points) -> Points:
        """Scores [template, point]. `pooled` holds the points of the templates' means."""

    def between(self, first: Points, second: Points) -> Points:
        """Scores [first, second], as if each of the first were a template of one sample."""


@dataclass(frozen=True, eq=False)
class Cosine:
    """The cosine between a probe and a person's pooled enrolment.

    Each dimension first shrinks towards zero by how little evidence it has. An `adaptation`
    [dimension + 1, dimension] is a matrix with an offset as its last row.
    """

    prior_weight: float
    adaptation: Points | None = None
    needs_each_sample: ClassVar[bool] = False

    def adapted(self, adaptation: Points) -> Self:
        return replace(self, adaptation=adaptation)

    def points(self, embeddings: Sequence[Embedding]) -> Points:
        vectors = np.array([embedding.vector for embedding in embeddings])
        weights = np.array([embedding.weights for embedding in embeddings])
        points = unit(vectors * (weights / (weights + self.prior_weight)))
        if self.adaptation is None:
            return points
        return unit(points @ self.adaptation[:-1] + self.adaptation[-1])

    def compare(self, templates: Sequence[Template], points: Points, pooled: Points) -> Points:
        return self.between(pooled, points)

    def between(self, first: Points, second: Points) -> Points:
        return first @ second.T


class MeanDistance:
    """The negated mean Euclidean distance from a probe to each enrolled embedding."""

    needs_each_sample: ClassVar[bool] = True

    def adapted(self, adaptation: Points) -> Self:
        raise KeygaitError("only a bundle that compares by cosine can be adapted to a site")

    def points(self, embeddings: Sequence[Embedding]) -> Points:
        return np.array([embedding.vector for embedding in embeddings])

    def compare(self, templates: Sequence[Template], points: Points, pooled: Points) -> Points:
        return np.array(
            [self.between(self.points(each.embeddings), points).mean(0) for each in templates]
        )

    def between(self, first: Points, second: Points) -> Points:
        # Expanding the square cancels digits, so it is done in 64 bits.
        rows, columns = first.astype(np.float64), second.astype(np.float64)
        squares = (
            np.einsum("ij,ij->i", rows, rows)[:, None]
            + np.einsum("ij,ij->i", columns, columns)
            - 2 * rows @ columns.T
        )
        distances: Points = np.sqrt(squares.clip(0)).astype(np.float32)
        return -distances


def unit(points: NDArray[Float]) -> NDArray[Float]:
    scaled: NDArray[Float] = points / np.sqrt((points * points).sum(-1, keepdims=True) + 1e-12)
    return scaled
