import pytest

from keygait.verifier.errors import IdempotencyConflictError
from tests.stores import OWNER, STRANGER, contents, enrolment, only_sqlite
from tests.typists import typing

PROBE = typing(OWNER, 10)


@pytest.mark.parametrize("call", ["enrol", "verify", "auto", "watch"])
def test_a_retry_gets_the_first_answer_and_changes_nothing(verifier, open_verifier, url, call):
    arguments = ("ann", "session", PROBE) if call == "watch" else ("ann", PROBE)
    first = getattr(verifier, call)(*arguments, idempotency_key="k")
    before = contents(url)
    retry = getattr(open_verifier(), call)
    assert retry(*arguments, idempotency_key="k") == first
    assert contents(url) == before
    assert retry(*arguments, idempotency_key="another") != first


@only_sqlite
def test_a_key_serves_one_request_of_one_person(verifier):
    verifier.enrol("bob", enrolment(STRANGER))
    assert verifier.verify("ann", PROBE, idempotency_key="k")
    assert verifier.verify("bob", PROBE, idempotency_key="k").decision == "no_match"
    for arguments in ((typing(STRANGER, 0),), (PROBE, 0.001)):
        with pytest.raises(IdempotencyConflictError):
            verifier.verify("ann", *arguments, idempotency_key="k")
    with pytest.raises(IdempotencyConflictError):
        verifier.enrol("ann", PROBE, idempotency_key="k")


@only_sqlite
def test_a_retried_failure_counts_once(verifier, open_verifier):
    guarded = open_verifier(throttle=True)
    for _ in range(7):
        assert not guarded.verify("ann", typing(STRANGER, 0), idempotency_key="k")
    assert guarded.person("ann").failures == 1


def test_an_answer_is_kept_for_an_hour(verifier, wait):
    assert verifier.verify("ann", PROBE, idempotency_key="k")
    wait(3500)
    assert verifier.verify("ann", PROBE, idempotency_key="k")
    wait(101)
    assert verifier.verify("ann", PROBE, idempotency_key="k").code == "replay"


def test_a_retried_enrolment_does_not_undo_an_erasure(verifier, url, wait):
    first = verifier.enrol("ann", PROBE, idempotency_key="enrol")
    assert verifier.auto("ann", typing(OWNER, 11), idempotency_key="auto")
    verifier.forget("ann", sample=PROBE)
    assert verifier.enrol("ann", PROBE, idempotency_key="enrol") == first
    assert verifier.forget("ann").deleted == 5
    assert verifier.enrol("ann", PROBE, idempotency_key="enrol") == first
    assert verifier.auto("ann", typing(OWNER, 11), idempotency_key="auto").code == "unknown_person"
    assert verifier.people() == []
    wait(3601)
    verifier.check()
    kept = {name for name, rows in contents(url).items() if rows}
    assert kept == {"secret", "bundles", "erasures"}
    assert verifier.enrol("ann", PROBE, idempotency_key="enrol").samples == 1
