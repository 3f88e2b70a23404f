import math

import numpy as np
import pytest

from keygait import KeygaitError, Sample, Verifier
from keygait.site.fitting import fit_site
from keygait.verifier import Enrolment, UnusableSampleError
from keygait.verifier.store import schema
from tests.stores import OWNER, STRANGER, contents, enrolment, execute, only_sqlite
from tests.toy_models import toy_model, uncalibrated_model
from tests.typists import typing

PROBE = typing(OWNER, 10)
_TIMES = np.array([PROBE.press, PROBE.release])
UNUSABLE = {
    "short": ("too_short", PROBE[:14]),
    "seconds": ("wrong_unit", Sample(*_TIMES / 1000, PROBE.codes)),
    "nanoseconds": ("wrong_unit", Sample(*_TIMES * 1e6, PROBE.codes)),
    "100 ms clock": ("coarse_clock", Sample(*_TIMES // 100 * 100, PROBE.codes)),
    "held key": ("key_held_down", Sample(np.arange(50) * 33, keys=[65] * 50)),
}


def test_the_owner_matches_and_a_stranger_does_not(verifier):
    own, other = verifier.verify("ann", PROBE), verifier.verify("ann", typing(STRANGER, 0))
    assert (str(own.decision), str(other.decision)) == ("match", "no_match")
    assert (bool(own), bool(other)) == (True, False)
    assert other.score < own.threshold == other.threshold <= own.score
    assert own.reason is other.reason is None


def test_the_score_and_threshold_are_the_models(verifier):
    model = toy_model()
    template = model.enrol(enrolment())
    result = verifier.verify("ann", PROBE, fmr=0.001)
    assert result.score == pytest.approx(model.score(template, PROBE))
    assert result.threshold == pytest.approx(model.threshold(template, 0.001))
    assert result.threshold > model.threshold(template, 0.01)


@only_sqlite
def test_epoch_times_and_shuffled_rows_give_the_clean_score(verifier):
    verifier.enrol("twin", enrolment())
    order = np.random.default_rng(0).permutation(len(PROBE))
    messy = Sample(*(_TIMES + 1.7e12)[:, order], PROBE.codes[order])
    assert verifier.verify("twin", messy) == verifier.verify("ann", PROBE)


@only_sqlite
def test_poor_but_ordinary_typing_gets_a_decision(verifier):
    firefox = Sample(*_TIMES // (50 / 3) * (50 / 3), PROBE.codes)
    verifier.enrol("brief", typing(OWNER, 11, 15))
    assert verifier.verify("brief", typing(OWNER, 12, 15)).threshold is not None
    assert verifier.verify("ann", firefox).threshold is not None
    verifier.enrol("presses only", Sample(typing(OWNER, 14).press))
    assert verifier.verify("presses only", Sample(typing(OWNER, 13).press)).threshold is not None


@only_sqlite
@pytest.mark.parametrize(("code", "sample"), UNUSABLE.values(), ids=UNUSABLE)
def test_unusable_typing_is_inconclusive_and_never_enrolled(verifier, url, code, sample):
    before = contents(url)
    result = verifier.verify("ann", sample)
    assert (result.decision, result.code, result.threshold) == ("inconclusive", code, None)
    assert result.reason
    assert not result
    for call in (verifier.enrol, verifier.auto, lambda _, each: verifier.identify(each)):
        with pytest.raises(UnusableSampleError) as refusal:
            call("bob", sample)
        assert refusal.value.code == code
    with pytest.raises(UnusableSampleError, match="sample 2"):
        verifier.enrol("ann", [PROBE, sample])
    assert contents(url) == before


def test_an_unknown_name_is_inconclusive_and_leaves_nothing(verifier, url):
    before = contents(url)
    assert verifier.verify("bob", PROBE).code == "unknown_person"
    assert contents(url) == before


def test_physical_and_touch_are_never_compared(verifier):
    touch = typing(OWNER, 10, device="touch")
    assert verifier.verify("ann", touch).code == "not_enrolled"
    assert verifier.identify(touch) == []
    verifier.enrol("ann", enrolment(STRANGER, "touch"))
    assert verifier.person("ann").samples == {"physical": 5, "touch": 5}
    result = verifier.verify("ann", touch)
    assert (result.code, result.threshold) == ("uncalibrated", None)
    assert result.score == pytest.approx(
        toy_model().score(toy_model().enrol(enrolment(STRANGER, "touch")), touch)
    )
    assert verifier.verify("ann", typing(OWNER, 11))
    with pytest.raises(KeygaitError, match="one kind of device"):
        verifier.enrol("ann", [PROBE, touch])


def test_a_sample_is_enrolled_once(verifier):
    shifted = Sample(*_TIMES + 5000, PROBE.codes)
    assert verifier.enrol("ann", {0: PROBE, 1: shifted}.values()) == Enrolment(1, 1, 6, 360)
    assert verifier.enrol("ann", shifted) == Enrolment(0, 1, 6, 360)


def test_a_full_profile_refuses_more_and_keeps_what_it_has(verifier, url, monkeypatch):
    monkeypatch.setattr("keygait.verifier.enrol.profile_growth.MAX_SAMPLES", 6)
    before = contents(url)
    with pytest.raises(KeygaitError, match="at most 6 samples"):
        verifier.enrol("ann", [PROBE, typing(OWNER, 11)])
    assert contents(url) == before
    assert verifier.enrol("ann", PROBE).samples == 6


def test_auto_enrols_five_and_then_verifies(open_verifier):
    verifier = open_verifier()
    assert [verifier.auto("ann", sample).samples for sample in enrolment()] == [1, 2, 3, 4, 5]
    assert verifier.auto("ann", PROBE).decision == "match"
    touch = typing(STRANGER, 0, device="touch")
    assert verifier.auto("ann", touch).code == "not_enrolled"
    assert verifier.auto("ann", touch, new_device=True).added == 1
    assert verifier.person("ann").samples == {"physical": 5, "touch": 1}


def test_identify_ranks_everyone_and_stores_nothing(verifier, url, monkeypatch):
    monkeypatch.setattr("keygait.storage.database._STREAMED_ROWS", 2)
    monkeypatch.setattr("keygait.verifier.decide.identification.SHORTLIST", 1)
    for person in range(4):
        verifier.enrol(str(person), enrolment(person))
    before = contents(url)
    found = verifier.identify(PROBE, top=9)
    assert sorted(each.name for each in found) == ["0", "1", "2", "3", "ann"]
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
    assert (found[0].name, found[0].decision, found[-1].decision) == ("ann", "match", "no_match")
    assert verifier.identify(PROBE, top=2) == found[:2]
    assert contents(url) == before
    assert verifier.verify("ann", PROBE).score == pytest.approx(found[0].score, abs=1e-4)


@only_sqlite
def test_the_stores_own_people_give_touch_thresholds(open_verifier):
    verifier = open_verifier()
    for person in range(30):
        verifier.enrol(str(person), enrolment(person, "touch"))
    verifier.enrol("one sample", typing(OWNER, 0, device="touch"))
    people = verifier.population("touch")
    assert [len(own) for own in people] == [5] * 30
    assert len(verifier.population("touch", limit=7)) == 7
    assert verifier.population("physical") == []
    refitted = open_verifier(
        fit_site(toy_model(), [{None: own} for own in people], rivals=False).model
    )
    assert refitted.verify("3", typing(3, 9, device="touch")).decision == "match"
    assert refitted.verify("4", typing(3, 9, device="touch")).decision == "no_match"


@only_sqlite
def test_bad_arguments_are_keygait_errors(verifier, url):
    calls = [
        *(lambda n=name: verifier.enrol(n, PROBE) for name in ("", 7, None, "\ud800", "x" * 1025)),
        *(lambda s=sample: verifier.enrol("ann", s) for sample in ([], None, PROBE.to_dict(), [7])),
        *(lambda f=fmr: verifier.verify("ann", PROBE, f) for fmr in (0, 1, 1e-9, "1%", math.nan)),
        *(lambda f=rate: verifier.watch("ann", "w", PROBE, f) for rate in (0, "1", 10**400, 1e-9)),
        lambda: verifier.enrol("ann", iter(lambda: PROBE, None)),
        lambda: verifier.verify("ann", PROBE.to_json()),
        lambda: verifier.verify("ann", PROBE, idempotency_key=7),
        lambda: verifier.identify(PROBE, top=0),
        lambda: verifier.population("phone"),
        lambda: verifier.population("touch", limit=-1),
        lambda: Verifier(url, toy_model(), watch_idle_seconds=0),
        lambda: Verifier(url, toy_model(), key_file=7),
        lambda: Verifier(7, toy_model()),
    ]
    before = contents(url)
    for call in calls:
        with pytest.raises(KeygaitError):
            call()
    assert contents(url) == before


def test_a_bundle_without_calibration_is_refused():
    with pytest.raises(KeygaitError, match="calibrate"):
        Verifier("sqlite://", uncalibrated_model())


@only_sqlite
def test_a_script_is_named_beside_the_answer_and_never_changes_it(verifier):
    press = np.arange(40) * 130.0
    script = Sample(press, press + 60, PROBE.codes[:40])
    enrolled = verifier.enrol("robot", script)
    assert (enrolled.added, enrolled.scripted, enrolled.code) == (1, True, "constant_holds")
    for name in ("ann", "nobody"):
        assert verifier.verify(name, script).scripted
    assert verifier.verify("ann", script).code == "constant_holds"
    assert verifier.watch("ann", "session", script).code == "constant_holds"
    with pytest.raises(UnusableSampleError, match=r"fixed delays.*too coarse"):
        verifier.enrol("robot", Sample(np.arange(40) * 100))
    assert verifier.verify("ann", PROBE).scripted is False


@only_sqlite
def test_a_phone_that_claims_to_be_a_keyboard_is_taken_for_a_phone(verifier):
    phone = Sample(PROBE.press, PROBE.press + 14 + PROBE.codes % 12, PROBE.codes)
    assert verifier.verify("ann", phone).code == "not_enrolled"
    verifier.enrol("ann", phone)
    assert verifier.person("ann").samples == {"physical": 5, "touch": 1}
    verifier.enrol("light fingers", [phone, *enrolment()])
    assert verifier.person("light fingers").samples == {"physical": 6, "touch": 0}


@only_sqlite
def test_a_decision_reads_no_samples(verifier, url):
    execute(url, schema.samples.delete())
    assert verifier.verify("ann", PROBE)
