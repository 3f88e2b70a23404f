import pytest

from keygait import Model
from keygait.calibration.watch import WatchState
from keygait.verifier import UnknownPersonError
from tests.stores import OWNER, STRANGER, contents, enrolment, only_sqlite
from tests.toy_models import toy_model
from tests.typists import typing


def pieces(person, count, size=25, first=10):
    return [typing(person, first + number, size) for number in range(count)]


def send(verifier, typed, watch_id="session"):
    return [verifier.watch("ann", watch_id, piece) for piece in typed]


def test_a_new_typist_raises_an_alarm_that_stays_up_until_the_watch_ends(verifier):
    quiet = send(verifier, pieces(OWNER, 8))
    assert not any(result.alarm for result in quiet)
    assert quiet[-1].keystrokes == 200
    caught = send(verifier, pieces(STRANGER, 4))[-1]
    assert caught.alarm
    assert caught.evidence >= caught.limit
    assert not send(verifier, pieces(OWNER, 1, first=30), "another session")[0].alarm
    assert all(result.alarm for result in send(verifier, pieces(OWNER, 20, first=40)))
    assert verifier.end_watch("ann", "session")
    assert not verifier.end_watch("ann", "session")
    assert not send(verifier, pieces(OWNER, 1, first=70))[0].alarm


def test_replicas_share_a_watch_and_sum_the_models_evidence(verifier, open_verifier):
    model, replicas, state = toy_model(), (verifier, open_verifier()), WatchState()
    template = model.enrol(enrolment())
    for number, piece in enumerate(pieces(STRANGER, 5, size=10)):
        state = model.watch(template, state, model.embed([piece])[0])
        result = replicas[number % 2].watch("ann", "session", piece)
        assert (result.evidence, result.keystrokes) == pytest.approx(
            (state.evidence, 10 * number + 10)
        )
    assert state.evidence > 0


@only_sqlite
def test_one_long_piece_weighs_as_its_steps_do(verifier):
    typed = typing(STRANGER, 10, 200)
    (whole,) = send(verifier, [typed])
    steps = send(verifier, [typed[start : start + 20] for start in range(0, 200, 20)], "in steps")
    assert (whole.alarm, whole.keystrokes) == (True, 200)
    assert whole.evidence == pytest.approx(steps[-1].evidence)
    assert send(verifier, [typing(OWNER, 11, 119)])[0].keystrokes == 319


@only_sqlite
def test_fewer_false_alarms_need_more_evidence(verifier):
    lax, strict = (verifier.watch("ann", "s", typing(OWNER, 9), rate).limit for rate in (10, 0.5))
    assert lax < strict


@only_sqlite
def test_a_piece_that_cannot_count_says_why_and_changes_nothing(verifier):
    (first,) = send(verifier, pieces(STRANGER, 1))
    uncounted = {
        "too_short": typing(OWNER, 20, 9),
        "not_enrolled": typing(OWNER, 21, device="touch"),
        "replay": typing(STRANGER, 10, 25),
    }
    for code, piece in [*uncounted.items(), ("replay", typing(OWNER, 0)[10:40])]:
        (result,) = send(verifier, [piece])
        assert (result.code, result.evidence, result.keystrokes) == (code, first.evidence, 25)
    with pytest.raises(UnknownPersonError):
        verifier.watch("bob", "session", typing(OWNER, 22))


def test_an_idle_watch_expires_and_is_swept_away(verifier, open_verifier, url, wait):
    brief, notes = open_verifier(watch_idle_seconds=60), len(contents(url)["notes"])
    for number, expected in enumerate([25, 50, 75]):
        assert send(brief, pieces(OWNER, 1, first=10 + number))[0].keystrokes == expected
        wait(45)
    wait(20)
    assert send(brief, pieces(OWNER, 1, first=20))[0].keystrokes == 25
    wait(61)
    brief.verify("ann", typing(OWNER, 30))
    assert len(contents(url)["notes"]) == notes


@only_sqlite
def test_nobody_waits_while_a_piece_is_weighed(verifier, open_verifier, monkeypatch):
    other, evidence, answers = open_verifier(), Model.evidence, []
    monkeypatch.setattr("keygait.storage.sqlite.WAIT_SECONDS", 0.01)

    def verify_meanwhile(model, templates, steps):
        if len(steps) > 1:
            answers.append(other.verify("ann", typing(OWNER, 11)).decision)
        return evidence(model, templates, steps)

    monkeypatch.setattr(Model, "evidence", verify_meanwhile)
    assert send(verifier, [typing(OWNER, 10, 200)])[0].keystrokes == 200
    assert answers == ["match"]
