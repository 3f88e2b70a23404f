"""Another person's typing does not join a profile unless someone vouches for it."""

import pytest

from benchmarks.shared_essays import shared
from keygait import Verifier, load_model
from tests.logins import entries, entry
from tests.stores import OWNER, STRANGER, enrolment, only_sqlite
from tests.typists import typing


@only_sqlite
@pytest.mark.parametrize("enrolled", [1, 4])
def test_auto_rejects_a_stranger_however_often_they_try(open_verifier, enrolled):
    verifier = open_verifier()
    verifier.enrol("ann", enrolment()[:enrolled])
    assert verifier.auto("ann", typing(STRANGER, 0)).decision == "no_match"
    assert verifier.auto("ann", typing(STRANGER, 0)).code == "replay"
    assert verifier.auto("ann", typing(OWNER, 10)).samples == enrolled + 1


@only_sqlite
@pytest.mark.parametrize("order", ["ooosss", "soooo", "ososo", "os"])
def test_two_peoples_typing_is_not_enrolled_as_one(open_verifier, order):
    typed = [typing(OWNER if who == "o" else STRANGER, n) for n, who in enumerate(order)]
    verifier = open_verifier()
    answer = verifier.enrol("ann", typed, idempotency_key="k")
    assert answer.withheld == tuple(place for place, who in enumerate(order) if who == "s")
    assert (answer.added, answer.duplicates, answer.code) == (order.count("o"), 0, "other_typist")
    assert verifier.enrol("ann", typed, idempotency_key="k") == answer
    assert verifier.verify("ann", typing(STRANGER, 10)).decision == "no_match"


@only_sqlite
def test_a_second_keyboard_is_enrolled_if_it_is_vouched_for(open_verifier):
    verifier = open_verifier(load_model())
    verifier.enrol("ann", enrolment())
    second = enrolment(STRANGER)
    for _ in range(2):
        assert verifier.enrol("ann", second).withheld == (0, 1, 2, 3, 4)
    assert verifier.enrol("ann", second, vouched=True).samples == 10
    assert verifier.verify("ann", typing(STRANGER, 10))
    assert verifier.verify("ann", typing(OWNER, 10))


def test_to_enrol_a_rejected_sample_after_a_second_factor_vouches_for_it():
    with Verifier("sqlite://") as verifier:
        verifier.enrol("ann", entries())
        odd = entry(STRANGER, 0)
        assert verifier.enrol("ann", odd).code == "other_typist"
        assert verifier.verify("ann", odd).decision == "no_match"
        answer = verifier.enrol("ann", odd)
    assert (answer.added, answer.code) == (1, None)


def test_an_essay_matches_only_if_no_part_of_it_is_another_persons():
    model, own = load_model(), typing(OWNER, 10, 1500)
    mixed = shared(own, typing(STRANGER, 0, 250), 1 / 6, 1)
    template = model.enrol(enrolment())
    assert model.score(template, mixed) > model.threshold(template)
    with Verifier("sqlite://", model) as verifier:
        verifier.enrol("ann", enrolment())
        result = verifier.verify("ann", mixed)
        assert (result.decision, result.hints) == ("no_match", ("several_typists",))
        assert result.score < result.threshold
        honest = typing(OWNER, 11, 1500)
        result = verifier.verify("ann", honest)
        assert result
        assert result.score == pytest.approx(model.score(template, honest))
