from statistics import NormalDist

import numpy as np
import pytest

from keygait.calibration.fitting import RATES
from keygait.site.levels import impostor_levels


def test_rates_that_few_pairs_cannot_measure_are_carried_over_at_the_sites_own_spread():
    random, site = np.random.default_rng(0), NormalDist(5, 3)
    shape = np.array([-NormalDist().inv_cdf(rate) for rate in RATES])
    levels = [impostor_levels(random.normal(5, 3, 1900), 20, RATES, shape) for _ in range(50)]
    real = np.mean([[1 - site.cdf(level) for level in each] for each in levels], 0)
    assert real == pytest.approx(RATES, rel=0.3)
