import numpy as np
import pytest

from keygait.calibration.logistic import fit_logistic
from keygait.scoring.normalisation import Crowd, crowd_norm, fit_crowd, s_norm, t_norm, z_norm

SCORES = np.array([[5.0, 8.0]])
TEMPLATE_COHORT = np.array([[-9.0, 1.0, 3.0]])
PROBE_COHORT = np.array([[0.0, 2.0], [2.0, 6.0], [-9.0, -9.0]])


def test_adaptive_norms_use_the_highest_cohort_scores():
    assert z_norm(SCORES, TEMPLATE_COHORT, 2).tolist() == [[3, 6]]
    assert t_norm(SCORES, PROBE_COHORT, 2).tolist() == [[4, 2]]
    assert s_norm(SCORES, TEMPLATE_COHORT, PROBE_COHORT, 2).tolist() == [[3.5, 4]]


@pytest.mark.parametrize(("familiar", "expected"), [(0.0, [[5, 7]]), (6.0, [[3, 5]])])
def test_crowd_norm_penalises_a_crowded_probe_and_a_strange_template(familiar, expected):
    crowd = Crowd(top=2, crowded=3.0, familiar=familiar)
    assert crowd_norm(SCORES, TEMPLATE_COHORT, PROBE_COHORT, crowd).tolist() == expected


def test_the_penalties_reach_a_third_of_probes_and_half_of_templates():
    crowd = fit_crowd(np.arange(13.0)[:, None], np.arange(13.0)[None], top=5)
    assert (crowd.crowded, crowd.familiar) == pytest.approx((8, 6))


def test_calibration_finds_the_true_likelihood_ratio_whatever_the_class_sizes():
    random = np.random.default_rng(0)
    (slope,), offset = fit_logistic(random.normal(2, 1, 10_000), random.normal(0, 1, 100_000))
    assert (slope, offset) == pytest.approx((2, -2), abs=0.06)
