import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from keygait.verifier import Enrolment, ThrottledError
from tests.stores import OWNER, STRANGER, contents
from tests.typists import typing

THREADS = 8


def at_once(call):
    start = threading.Barrier(THREADS)

    def run(number):
        start.wait()
        return call(number)

    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(run, range(THREADS)))


@pytest.fixture
def replicas(verifier, open_verifier):
    """One for each thread. Only the database orders them, as it would separate processes."""
    return [open_verifier(throttle=True) for _ in range(THREADS)]


def test_many_may_make_the_store_and_one_person_at_once(open_verifier):
    answers = at_once(lambda n: open_verifier().enrol("ann", typing(OWNER, n)))
    assert sorted(answer.samples for answer in answers) == list(range(1, THREADS + 1))
    assert open_verifier().person("ann").samples["physical"] == THREADS


def test_of_concurrent_copies_one_matches(replicas):
    results = at_once(lambda n: replicas[n].verify("ann", typing(OWNER, 10)))
    assert sorted(result.code or result.decision for result in results) == [
        "match",
        *["replay"] * (THREADS - 1),
    ]


def test_concurrent_retries_get_one_answer(replicas):
    (result,) = set(
        at_once(lambda n: replicas[n].verify("ann", typing(OWNER, 10), idempotency_key="k"))
    )
    assert result.decision == "match"


def test_concurrent_guesses_get_no_extra_tries(replicas):
    def guess(n):
        try:
            return replicas[n].verify("ann", typing(STRANGER, n)).decision
        except ThrottledError as error:
            return error.code

    assert sorted(at_once(guess)) == ["no_match"] * 5 + ["throttled"] * (THREADS - 5)


def test_concurrent_autos_enrol_five(replicas):
    answers = at_once(lambda n: replicas[n].auto("bob", typing(OWNER, n)))
    assert sum(isinstance(answer, Enrolment) for answer in answers) == 5


def test_concurrent_pieces_all_count(verifier):
    results = at_once(lambda n: verifier.watch("ann", "session", typing(OWNER, 10 + n, 20)))
    assert max(result.keystrokes for result in results) == 20 * THREADS


def test_erasure_amid_verifications_leaves_nothing(replicas, url):
    at_once(
        lambda n: (
            replicas[n].verify("ann", typing(OWNER, 10 + n)) if n else replicas[n].forget("ann")
        )
    )
    kept = {name for name, rows in contents(url).items() if rows}
    assert kept == {"secret", "bundles", "erasures"}
