"""Çeker and Upadhyaya's system: the commonest digraphs' latencies, and a one-class SVM each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt
from sklearn.svm import OneClassSVM

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.research.protocols.trials import Population
from keygait.research.systems.system import BatchSystem

_CODES = 256
_SHORTEST_MS = 1.0


@dataclass(kw_only=True)
class DigraphSvm(BatchSystem[Sample, OneClassSVM]):
    """A sample is the log of its mean press-to-press time for each digraph.

    The background people choose the digraphs and standardise the values. A sentence lacks most
    digraphs: those take the mean of the sample's other values or, with `missing="zero"`, the
    background's mean, which makes everyone look alike.
    """

    digraphs: PositiveInt = 14
    nu: Annotated[float, Field(gt=0, lt=1)] = 0.5
    missing: Literal["tempo", "zero"] = "tempo"

    def fit(self, background: Population[Sample]) -> None:
        samples = [sample for person in background.values() for sample in person]
        pairs, counts = np.unique(np.concatenate([*map(_pairs, samples)]), return_counts=True)
        if not len(pairs):
            raise KeygaitError("digraphs need background samples of at least two keystrokes")
        self._common = pairs[np.argsort(-counts, kind="stable")[: self.digraphs]]
        latencies = self._latencies(samples)
        self._means, self._spreads = np.nanmean(latencies, 0), np.nanstd(latencies, 0).clip(1e-6)

    def vectors(self, samples: Sequence[Sample]) -> NDArray[np.float64]:
        """[sample, digraph]."""
        values = (self._latencies(samples) - self._means) / self._spreads
        known = ~np.isnan(values)
        tempo = np.nansum(values, 1, keepdims=True) / known.sum(1, keepdims=True).clip(1)
        return np.where(known, values, tempo if self.missing == "tempo" else 0.0)

    def enrol(self, accesses: Sequence[Sample]) -> OneClassSVM:
        return OneClassSVM(nu=self.nu, gamma="auto").fit(self.vectors(accesses))

    def score_matrix(
        self, templates: Sequence[OneClassSVM], accesses: Sequence[Sample]
    ) -> NDArray[np.float64]:
        vectors = self.vectors(accesses)
        return np.array([svm.decision_function(vectors) for svm in templates])

    def _latencies(self, samples: Sequence[Sample]) -> NDArray[np.float64]:
        rows = np.full((len(samples), len(self._common)), np.nan)
        for row, sample in zip(rows, samples, strict=True):
            found = _pairs(sample) == self._common[:, None]
            np.divide(found @ np.diff(sample.press), found.sum(1), out=row, where=found.any(1))
        latencies: NDArray[np.float64] = np.log(rows.clip(_SHORTEST_MS))
        return latencies


def _pairs(sample: Sample) -> NDArray[np.intp]:
    codes = sample.codes.astype(np.intp)
    return codes[:-1] * _CODES + codes[1:]
