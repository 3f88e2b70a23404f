import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from keygait.research.systems.frames import Frames
from keygait.research.systems.gmm.mixture import Mixture, log_likelihoods


def random_mixture(rng, groups):
    weights = rng.dirichlet(np.ones(3), groups)[..., None]
    return Mixture(weights, rng.normal(size=(groups, 3, 2)), rng.uniform(0.5, 2, (groups, 3, 2)))


def random_frames(rng, count, groups=1):
    return Frames(rng.normal(size=(count, 2)).astype(np.float32), rng.integers(groups, size=count))


def weighted_logs(mixture, value, group):
    densities = norm.logpdf(value, mixture.means[group], np.sqrt(mixture.variances[group]))
    return np.log(mixture.weights[group, :, 0]) + densities.sum(axis=1)


@pytest.mark.parametrize("groups", [1, 3])
def test_likelihoods_match_a_plain_loop(groups):
    rng = np.random.default_rng(0)
    mixtures = [random_mixture(rng, groups) for _ in range(3)]
    accesses = [random_frames(rng, count, groups) for count in (1, 20)]
    expected = [
        [
            np.mean([logsumexp(weighted_logs(mixture, *frame)) for frame in zip(*a, strict=True)])
            for a in accesses
        ]
        for mixture in mixtures
    ]
    np.testing.assert_allclose(log_likelihoods(mixtures, accesses), expected, rtol=1e-5)


@pytest.mark.parametrize("relevance", [None, 16])
def test_adaptation_follows_the_formula_and_moves_only_means(relevance):
    rng = np.random.default_rng(1)
    world, frames = random_mixture(rng, 1), random_frames(rng, 30)
    means = world.means
    for _ in range(3):
        present = Mixture(world.weights, means, world.variances)
        posteriors = np.array([softmax(weighted_logs(present, x, 0)) for x in frames.values])
        counts = posteriors.sum(axis=0)[:, None]
        kept = 0.3 if relevance is None else relevance / (counts + relevance)
        means = kept * world.means + (1 - kept) * (posteriors.T @ frames.values) / counts
    adapted = world.adapt(frames, 3, 0.3, relevance)
    np.testing.assert_allclose(adapted.means, means, atol=1e-5)
    assert adapted.weights is world.weights
    assert adapted.variances is world.variances


def test_a_group_without_frames_keeps_its_means():
    rng = np.random.default_rng(2)
    world = random_mixture(rng, 2)
    adapted = world.adapt(random_frames(rng, 10, groups=1), 5, 0.5, None)
    np.testing.assert_array_equal(adapted.means[1], world.means[1])


def test_training_agrees_with_scikit_learn_until_the_floor_binds():
    rng = np.random.default_rng(3)
    values = np.vstack([rng.normal(-1, 0.3, (300, 2)), rng.normal(1, 0.5, (700, 2))])
    frames = Frames(values.astype(np.float32), np.zeros(1000, np.intp))
    theirs = GaussianMixture(2, covariance_type="diag", tol=1e-6, random_state=0).fit(values)
    ours = Mixture.train(frames, 1, 2, rounds=60, floor=1e-6, seed=0)
    assert log_likelihoods([ours], [frames])[0, 0] == pytest.approx(theirs.score(values), abs=1e-3)
    assert Mixture.train(frames, 1, 2, rounds=60, floor=0.6, seed=0).variances.min() == 0.6
