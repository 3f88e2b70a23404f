import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keygait import Sample, Verifier
from keygait.research.corpora.table import read_sessions
from keygait.verifier.decide.replay import Fingerprints
from keygait.verifier.store import fingerprints
from tests.stores import OWNER, STRANGER, contents, enrolment, only_sqlite
from tests.toy_models import toy_model
from tests.typists import typing


def retimed(sample, change):
    return Sample(change(sample.press), change(sample.release), sample.codes)


def precise(number):
    """Typing on Chrome's clock, which has tenths of a millisecond."""
    return retimed(typing(OWNER, number), lambda times: (times * 1.0137).round(1))


def reordered(sample):
    return Sample(sample.press[::-1], sample.release[::-1], sample.codes[::-1])


def joined(first, second):
    press = np.concatenate([first.press, second.press + first.press[-1] + 150])
    return Sample(press, keys=np.concatenate([first.codes, second.codes]))


COPIES = {
    "same": lambda sample: sample,
    "shifted": lambda sample: retimed(sample, lambda times: times + 1.7e12 + 0.37),
    "reordered": reordered,
    "rounded": lambda sample: retimed(sample, lambda times: (times + 0.3).round()),
    "rounded to 5 ms": lambda sample: retimed(sample, lambda times: (times / 5).round() * 5),
    "jittered": lambda sample: retimed(sample, lambda times: times + 2 * np.sin(times)),
    "presses only": lambda sample: Sample(sample.press),
    "cut": lambda sample: sample[7:50],
    "padded": lambda sample: joined(typing(STRANGER, 0, 20), sample),
}


@only_sqlite
@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_a_copy_of_an_enrolled_or_verified_sample_never_matches(verifier, copy):
    verifier.enrol("ann", precise(10))
    assert verifier.verify("ann", precise(11))
    for number in (10, 11):
        result = verifier.verify("ann", copy(precise(number)))
        assert (result.decision, result.code, result.threshold) == ("inconclusive", "replay", None)


def test_replay_is_judged_for_each_person_and_outlives_the_process(verifier, open_verifier):
    probe = typing(OWNER, 10)
    verifier.enrol("twin", enrolment())
    assert verifier.verify("ann", probe)
    later = open_verifier()
    assert later.verify("ann", probe).code == "replay"
    assert later.verify("twin", probe)
    assert later.identify(probe)[0].decision == "match"


def test_a_long_sample_is_recognised(verifier):
    essay = typing(OWNER, 10, 6000)
    assert verifier.verify("ann", essay)
    assert verifier.verify("ann", essay[3000:3060]).code == "replay"
    assert verifier.verify("ann", essay[20:-20]).code == "replay"


@only_sqlite
def test_a_sample_that_failed_is_a_replay_but_may_still_be_enrolled(verifier):
    other_day = typing(STRANGER, 0)
    assert verifier.verify("ann", other_day).decision == "no_match"
    assert verifier.verify("ann", other_day).code == "replay"
    assert verifier.enrol("ann", other_day).added == 1


@only_sqlite
def test_exact_copies_are_recognised_after_their_echoes_are_gone(verifier, monkeypatch):
    monkeypatch.setattr("keygait.verifier.decide.replay._ECHOES_KEPT", 2)
    for number in range(10, 14):
        assert verifier.verify("ann", precise(number))
    assert verifier.verify("ann", COPIES["shifted"](precise(10))).code == "replay"


@given(
    gaps=st.lists(st.floats(0, 2000), min_size=14, max_size=60),
    origin=st.floats(-2e12, 2e12),
)
def test_no_origin_hides_a_copy(gaps, origin):
    press = np.cumsum([0, *gaps]).round(1)
    first, copy = (Fingerprints(Sample(press + start), b"key") for start in (0, origin))
    assert copy.covered_by(set(first.kept))
    assert copy.echoed(first.join_echoes(b""))
    assert first.identities[0] in copy.identities


def test_fingerprints_say_nothing_without_the_key():
    one, other = (Fingerprints(typing(OWNER, 0), key) for key in (b"one", b"other"))
    assert set(one.sought).isdisjoint(other.sought)


@pytest.mark.parametrize("clock_ms", [1, 50 / 3])
def test_real_people_retyping_one_password_are_not_taken_for_replays(data, clock_ms):
    people = read_sessions(data / "mobikey" / "all.parquet", where={"text": 0})
    entries = [entry for own in people.values() for entry in own if len(entry) >= 15][:400]
    assert len(entries) == 400
    with Verifier("sqlite://", toy_model(), throttle=False) as verifier:
        verifier.enrol("ann", Sample(typing(OWNER, 0).press))
        coarse = (Sample(entry.press // clock_ms * clock_ms) for entry in entries)
        assert {verifier.verify("ann", entry).code for entry in coarse} == {None}


def test_a_persons_replay_rows_are_limited_and_the_oldest_go_first(verifier, url, monkeypatch):
    monkeypatch.setattr(fingerprints, "KEPT_OF_EACH_LENGTH", 60)
    monkeypatch.setattr(fingerprints, "PRUNE_EVERY", 20)
    monkeypatch.setattr("keygait.verifier.decide.replay._ECHOES_KEPT", 1)
    enrolled = len(contents(url)["fingerprints"])
    for number in range(10, 25):
        verifier.verify("ann", typing(OWNER, number))
    for number in range(30, 34):
        verifier.verify("ann", typing(STRANGER, number, 300))
    assert len(contents(url)["fingerprints"]) <= enrolled + 2 * 60 + 20
    codes = [verifier.verify("ann", typing(OWNER, number)).code for number in (0, 22, 10)]
    assert codes == ["replay", "replay", None]


SHORT_COPIES = {name: COPIES[name] for name in ("same", "shifted", "rounded", "presses only")} | {
    "jittered": lambda sample: retimed(sample, lambda times: times + np.sin(times)),
    "other holds": lambda sample: Sample(sample.press, sample.release + 25),
}


@pytest.mark.parametrize("copy", SHORT_COPIES.values(), ids=SHORT_COPIES)
def test_a_copy_of_eight_keystrokes_is_recognised(copy):
    for number in range(20):
        typed = precise(number)[:8]
        first, second = (Fingerprints(each, b"key") for each in (typed, copy(typed)))
        assert second.covered_by(set(first.kept)) or second.echoed(first.join_echoes(b""))


@pytest.mark.parametrize("clock_ms", [0.1, 50 / 3])
def test_practised_typists_do_not_seem_to_replay_a_short_password(data, clock_ms):
    table = np.genfromtxt(next((data / "cmu").glob("*.csv")), delimiter=",", max_rows=2401)[1:]
    false = 0
    for own in np.split(1000 * table[:, 3:], 6):
        seen, echoes = set(), b""
        for row in own[200:]:
            press = np.cumsum([0, *row[1:21:3]])
            times = (each // clock_ms * clock_ms for each in (press, press + row[0:22:3]))
            marks = Fingerprints(Sample(*times), b"key")
            false += marks.covered_by(seen) or marks.echoed(echoes)
            seen.update(marks.kept)
            echoes = marks.join_echoes(echoes)
    assert false == 0
