import pytest

from keygait.verifier import LockedError, ThrottledError
from tests.stores import OWNER, STRANGER, enrolment, only_sqlite
from tests.typists import typing


@pytest.fixture
def guarded(verifier, open_verifier):
    return open_verifier(throttle=True)


def fail(verifier, numbers):
    for number in numbers:
        assert verifier.verify("ann", typing(STRANGER, number)).decision == "no_match"


def test_after_five_failures_each_try_waits_thirty_seconds(guarded, open_verifier, wait):
    fail(guarded, range(5))
    wait(20)
    for call in (guarded.verify, guarded.auto, open_verifier(throttle=True).verify):
        with pytest.raises(ThrottledError) as refusal:
            call("ann", typing(OWNER, 10))
        assert 0 < refusal.value.retry_after <= 10
    wait(10)
    fail(guarded, [5])
    with pytest.raises(ThrottledError):
        guarded.verify("ann", typing(OWNER, 10))
    wait(30)
    assert guarded.verify("ann", typing(OWNER, 10))
    assert guarded.person("ann").failures == 0


def test_fifty_failures_lock_the_person_until_an_operator_lifts_it(guarded, wait):
    guarded.enrol("bob", enrolment())
    for number in range(50):
        fail(guarded, [number])
        wait(30)
    wait(10**7)
    with pytest.raises(LockedError, match="unlock"):
        guarded.verify("ann", typing(OWNER, 10))
    assert guarded.verify("bob", typing(OWNER, 10))
    assert guarded.unlock("ann").failures == 0
    assert guarded.verify("ann", typing(OWNER, 10))


@only_sqlite
def test_inconclusive_results_neither_count_nor_clear_the_count(guarded):
    fail(guarded, range(2))
    for sample in (typing(OWNER, 0), typing(OWNER, 10, 5), typing(OWNER, 11, device="touch")):
        assert guarded.verify("ann", sample).decision == "inconclusive"
    assert guarded.person("ann").failures == 2


@only_sqlite
def test_throttling_is_on_unless_it_is_turned_off(verifier, open_verifier):
    fail(open_verifier(throttle=False), range(7))
    assert verifier.person("ann").failures == 0
    fail(verifier, range(10, 15))
    with pytest.raises(ThrottledError):
        verifier.verify("ann", typing(STRANGER, 15), idempotency_key="k")
    verifier.unlock("ann")
    assert verifier.verify("ann", typing(STRANGER, 15), idempotency_key="k").decision == "no_match"


@only_sqlite
def test_auto_enrols_nobody_while_the_person_is_throttled(open_verifier, wait):
    guarded = open_verifier(throttle=True)
    guarded.enrol("ann", enrolment()[:3])
    fail(guarded, range(5))
    with pytest.raises(ThrottledError):
        guarded.auto("ann", typing(STRANGER, 5))
    wait(31)
    touch = typing(STRANGER, 6, device="touch")
    assert guarded.auto("ann", touch, new_device=True).code == "not_enrolled"
    assert guarded.auto("ann", typing(STRANGER, 7)).decision == "no_match"
    wait(31)
    assert guarded.auto("ann", typing(OWNER, 10)).decision == "match"
    assert guarded.auto("ann", typing(OWNER, 11)).samples == 4
