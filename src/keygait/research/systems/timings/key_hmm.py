"""A hidden Markov model of two states whose parameters depend on the keys typed.

It is Monaco and Tappert's partially observable HMM. Hold and press gap are independent
log-normals. Index 0 of every key axis is the marginal over all keys, which unseen keys use.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from keygait.keystrokes.sample import Sample

Floats = NDArray[np.float64]

_CODES = 256
_SHORTEST_MS = 1.0
_LEAST_DENSITY = 1e-5
_LEAST_SPREAD = 1e-2
_LEAST_GAIN = 1e-6
_TINY = 1e-12


class KeyHmm(NamedTuple):
    """`places` [code] indexes the key axes. The states are the first axes, the keys the last."""

    places: NDArray[np.intp]
    starts: Floats  # [state, key]
    transitions: Floats  # [state, next state, key, next key]
    means: Floats  # [feature, state, key]
    spreads: Floats  # [feature, state, key]


def log_times(sample: Sample) -> Floats:
    """[feature, keystroke]: log press gap, the first being the median, and log hold or NaN."""
    gaps = np.diff(sample.press)
    first = np.median(gaps) if len(gaps) else np.nan
    return np.log(np.maximum([np.append(first, gaps), sample.holds], _SHORTEST_MS))


def train_hmm(samples: Sequence[Sample], rounds: int) -> KeyHmm:
    """Baum-Welch, until the likelihood settles or the rounds run out."""
    typing = _Typing(samples)
    hmm, before = typing.first_guess(), -np.inf
    for _ in range(rounds):
        likelihood, pairs = posteriors(typing.steps(hmm))
        if abs(likelihood - before) < _LEAST_GAIN:
            break
        hmm, before = typing.estimate(pairs), likelihood
    return hmm


def posteriors(steps: Floats) -> tuple[float, Floats]:
    """The log-likelihood, and the chance of each pair of states [before, now, keystroke].

    `steps` holds transition times density, in that shape. Their running products in both
    directions come from doubling, which takes log₂(keystrokes) array operations.
    """
    products = np.stack([steps, steps.transpose(1, 0, 2)[:, :, ::-1]], 2)
    for shift in 2 ** np.arange((steps.shape[2] - 1).bit_length()):
        joined = np.einsum("ijdt,jkdt->ikdt", products[..., :-shift], products[..., shift:])
        products[..., shift:] = joined / joined.sum((0, 1))
    reached = np.ones_like(products[0])
    reached[..., 1:] = products[..., :-1].sum(0)
    reached /= reached.sum(0)
    arriving = reached[:, None, 0] * steps
    pairs = arriving * reached[:, 1, ::-1]
    return float(np.log(arriving.sum((0, 1))).sum()), pairs / pairs.sum((0, 1))


def log_likelihoods(hmms: Sequence[KeyHmm], samples: Sequence[Sample]) -> Floats:
    """The forward algorithm for every [model, sample] at once."""
    size = max(hmm.starts.shape[1] for hmm in hmms)
    places = np.array([hmm.places for hmm in hmms])
    starts, means, spreads = (
        _joined([getattr(hmm, name) for hmm in hmms], size, 1)
        for name in ("starts", "means", "spreads")
    )
    transitions = _joined([hmm.transitions for hmm in hmms], size, 2)
    # Longest first, so that the samples still running are always the first few.
    order = np.argsort([-len(sample) for sample in samples])
    lengths = np.array([len(samples[index]) for index in order])
    offsets = lengths.cumsum() - lengths
    times = np.concatenate([log_times(samples[index]) for index in order], 1)
    codes = np.concatenate([samples[index].codes for index in order])

    totals = np.zeros((len(hmms), len(samples)))
    first_key = size * np.arange(len(hmms))[:, None]
    keys = first_key + places[:, codes[offsets]]
    states = starts.take(keys, -1)
    for position in range(lengths[0]):
        rows = offsets[lengths > position] + position
        if position:
            own, running = places[:, codes[rows]], slice(len(rows))
            moves = transitions.take(keys[:, running] * size + own, -1)
            states, keys = (states[:, None, :, running] * moves).sum(0), first_key + own
        states *= _densities(
            times[:, None, None, rows], means.take(keys, -1), spreads.take(keys, -1)
        )
        chance = states.sum(0)
        states /= chance
        totals[:, : len(rows)] += np.log(chance)
    return totals[:, order.argsort()]


def _joined(tables: Sequence[Floats], size: int, key_axes: int) -> Floats:
    """Every model's table, with its key axes grown to `size`, along one last axis."""
    lead = tables[0].shape[:-key_axes]
    joined = np.zeros((*lead, len(tables), *[size] * key_axes))
    for model, table in enumerate(tables):
        corner: tuple[Any, ...] = (..., model, *[slice(table.shape[-1])] * key_axes)
        joined[corner] = table
    return joined.reshape(*lead, -1)


def _densities(times: Floats, means: Floats, spreads: Floats) -> Floats:
    """The product over the features, on axis 0. An unknown time counts for nothing."""
    each = np.exp(-(((times - means) / spreads) ** 2) / 2 - times) / (spreads * np.sqrt(2 * np.pi))
    product: Floats = np.maximum(each, _LEAST_DENSITY).prod(0, where=~np.isnan(times))
    return product


class _Typing:
    """A person's samples end to end. A start is a transition that ignores the state before."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.times = np.concatenate([log_times(sample) for sample in samples], 1)
        self.known, self.filled = ~np.isnan(self.times), np.nan_to_num(self.times)
        codes, keys = np.unique(np.concatenate([s.codes for s in samples]), return_inverse=True)
        self.places = np.zeros(_CODES, np.intp)
        self.places[codes] = 1 + np.arange(len(codes))
        self.keys, self.size = keys + 1, len(codes) + 1
        self.opens = np.concatenate([np.arange(len(sample)) == 0 for sample in samples])
        self.pairs = np.roll(self.keys, 1) * self.size + self.keys
        # [keystroke, key]. Every keystroke also counts towards the marginal.
        self.members = np.eye(self.size)[self.keys]
        self.members[:, 0] = 1
        self.pair_counts = self._by_pair(np.ones((1, len(keys))))[0]

    def first_guess(self) -> KeyHmm:
        """Uniform transitions; a fast and a slow state, two deviations from each key's gap."""
        hmm = self.estimate(np.full((2, 2, len(self.keys)), 0.25))
        hmm.means[0] += [[-2], [2]] * hmm.spreads[0]
        return hmm

    def steps(self, hmm: KeyHmm) -> Floats:
        moves = hmm.transitions.reshape(2, 2, -1).take(self.pairs, -1)
        means, spreads = hmm.means.take(self.keys, -1), hmm.spreads.take(self.keys, -1)
        moves = np.where(self.opens, hmm.starts.take(self.keys, -1), moves)
        return moves * _densities(self.times[:, None], means, spreads)

    def estimate(self, pairs: Floats) -> KeyHmm:
        states = pairs.sum(0)
        starts = (states * self.opens) @ self.members + _TINY
        # A key that opened no sample has no start of its own.
        starts = np.where(self.opens @ self.members > 0, starts, starts[:, :1])
        weights = states * self.known[:, None]
        mass, sums, squares = (
            (weights * self.filled[:, None] ** power) @ self.members for power in range(3)
        )
        means = sums / (mass + _TINY)
        spreads = np.sqrt((squares / (mass + _TINY) - means**2).clip(_LEAST_SPREAD**2))
        counts = (self.known @ self.members)[:, None]
        return KeyHmm(
            self.places,
            _smooth(starts / starts.sum(0), self.members.sum(0)),
            self._transitions(pairs),
            _smooth(means, counts),
            _smooth(spreads, counts),
        )

    def _transitions(self, pairs: Floats) -> Floats:
        """Each pair's own, mixed with those of all pairs from its first key and into its second."""
        expected = self._by_pair(pairs.reshape(4, -1)).reshape(2, 2, self.size, self.size) + _TINY
        counts = self.pair_counts
        own = expected / expected.sum(1, keepdims=True)
        overall = own[:, :, :1, :1]
        leaving = np.where(counts[:, :1] > 0, own[:, :, :, :1], overall)
        entering = np.where(counts[:1] > 0, own[:, :, :1], overall)
        own = np.where(counts > 0, own, (leaving + entering) / 2)
        from_first, into_second = 1 / (1 + counts + counts[:1]), 1 / (1 + counts + counts[:, :1])
        mixed = own + from_first * (leaving - own) + into_second * (entering - own)
        mixed[:, :, :, :1], mixed[:, :, :1] = leaving, entering
        return np.asarray(mixed)

    def _by_pair(self, values: Floats) -> Floats:
        """Sums [row, key, next key] of values [row, keystroke], with both marginals."""
        sums: Floats = np.array(
            [np.bincount(self.pairs, row, self.size**2) for row in values * ~self.opens]
        )
        sums = sums.reshape(-1, self.size, self.size)
        sums[:, 0] = sums.sum(1)
        sums[:, :, 0] = sums.sum(2)
        return sums


def _smooth(by_key: Floats, counts: Floats) -> Floats:
    """Mix each key's value with the marginal, which weighs 1 / (1 + the key's count)."""
    return by_key + (by_key[..., :1] - by_key) / (1 + counts)
