import numpy as np

from keygait.research.systems.gmm.subspace import Subspace


def test_factors_are_the_posterior_mean():
    rng = np.random.default_rng(0)
    loadings, sums = rng.normal(size=(4, 3, 2)), rng.normal(size=(4, 3))
    counts = rng.uniform(0, 9, 4)
    precision = np.eye(2) + sum(n * t.T @ t for n, t in zip(counts, loadings, strict=True))
    evidence = sum(t.T @ f for f, t in zip(sums, loadings, strict=True))
    factors = Subspace(loadings).factors(counts[None], sums[None])
    np.testing.assert_allclose(factors[0], np.linalg.inv(precision) @ evidence)


def test_training_recovers_the_covariance_of_the_means():
    rng = np.random.default_rng(1)
    loadings, counts = rng.normal(size=(4, 3, 2)), rng.uniform(1, 9, (3000, 4, 1))
    offsets = np.einsum("gfr,nr->ngf", loadings, rng.normal(size=(3000, 2)))
    sums = counts * offsets + np.sqrt(counts) * rng.normal(size=offsets.shape)
    learned = Subspace.train(counts[..., 0], sums, rank=2, rounds=8, seed=0).loadings
    found, true = (matrix.reshape(12, 2) for matrix in (learned, loadings))
    np.testing.assert_allclose(found @ found.T, true @ true.T, atol=0.25)
