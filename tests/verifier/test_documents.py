import time

import pytest

from keygait import load_model
from tests.stores import OWNER, STRANGER, contents, only_sqlite
from tests.typists import typing

KNOWN, ESSAY = typing(OWNER, 0, 1200), typing(OWNER, 1, 1200)


@pytest.fixture
def school(open_verifier):
    opened = open_verifier(load_model(), throttle=True, history_days=1)
    opened.enrol("ann", KNOWN)
    return opened


def test_a_review_is_repeatable_unthrottled_and_stores_only_the_visit(school, url, wait):
    assert school.verify("ann", ESSAY)
    for number in range(5):
        assert school.verify("ann", typing(STRANGER, number)).decision == "no_match"
    before = contents(url)
    wait(3600)
    assert [school.review("ann", ESSAY).decision for _ in range(2)] == ["match"] * 2
    assert school.review("ann", typing(STRANGER, 9, 1200)).decision == "no_match"
    assert school.review("bob", ESSAY).code == "unknown_person"
    assert school.review("ann", KNOWN[:5]).decision == "inconclusive"
    assert school.forget_idle(0.02) == []
    before["people"] = [{**before["people"][0], "seen_at": pytest.approx(time.time(), abs=600)}]
    assert contents(url) == before


@only_sqlite
def test_enrolled_typing_is_named_as_a_copy(school):
    assert school.verify("ann", ESSAY)
    school.enrol("ann", ESSAY)
    for document in (KNOWN, KNOWN[100:900], ESSAY):
        report = school.review("ann", document)
        assert (report.decision, bool(report.copies)) == ("inconclusive", True)
