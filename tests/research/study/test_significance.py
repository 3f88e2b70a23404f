import numpy as np
import pytest
from scipy import stats

from benchmarks.false_differences import share_called_different
from keygait.metrics import Interval
from keygait.research.protocols.trials import make_trials
from keygait.research.study.significance import (
    Errors,
    Estimate,
    change_interval,
    holm,
    never_certain,
    people_needed,
)


def test_pseudo_values_are_those_of_leaving_each_person_out_in_both_roles():
    people = 7
    trials = make_trials({str(person): range(8) for person in range(people)}, enrol=5, probes=3)
    scores = np.random.default_rng(0).normal(size=trials.genuine.shape)

    def hter(kept):
        mask = kept[:, None] & kept[trials.owners]
        far = np.mean(scores[trials.impostor & mask] >= 0.3)
        return (far + np.mean(scores[trials.genuine & mask] < 0.3)) / 2

    whole = hter(np.ones(people, bool))
    plain = [people * whole - (people - 1) * hter(np.arange(people) != p) for p in range(people)]
    np.testing.assert_allclose(Errors.at(0.3, *trials.split(scores), trials.impostors).hter, plain)


def test_with_one_seed_it_is_the_paired_t_test():
    one, other = np.random.default_rng(0).random((2, 12))
    change, expected = Estimate.of(one, less=other), stats.ttest_rel(one, other)
    assert change.p_value == pytest.approx(expected.pvalue)
    assert change.interval(-1)[1:] == pytest.approx(expected.confidence_interval())


def test_seeds_that_disagree_make_a_lead_doubtful():
    people = np.random.default_rng(0).normal(0.2, 0.01, (3, 200))
    rival = np.full(200, 0.22)
    assert Estimate.of(people, less=rival).p_value < 1e-6
    assert Estimate.of(people + np.array([[-0.04], [0], [0.04]]), less=rival).p_value > 0.05


def test_unanimous_people_are_only_as_sure_as_their_number():
    assert Estimate.of(np.zeros(5), less=np.ones(5)).p_value == 1 / 16
    assert Estimate.of(np.ones(50), less=np.ones(50)).p_value == 1
    assert [people_needed(pairs) for pairs in (1, 3, 231)] == [6, 7, 14]


@pytest.mark.parametrize("errors", [0, 1, 5, 10])
def test_people_who_agree_by_chance_leave_the_exact_binomial_interval(errors):
    widened = never_certain(Interval(*[errors / 10] * 3), 10)
    assert widened[1:] == pytest.approx(stats.binomtest(errors, 10).proportion_ci())
    assert never_certain(Interval(0.5, 0.1, 0.9), 1000) == (0.5, 0.1, 0.9)


def test_a_difference_that_two_people_agree_on_may_be_none():
    assert change_interval(Estimate.of(np.zeros(2), less=np.full(2, 0.4)), 20) == (-0.4, -0.55, 0)


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    assert holm([]) == []


@pytest.mark.parametrize(("people", "low", "high"), [(2, 0, 0), (4, 0, 0), (12, 0.02, 0.08)])
def test_random_scorers_are_called_different_five_times_in_a_hundred(people, low, high):
    assert low <= share_called_different(people, 300 if high else 50, [0, 0], 0) <= high
