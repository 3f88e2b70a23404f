import numpy as np
import pytest

from keygait.site.measurement import Rate, Tally
from tests.toy_models import toy_model
from tests.typists import typing


def test_a_rate_counts_people_not_trials_in_its_interval():
    people = np.repeat(np.arange(10), 100)
    alike = Rate.of(people < 5, people)
    assert (alike.value, alike.trials) == (0.5, 1000)
    assert alike.low < 0.3 < 0.7 < alike.high
    never = Rate.of(np.zeros(380), *np.nonzero(1 - np.eye(20)))
    assert (never.value, never.low, never.high) == (0, 0, pytest.approx(3 / 380))
    assert Rate.of([], []) is None


def test_a_tally_agrees_with_scoring_each_trial():
    model = toy_model()
    people = [[typing(person, n) for n in range(6)] for person in range(12)]
    tally = Tally.of(model.scorer(), list(map(model.embed, people)), [0.1])

    def passes(enrolment, probes):
        template = model.enrol(enrolment)
        return model.score_matrix([template], probes)[0] >= model.threshold(template, 0.1)

    impostors = [passes(own, other[1:]) for own in people for other in people if other is not own]
    owners = [passes(own[:5], own[5:]) for own in people]
    assert 0 < tally.at(0).fmr.value == pytest.approx(np.mean(impostors))
    assert tally.at(0).owners.value == pytest.approx(np.mean(owners))
    assert tally.pairs == 66
