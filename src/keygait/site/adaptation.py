"""Adapt the comparison of embeddings to one site's people.

People who share a keyboard, a language or a task resemble one another, and differ from sample to
sample in the same ways. Subtracting their mean removes the first, and whitening the second.
"""

from collections.abc import Sequence

import numpy as np

from keygait.scoring.stored import Points

# The share of the mean to subtract, and the weight of the scatter within people.
_CENTRING, _WHITENING = 0.8, 0.25


def fit_adaptation(people: Sequence[Points]) -> Points:
    """From each person's samples, an affine map [dimension + 1, dimension], as it is stored."""
    mean = np.mean([own.mean(0) for own in people], 0)
    within = np.concatenate([own - own.mean(0) for own in people], dtype=np.float64)
    variances, axes = np.linalg.eigh(within.T @ within)
    shrunk = _WHITENING * variances / (variances.mean() + 1e-12) + 1 - _WHITENING
    matrix = axes / np.sqrt(shrunk) @ axes.T
    return np.vstack([matrix, -_CENTRING * mean @ matrix]).astype("f2").astype("f4")
