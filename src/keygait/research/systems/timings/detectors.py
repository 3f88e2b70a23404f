"""The classic detectors for fixed text (Killourhy and Maxion, DSN 2009)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.svm import OneClassSVM

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.research.systems.system import Matcher, TwoStageSystem

Timings = NDArray[np.float64]
Distance = Callable[[Timings], Timings]
_SMALLEST_SPREAD = 1e-6
_OUTLIER_DEVIATIONS = 1.96


def _euclidean(own: Timings) -> Distance:
    return lambda probes: np.square(probes - own.mean(axis=0)).sum(axis=1)


def _manhattan(own: Timings) -> Distance:
    return lambda probes: np.abs(probes - own.mean(axis=0)).sum(axis=1)


def _scaled_manhattan(own: Timings) -> Distance:
    spread = np.abs(own - own.mean(axis=0)).mean(axis=0).clip(_SMALLEST_SPREAD)
    return lambda probes: _manhattan(own / spread)(probes / spread)


def _mahalanobis(own: Timings) -> Distance:
    white = _whitening(own)
    return lambda probes: _euclidean(own @ white)(probes @ white)


def _nearest_neighbour(own: Timings) -> Distance:
    white = _whitening(own)
    return lambda probes: cdist(probes @ white, own @ white).min(axis=1)


def _outlier_count(own: Timings) -> Distance:
    limit = _OUTLIER_DEVIATIONS * own.std(axis=0, ddof=1)
    return lambda probes: (np.abs(probes - own.mean(axis=0)) > limit).sum(axis=1, dtype=float)


def _one_class_svm(own: Timings) -> Distance:
    mean, spread = own.mean(axis=0), own.std(axis=0, ddof=1).clip(_SMALLEST_SPREAD)
    svm = OneClassSVM(nu=0.5, gamma="auto").fit((own - mean) / spread)
    return lambda probes: -svm.score_samples((probes - mean) / spread)


def _whitening(own: Timings) -> Timings:
    """A third of the timings are differences of the others, so the covariance has no inverse."""
    variances, axes = np.linalg.eigh(np.cov(own.T))
    kept = variances > 1e-10 * variances.max()
    white: Timings = axes[:, kept] / np.sqrt(variances[kept])
    return white


class Kind(NamedTuple):
    train: Callable[[Timings], Distance]
    published_eer: float


DETECTORS = {
    "scaled-manhattan": Kind(_scaled_manhattan, 0.096),
    "nearest-neighbour": Kind(_nearest_neighbour, 0.100),
    "outlier-count": Kind(_outlier_count, 0.102),
    "one-class-svm": Kind(_one_class_svm, 0.102),
    "mahalanobis": Kind(_mahalanobis, 0.110),
    "manhattan": Kind(_manhattan, 0.153),
    "euclidean": Kind(_euclidean, 0.171),
}


class Detector(TwoStageSystem[Sample, Distance]):
    """One of `DETECTORS`, on an entry's holds, press gaps and release-to-press latencies."""

    def __init__(self, name: str = "scaled-manhattan") -> None:
        if name not in DETECTORS:
            raise KeygaitError(f"unknown detector {name!r}: choose from {', '.join(DETECTORS)}")
        self._train = DETECTORS[name].train

    def enrol(self, accesses: Sequence[Sample]) -> Distance:
        return self._train(_timings(accesses))

    def scorer(self, accesses: Sequence[Sample]) -> Matcher[Distance]:
        probes = _timings(accesses)
        return lambda templates: -np.array([distance(probes) for distance in templates])


def _timings(entries: Sequence[Sample]) -> Timings:
    holds = np.array([entry.holds for entry in entries])
    if np.isnan(holds).any():
        raise KeygaitError("the detectors need the release of every key")
    gaps = np.diff([entry.press for entry in entries])
    return np.hstack([holds, gaps, gaps - holds[:, :-1]])
