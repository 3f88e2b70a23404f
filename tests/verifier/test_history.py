import json
import time
from dataclasses import asdict
from datetime import datetime

import pytest

from keygait import KeygaitError, Sample
from keygait.verifier import ThrottledError, UnknownDecisionError, UnknownPersonError
from keygait.verifier.people.people import People
from tests.stores import OWNER, STRANGER, contents, enrolment, only_sqlite
from tests.toy_models import toy_model
from tests.typists import typing

DAY = 86_400


@pytest.fixture
def recording(verifier, open_verifier):
    return open_verifier(history_days=30, throttle=True)


def test_each_decision_is_kept_with_its_cause_and_nothing_else_is(recording, verifier, url):
    probes = [typing(OWNER, 10), typing(STRANGER, 0), typing(OWNER, 10), typing(OWNER, 11, 5)]
    results = [recording.verify("ann", probe, idempotency_key=str(id(probe))) for probe in probes]
    assert recording.verify("ann", probes[0], idempotency_key=str(id(probes[0]))) == results[0]
    assert recording.verify("bob", probes[0]).id is verifier.verify("ann", probes[0]).id is None
    with People(url) as roster:
        history = roster.history("ann")
        assert roster.export("ann")["history"] == [asdict(each) for each in history]
    assert [each.code for each in history] == ["too_short", "replay", None, None]
    for kept, result in zip(reversed(history), results, strict=True):
        shared = asdict(kept).keys() & asdict(result).keys()
        assert shared > {"id", "decision", "score", "threshold", "reason"}
        assert all(getattr(kept, name) == getattr(result, name) for name in shared)
        assert (kept.model, kept.call, kept.device) == (toy_model().id, "verify", "physical")
        assert datetime.fromisoformat(kept.time).timestamp() == pytest.approx(time.time(), abs=600)
    assert recording.history("ann", 2, before=history[0].id) == history[1:3]
    assert "match" not in str(contents(url)["decisions"])
    recording.forget("ann")
    assert contents(url)["decisions"] == []
    with pytest.raises(UnknownPersonError):
        recording.history("ann")


def test_decisions_expire_and_are_swept_away(recording, open_verifier, url, wait):
    old = recording.verify("ann", typing(OWNER, 10))
    wait(29 * DAY)
    new = recording.verify("ann", typing(OWNER, 11))
    assert len(recording.history("ann")) == 2
    wait(2 * DAY)
    assert [each.id for each in open_verifier().history("ann")] == [new.id]
    assert recording.overview(90).decisions == 1
    with pytest.raises(UnknownDecisionError):
        recording.report("ann", old.id, "passed")
    recording.check()
    assert len(contents(url)["decisions"]) == 1


def test_an_application_reports_what_followed(recording):
    recording.enrol("bob", enrolment(STRANGER))
    result = recording.verify("ann", typing(STRANGER, 0))
    assert recording.report("ann", result.id, "abandoned").outcome == "abandoned"
    reported = recording.report("ann", result.id, "passed")
    assert [reported] == recording.history("ann") == next(recording.histories())
    assert (reported.outcome, reported.score) == ("passed", result.score)
    for name, wrong in [("bob", result.id), ("ann", result.id[::-1]), ("ann", None)]:
        with pytest.raises(UnknownDecisionError):
            recording.report(name, wrong, "passed")
    with pytest.raises(KeygaitError, match="passed, failed"):
        recording.report("ann", result.id, "fine")


@only_sqlite
def test_a_throttled_try_and_an_alarm_are_in_the_history(recording):
    for number in range(5):
        recording.verify("ann", typing(STRANGER, number))
    with pytest.raises(ThrottledError):
        recording.auto("ann", typing(OWNER, 10))
    for number in (10, 11):
        assert recording.watch("ann", "session", typing(STRANGER, number, 200)).alarm
    latest = [(each.call, each.code) for each in recording.history("ann", 3)]
    assert latest == [("watch", "alarm"), ("auto", "throttled"), ("verify", None)]


@only_sqlite
def test_shadow_mode_decides_and_records_but_never_throttles(recording, open_verifier):
    shadow = open_verifier(shadow=True, throttle=True)
    results = [shadow.verify("ann", typing(STRANGER, number)) for number in range(7)]
    assert {(each.decision, each.shadow) for each in results} == {("no_match", True)}
    assert [each.shadow for each in shadow.history("ann")] == [True] * 7
    # Enforcing later must not start with the failures of the trial.
    assert recording.verify("ann", typing(OWNER, 10))
    for number in range(10, 15):
        recording.verify("ann", typing(STRANGER, number))
    assert shadow.verify("ann", typing(OWNER, 11))


@only_sqlite
def test_a_no_match_says_what_may_explain_it(verifier):
    def at_pace_of_owner(number, times, keystrokes=60):
        typed, own = typing(STRANGER, number, keystrokes), typing(OWNER, 0)
        press = typed.press * times * own.press[-1] / len(own) / (typed.press[-1] / len(typed))
        return Sample(press, press + typed.holds, typed.codes)

    verifier.enrol("new", typing(OWNER, 0))
    cases = {
        (): ("ann", at_pace_of_owner(0, 1)),
        ("little_enrolled",): ("new", at_pace_of_owner(1, 1)),
        ("short_sample",): ("ann", at_pace_of_owner(2, 1, 25)),
        ("faster_than_usual",): ("ann", at_pace_of_owner(3, 0.6)),
        ("slower_than_usual",): ("ann", at_pace_of_owner(4, 2)),
    }
    for hints, arguments in cases.items():
        result = verifier.verify(*arguments)
        assert (result.decision, result.hints) == ("no_match", hints)
    assert verifier.verify("new", typing(OWNER, 10)).hints == ()


def test_the_overview_counts_decisions_and_scales_a_sample(verifier, open_verifier, monkeypatch):
    now = time.time() // DAY * DAY + DAY / 2
    moment = [now]
    site = open_verifier(history_days=30, clock=lambda: moment[0])
    for number in range(12):
        moment[0] = now - DAY * (number % 2)
        result = site.verify("ann", typing(STRANGER if number % 3 == 0 else OWNER, 10 + number))
    site.report("ann", result.id, "passed")
    moment[0] = now + 1
    last = site.verify("ann", typing(OWNER, 0))
    seen = site.overview(7)
    assert (seen.people, seen.decisions, seen.estimated) == (1, 13, False)
    counts = [(each.match, each.no_match, each.inconclusive) for each in seen.periods]
    assert counts == [(0, 0, 0)] * 6 + [(4, 2, 0), (4, 2, 1)]
    assert sum(count for margin, count in seen.margins.items() if margin < 0) == 4
    assert (seen.codes, seen.outcomes) == ({"replay": 1}, {"match": {"passed": 1}})
    assert json.dumps(asdict(seen))
    assert [(name, each.id) for name, each in site.recent_decisions(1)] == [("ann", last.id)]
    monkeypatch.setattr("keygait.verifier.history.overview.MOST_DECRYPTED", 5)
    drawn = site.overview(7)
    total = sum(each.match + each.no_match + each.inconclusive for each in drawn.periods)
    assert (drawn.estimated, drawn.decisions, total) == (True, 13, pytest.approx(13, abs=2))


def test_someone_erased_during_auto_is_unknown_in_shadow_mode_too(open_verifier, monkeypatch):
    verifier = open_verifier(shadow=True)
    verifier.enrol("ann", enrolment())
    verify = verifier._verify

    def erased_first(name, *arguments):
        verifier.forget(name)
        return verify(name, *arguments)

    monkeypatch.setattr(verifier, "_verify", erased_first)
    result = verifier.auto("ann", typing(OWNER, 10))
    assert (result.code, result.shadow) == ("unknown_person", True)


def test_idle_people_are_listed_and_erased(verifier, url, wait):
    for name in ("verified", "watched", "Idle"):
        verifier.enrol(name, enrolment())
    wait(50 * DAY)
    verifier.verify("verified", typing(OWNER, 10))
    wait(1)
    verifier.watch("watched", "session", typing(OWNER, 10))
    wait(20 * DAY)
    assert [each.name for each in verifier.recent_people(2)] == ["watched", "verified"]
    assert [each.name for each in verifier.recent_people(containing="iD")] == ["Idle"]
    seen = datetime.fromisoformat(verifier.person("verified").last_seen).timestamp()
    assert seen == pytest.approx(time.time() - 20 * DAY, abs=600)
    before = contents(url)
    idle = verifier.forget_idle(30, dry_run=True)
    assert [each.name for each in idle] == ["Idle", "ann"]
    for days in (0, -1, float("nan"), "30", None):
        with pytest.raises(KeygaitError):
            verifier.forget_idle(days)
    assert contents(url) == before
    assert verifier.forget_idle(30) == idle
    assert [each.name for each in verifier.people()] == ["verified", "watched"]


def test_a_shorter_history_deletes_what_is_older_and_shortens_the_rest(
    verifier, open_verifier, url, wait
):
    longer, kept = open_verifier(history_days=90), []
    for number, days in ((10, 40), (11, 3), (12, 1)):
        kept.append(longer.verify("ann", typing(OWNER, number)).id)
        wait(days * 86_400)
    # Neither no setting nor shadow mode's default is a wish to delete.
    open_verifier(), open_verifier(shadow=True), open_verifier(history_days=365)
    assert len(contents(url)["decisions"]) == 3
    open_verifier(history_days=5)
    assert len(contents(url)["decisions"]) == 2
    wait(2 * 86_400)
    assert [each["id"] for each in verifier.export("ann")["history"]] == kept[2:]
