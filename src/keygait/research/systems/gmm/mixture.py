"""Diagonal Gaussian mixtures, one for each group of frames.

scikit-learn's EM cannot floor variances, adapt means or keep groups apart, so it is written here.
A log density is linear in [1, x, x²], which makes every step one matrix product.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from keygait.research.systems.frames import Floats, Frames

_NEGLIGIBLE = 1e-6
# exp() of anything lower is a subnormal float32, which is many times slower to work with.
_LOWEST_EXPONENT = -60
# Numbers in one block of densities, so that a block stays in the processor's cache.
_BLOCK = 200_000


class Statistics(NamedTuple):
    """Sums of 1, x and x² over frames, weighted by posterior: [group, gaussian, 1 or feature]."""

    counts: Floats
    sums: Floats
    squares: Floats


@dataclass(frozen=True)
class Mixture:
    """`weights` are [group, gaussian, 1]; `means` and `variances` [group, gaussian, feature]."""

    weights: Floats
    means: Floats
    variances: Floats

    @classmethod
    def train(
        cls, frames: Frames, groups: int, gaussians: int, rounds: int, floor: float, seed: int
    ) -> Self:
        """EM from randomly chosen frames. `floor` is the least variance of standardised frames.

        A group with fewer frames than `gaussians` gets a Gaussian a frame.
        """
        shape = groups, gaussians, frames.values.shape[1]
        weights, means = np.zeros((groups, gaussians, 1)), np.zeros(shape)
        order = np.random.default_rng(seed).permutation(len(frames.values))
        for group in range(groups):
            starts = frames.values[order[frames.groups[order] == group][:gaussians]]
            means[group, : len(starts)] = starts
            weights[group, : max(len(starts), 1)] = 1 / max(len(starts), 1)
        mixture = cls(weights, means, np.ones(shape))
        blocks = mixture.blocks(frames)
        for _ in range(rounds):
            counts, sums, squares = mixture.statistics(blocks)
            seen, total = counts > _NEGLIGIBLE, counts.sum(axis=1, keepdims=True)
            counts = counts.clip(_NEGLIGIBLE)
            means = np.where(seen, sums / counts, mixture.means)
            mixture = cls(
                np.where(total > 0, seen * counts / total.clip(_NEGLIGIBLE), mixture.weights),
                means,
                np.where(seen, (squares / counts - means**2).clip(floor), mixture.variances),
            )
        return mixture

    def adapt(self, frames: Frames, rounds: int, factor: float, relevance: float | None) -> Self:
        """MAP adaptation of the means, which keep the share `factor` of their present value.

        With `relevance`, that share is Reynolds' relevance / (count + relevance) instead.
        """
        adapted, blocks = self, self.blocks(frames)
        for _ in range(rounds):
            counts, sums, _ = adapted.statistics(blocks)
            kept = factor if relevance is None else relevance / (counts + relevance)
            means = kept * self.means + (1 - kept) * sums / counts.clip(_NEGLIGIBLE)
            adapted = replace(self, means=np.where(counts > _NEGLIGIBLE, means, self.means))
        return adapted

    def blocks(self, frames: Frames, mixtures: int = 1) -> list[Any]:
        """The frames as matrices whose rows hold [1, x, x²] in the columns of the frame's group."""
        groups, gaussians, _ = self.means.shape
        terms: Any = np.hstack(
            [np.ones_like(frames.values[:, :1]), frames.values, frames.values**2]
        )
        count, width = terms.shape
        if groups > 1:
            columns = frames.groups[:, None] * width + np.arange(width)
            layout = terms.ravel(), columns.ravel(), np.arange(count + 1) * width
            terms = csr_array(layout, shape=(count, groups * width))
        rows = max(64, _BLOCK // (gaussians * mixtures))
        return [terms] if count <= rows else [terms[i : i + rows] for i in range(0, count, rows)]

    def statistics(self, blocks: Sequence[Any]) -> Statistics:
        groups, gaussians, features = self.means.shape
        totals = np.zeros(self.coefficients.shape)
        for block in blocks:
            posteriors, _ = _scaled_densities(block @ self.coefficients)
            posteriors /= posteriors.sum(axis=1, keepdims=True)
            totals += block.T @ posteriors
        terms = totals.reshape(groups, -1, gaussians).transpose(0, 2, 1)
        return Statistics(terms[..., :1], terms[..., 1 : 1 + features], terms[..., 1 + features :])

    @cached_property
    def coefficients(self) -> Floats:
        """[term, gaussian]: a block times this is each Gaussian's weighted log density."""
        spread = self.means**2 / self.variances + np.log(2 * np.pi * self.variances)
        constant = np.log(self.weights.clip(1e-300)) - spread.sum(axis=2, keepdims=True) / 2
        terms = np.concatenate([constant, self.means / self.variances, -0.5 / self.variances], 2)
        return terms.transpose(0, 2, 1).reshape(-1, terms.shape[1]).astype(np.float32)


def log_likelihoods(mixtures: Sequence[Mixture], accesses: Sequence[Frames]) -> NDArray[np.float64]:
    """Each access's mean log density, [mixture, access]. Mixtures share a shape."""
    gaussians = mixtures[0].means.shape[1]
    together = min(len(mixtures), max(32, _BLOCK // (64 * gaussians)))
    blocks = [mixtures[0].blocks(frames, together) for frames in accesses]
    totals = np.zeros((len(mixtures), len(accesses)))
    for start in range(0, len(mixtures), together):
        batch = slice(start, start + together)
        stacked = np.stack([mixture.coefficients for mixture in mixtures[batch]], axis=2)
        stacked = stacked.reshape(len(stacked), -1)
        for column, parts in enumerate(blocks):
            for block in parts:
                logs = (block @ stacked).reshape(block.shape[0], gaussians, -1)
                densities, scale = _scaled_densities(logs)
                frames = np.log(densities.sum(axis=1)) + scale[:, 0]
                totals[batch, column] += frames.sum(axis=0, dtype=np.float64)
    return totals / [len(frames.values) for frames in accesses]


def _scaled_densities(logs: Floats) -> tuple[Floats, Floats]:
    """exp(logs - scale), in place, and the scale: the largest value along axis 1."""
    scale = logs.max(axis=1, keepdims=True)
    logs -= scale
    np.maximum(logs, _LOWEST_EXPONENT, out=logs)
    return np.exp(logs, out=logs), scale
