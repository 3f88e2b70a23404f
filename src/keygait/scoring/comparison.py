"""Raw scores, before normalisation and calibration."""

from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from keygait.scoring.embedding import Embedding, Template

ComparisonName = Literal["cosine", "mean-distance"]
Points = NDArray[np.float32]
PRIOR_WEIGHT = 1.0


class Comparison(Protocol):
    def points(self, embeddings: Sequence[Embedding]) -> Points:
        """Embeddings as the rows that `compare` and `between` take."""

    def compare(self, templates: Sequence[Template], points: Points) -> Points:
        """Scores [template, point]."""

    def between(self, first: Points, second: Points) -> Points:
        """Scores [first, second], as if each of the first were a template of one sample."""


class Cosine:
    """The cosine between a probe and a person's pooled enrolment.

    Each dimension first shrinks towards zero by how little evidence it has.
    """

    def points(self, embeddings: Sequence[Embedding]) -> Points:
        vectors = np.array([embedding.vector for embedding in embeddings])
        weights = np.array([embedding.weights for embedding in embeddings])
        vectors *= weights / (weights + PRIOR_WEIGHT)
        unit: Points = vectors / np.sqrt((vectors * vectors).sum(1, keepdims=True) + 1e-12)
        return unit

    def compare(self, templates: Sequence[Template], points: Points) -> Points:
        return self.between(self.points([template.pooled for template in templates]), points)

    def between(self, first: Points, second: Points) -> Points:
        return first @ second.T


class MeanDistance:
    """The negated mean Euclidean distance from a probe to each enrolled embedding."""

    def points(self, embeddings: Sequence[Embedding]) -> Points:
        return np.array([embedding.vector for embedding in embeddings])

    def compare(self, templates: Sequence[Template], points: Points) -> Points:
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


COMPARISONS: dict[ComparisonName, Comparison] = {
    "cosine": Cosine(),
    "mean-distance": MeanDistance(),
}
