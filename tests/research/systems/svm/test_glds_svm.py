import numpy as np
import pytest
from sklearn.preprocessing import PolynomialFeatures

from keygait.research.systems.svm.glds_svm import Expansion
from tests.populations import speakers


@pytest.mark.parametrize("degree", [1, 2, 3, 4])
def test_the_dot_product_is_the_sequence_kernel(degree):
    background, accesses = speakers(100, 3), speakers(0, 1)["p0"][:3]
    expansion = Expansion(background, degree)

    def monomials(access):
        return PolynomialFeatures(degree).fit_transform(expansion.front_end(access).values)

    everyone = np.vstack([monomials(access) for own in background.values() for access in own])
    means = np.array([monomials(access).mean(axis=0) for access in accesses])
    vectors = expansion(accesses)
    kernel = means / np.mean(everyone**2, axis=0) @ means.T
    np.testing.assert_allclose(vectors @ vectors.T, kernel, rtol=1e-4)
