"""A low-rank model of how an access's means move away from the world model's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from keygait.research.systems.frames import Floats

_ROWS_AT_ONCE = 1000


@dataclass(frozen=True)
class Subspace:
    """The means move by `loadings` [gaussian, feature, factor] times standard normal factors.

    `counts` [row, gaussian] and `sums` [row, gaussian, feature] are centred on the world model
    and divided by its deviations, so no covariance appears here.
    """

    loadings: Floats

    @classmethod
    def train(cls, counts: Floats, sums: Floats, rank: int, rounds: int, seed: int) -> Self:
        """EM. Each round rescales the factors to unit covariance, which hastens convergence."""
        start = np.random.default_rng(seed).normal(0, 0.1, (*sums.shape[1:], rank))
        subspace = cls(start.astype(np.float32))
        for _ in range(rounds):
            weighted = np.zeros((counts.shape[1], rank * rank))
            across, overall = np.zeros(start.shape), np.zeros((rank, rank))
            for first in range(0, len(counts), _ROWS_AT_ONCE):
                rows = slice(first, first + _ROWS_AT_ONCE)
                covariances = np.linalg.inv(subspace._precisions(counts[rows]))
                factors = covariances @ subspace._evidence(sums[rows])
                moments = covariances + factors * factors.transpose(0, 2, 1)
                weighted += counts[rows].T @ moments.reshape(len(moments), -1)
                across += np.tensordot(sums[rows], factors[..., 0], (0, 0))
                overall += moments.sum(axis=0)
            # The ridge holds the loadings of a Gaussian that nobody visits at zero.
            scatter = weighted.reshape(-1, rank, rank) + 1e-6 * np.eye(rank)
            loadings = across @ np.linalg.inv(scatter) @ np.linalg.cholesky(overall / len(counts))
            subspace = cls(loadings.astype(np.float32))
        return subspace

    def factors(self, counts: Floats, sums: Floats) -> Floats:
        """The posterior means [row, factor]."""
        parts = [
            np.linalg.solve(self._precisions(counts[rows]), self._evidence(sums[rows]))[..., 0]
            for rows in (slice(i, i + _ROWS_AT_ONCE) for i in range(0, len(counts), _ROWS_AT_ONCE))
        ]
        return np.concatenate(parts)

    def offsets(self, counts: Floats, sums: Floats) -> Floats:
        """The most likely movement of the means, [row, gaussian, feature]."""
        return np.tensordot(self.factors(counts, sums), self.loadings, (1, 2))

    def _precisions(self, counts: Floats) -> Floats:
        rank = self.loadings.shape[2]
        return (counts @ self._products).reshape(-1, rank, rank) + np.eye(rank, dtype=np.float32)

    def _evidence(self, sums: Floats) -> Floats:
        return np.tensordot(sums, self.loadings, 2)[..., None]

    @cached_property
    def _products(self) -> Floats:
        return (self.loadings.transpose(0, 2, 1) @ self.loadings).reshape(len(self.loadings), -1)
