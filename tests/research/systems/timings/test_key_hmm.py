from itertools import product

import numpy as np
import pytest
from scipy.stats import lognorm

from keygait import Sample
from keygait.research.systems.timings.key_hmm import log_likelihoods, posteriors, train_hmm
from tests.typists import typing

AWKWARD = [
    Sample(press_ms=[0]),
    Sample(press_ms=[0, 0, 0], release_ms=[0, None, 0]),
    Sample(press_ms=[0, 150, 9e6], release_ms=[90, None, 9e6 + 80], keys=[69, 250, 32]),
]


def plain_likelihood(hmm, sample):
    """Sums over every path of states."""
    keys, gaps = hmm.places[sample.codes], np.diff(sample.press)
    times = np.maximum([[np.median(gaps) if len(gaps) else np.nan, *gaps], sample.holds], 1)
    total = 0.0
    for path in product(range(2), repeat=len(sample)):
        chance = hmm.starts[path[0], keys[0]]
        for t, state in enumerate(path):
            if t:
                chance *= hmm.transitions[path[t - 1], state, keys[t - 1], keys[t]]
            for feature in np.flatnonzero(~np.isnan(times[:, t])):
                mean, spread = (p[feature, state, keys[t]] for p in (hmm.means, hmm.spreads))
                chance *= max(lognorm.pdf(times[feature, t], spread, scale=np.exp(mean)), 1e-5)
        total += chance
    return np.log(total)


def test_likelihoods_match_a_sum_over_every_path():
    hmms = [train_hmm([typing(p, n, 15 + 20 * p) for n in range(2)], 5) for p in range(2)]
    samples = [typing(0, 7, 2), typing(1, 7, 5), *AWKWARD]
    expected = [[plain_likelihood(hmm, sample) for sample in samples] for hmm in hmms]
    np.testing.assert_allclose(log_likelihoods(hmms, samples), expected, atol=1e-9)


@pytest.mark.parametrize("length", [1, 2, 5, 8])
def test_posteriors_match_a_sum_over_every_path(length):
    steps = np.random.default_rng(length).random((2, 2, length))
    # A sample's start does not depend on the state before it.
    steps[1, :, 0] = steps[0, :, 0]
    expected, places = np.zeros_like(steps), np.arange(length)
    for path in product(range(2), repeat=length + 1):
        cells = path[:-1], path[1:], places
        expected[cells] += steps[cells].prod() / 2
    total = expected[:, :, 0].sum()
    likelihood, pairs = posteriors(steps)
    assert likelihood == pytest.approx(np.log(total))
    np.testing.assert_allclose(pairs, expected / total)


def test_training_finds_two_known_states():
    rng = np.random.default_rng(0)
    slow = np.cumsum(rng.random(2000) < 0.1) % 2
    press = np.cumsum(rng.lognormal(np.log(100 + 300 * slow), 0.2))
    hmm = train_hmm([Sample(press_ms=press, release_ms=press + rng.lognormal(4, 0.2, 2000))], 100)
    np.testing.assert_allclose(np.exp(hmm.means[0, :, 0]), [100, 400], rtol=0.03)
    np.testing.assert_allclose(hmm.transitions[:, :, 0, 0], [[0.9, 0.1], [0.1, 0.9]], atol=0.03)


@pytest.mark.parametrize("sample", [*AWKWARD, typing(0, 0, 40)])
def test_any_sample_trains_to_probabilities(sample):
    hmm = train_hmm([sample], 20)
    np.testing.assert_allclose(hmm.starts.sum(0), 1)
    np.testing.assert_allclose(hmm.transitions.sum(1), 1)
    assert hmm.transitions.min() >= 0
    assert np.isfinite(log_likelihoods([hmm], AWKWARD)).all()
