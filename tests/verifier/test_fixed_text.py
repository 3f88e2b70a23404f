"""One name with several profiles: free typing, and each fixed text."""

import numpy as np
import pytest

from examples.make_typists import type_text
from keygait import KeygaitError, Sample, Verifier, load_model
from keygait.verifier import Enrolment, UnusableSampleError
from tests.logins import EMAIL, PASSWORD, entries, entry, login
from tests.stores import OWNER, STRANGER, contents, enrolment, only_sqlite
from tests.toy_models import toy_login_model
from tests.typists import typing


@pytest.fixture
def site(open_verifier):
    """The owner is enrolled as "ann", with five logins."""
    opened = open_verifier(toy_login_model())
    opened.enrol("ann", [login(OWNER, number) for number in range(5)])
    return opened


def texts(verifier, name="ann"):
    return {each.fixed_text: each.samples for each in verifier.person(name).profiles}


def test_texts_are_enrolled_apart_and_judged_together(site, url):
    assert site.verify("ann", typing(OWNER, 10)).code == "not_enrolled"
    assert site.verify("ann", entry(OWNER, 10, label="pin")).code == "not_enrolled"
    site.enrol("ann", enrolment())
    assert texts(site) == {None: 5, "email": 5, "password": 5}
    assert site.person("ann").samples == {"physical": 10, "touch": 0}
    model, probe = toy_login_model(), login(OWNER, 11)
    template = model.enrol([*(login(OWNER, number) for number in range(5)), *enrolment()])
    result = site.verify("ann", probe)
    assert (result.decision, result.skipped) == ("match", {})
    assert result.score == pytest.approx(model.score(template, probe))
    assert result.threshold == pytest.approx(model.threshold(template))
    assert site.verify("ann", login(STRANGER, 11)).decision == "no_match"
    assert site.verify("ann", typing(OWNER, 12))
    assert site.identify(login(OWNER, 13))[0].name == "ann"
    assert "password" not in str(contents(url))


def test_the_bundled_model_decides_from_eight_keystrokes_and_one_entry():
    model, text = load_model(), "lanterns"
    first, second = (entry(OWNER, number, text) for number in range(2))
    with Verifier("sqlite://", model) as verifier:
        assert verifier.enrol("ann", first) == Enrolment(1, 0, 1, 8)
        result = verifier.verify("ann", second)
        assert result.score == pytest.approx(model.score(model.enrol([first]), second))
        assert result.threshold == pytest.approx(model.threshold(model.enrol([first])))
        assert verifier.verify("ann", entry(OWNER, 3, text[:7])).code == "too_short"
        (profile,) = verifier.export("ann")["profiles"]
    assert profile["fixed_text"] == "password"
    assert profile["samples"][0]["gaps_ms"] == [*np.diff(first.press), None]


@only_sqlite
def test_a_part_that_cannot_count_does_not_spoil_the_others(site):
    spoilt = {
        "too_short": login(OWNER, 10, email="ann"),
        "misaligned": login(OWNER, 11, email=EMAIL + "x"),
    }
    for code, sample in spoilt.items():
        result = site.verify("ann", sample)
        assert result.threshold is not None
        assert result.skipped == site.enrol("ann", sample).skipped == {"email": code}
    assert texts(site) == {"email": 5, "password": 7}
    site.forget("ann", fixed_text="email")
    assert site.verify("ann", login(OWNER, 12)).skipped == {"email": "not_enrolled"}
    assert site.verify("ann", login(OWNER, 13, password="blue")).code == "too_short"


@only_sqlite
def test_an_entry_of_another_length_is_neither_scored_nor_pooled(site, url):
    longer, before = entry(OWNER, 10, PASSWORD + "s"), contents(url)
    result = site.verify("ann", longer)
    assert (result.code, result.score) == ("misaligned", None)
    for name in ("ann", "bob"):
        with pytest.raises(UnusableSampleError, match=r"sample 2: .* 13 keystrokes") as refusal:
            site.enrol(name, [entry(OWNER, 11), longer])
        assert refusal.value.code == "misaligned"
    assert contents(url) == before
    site.forget("ann", fixed_text="password")
    assert site.enrol("ann", longer).samples == 1


@only_sqlite
def test_a_copy_of_any_part_is_a_replay_however_it_is_labelled(site):
    site.enrol("ann", enrolment())
    old, fresh = login(OWNER, 10), login(OWNER, 11)
    assert site.verify("ann", old)
    cut = len(EMAIL)
    press = np.concatenate([fresh.press[:cut], old.press[cut:] + 9000])
    holds = np.concatenate([fresh.holds[:cut], old.holds[cut:]])
    copies = [
        old,
        old[cut:],
        Sample(old.press[cut:] + 1.7e12, fixed_text="password"),
        Sample(old.press, old.release, old.codes),
        Sample(press, press + holds, old.codes, fixed_text=old.fixed_text),
    ]
    assert [site.verify("ann", copy).code for copy in copies] == ["replay"] * 5


@only_sqlite
def test_auto_enrols_no_new_text_unless_it_is_told_to(open_verifier):
    verifier = open_verifier(toy_login_model())
    assert [verifier.auto("ann", each).samples for each in entries()] == [1, 2, 3, 4, 5]
    for sample in (entry(STRANGER, 0, label="pin"), typing(STRANGER, 0)):
        assert verifier.auto("ann", sample).code == "not_enrolled"
        assert verifier.auto("ann", sample, new_device=True).code == "not_enrolled"
    assert verifier.auto("ann", login(STRANGER, 1)).decision == "no_match"
    assert verifier.auto("ann", entry(STRANGER, 2), new_text=True).decision == "no_match"
    touch = typing(STRANGER, 3, device="touch")
    assert verifier.auto("ann", touch, new_text=True).code == "not_enrolled"
    assert texts(verifier) == {"password": 5}
    assert verifier.auto("ann", login(OWNER, 10), new_text=True).added == 1
    assert texts(verifier) == {"email": 1, "password": 5}


def test_one_text_device_or_sample_is_erased_and_replays_stay_known(site, url):
    first, second = site.enrol("ann", enrolment()).sample_ids[:2]
    site.enrol("ann", enrolment(device="touch"))
    assert site.forget("ann", device="touch").deleted == 5
    assert site.forget("ann", sample=first).deleted == 1
    assert site.forget("ann", sample=login(OWNER, 0)).deleted == 1
    assert site.forget("ann", sample=second, fixed_text="email").deleted == 0
    assert site.forget("ann", fixed_text="email").deleted == 4
    assert texts(site) == {None: 4, "password": 4}
    assert first not in [each.id for each in site.samples("ann")]
    assert len(contents(url)["samples"]) == len(contents(url)["templates"]) == 2

    model, probe = toy_login_model(), typing(OWNER, 10)
    left = model.enrol(enrolment()[1:])
    assert site.verify("ann", probe).score == pytest.approx(model.score(left, probe))
    assert site.verify("ann", typing(OWNER, 0)).code == "replay"
    assert site.auto("ann", typing(STRANGER, 0)).decision == "no_match"
    assert site.forget("ann", free_typing=True).deleted == 4
    assert site.forget("ann", fixed_text="password").deleted == 4
    assert site.people()[0].samples == {"physical": 0, "touch": 0}
    site.enrol("ann", entry(OWNER, 20))
    assert site.verify("ann", login(OWNER, 1)).code == "replay"


@only_sqlite
def test_a_mistaken_filter_erases_nothing(site, url):
    before = contents(url)
    mistakes = {"fixed_text": ("", 0, ["password"]), "device": ("", "phone"), "sample": ("", 0, [])}
    for name, values in mistakes.items():
        for value in values:
            with pytest.raises(KeygaitError):
                site.forget("ann", **{name: value})
    assert contents(url) == before
    # This one is noted for a restore, since a backup may hold such a text.
    assert site.forget("ann", fixed_text="Password").deleted == 0
    assert contents(url) | {"erasures": []} == before


@only_sqlite
def test_a_full_fixed_text_drops_its_oldest_entry(site, monkeypatch):
    monkeypatch.setattr("keygait.verifier.enrol.profile_growth.MAX_SAMPLES", 5)
    monkeypatch.setattr("keygait.verifier.enrol.enrolment.MAX_TEXTS", 2)
    _, *others = site.person("ann").profiles[1].sample_ids
    added = site.enrol("ann", entry(OWNER, 10))
    assert site.person("ann").profiles[1].sample_ids == (*others, *added.sample_ids)
    with pytest.raises(KeygaitError, match="at most 2 fixed texts"):
        site.enrol("ann", entry(OWNER, 11, label="pin"))


@only_sqlite
def test_the_population_lists_each_persons_enrolled_samples_by_label(site):
    site.enrol("bob", [*entries(STRANGER)[:2], typing(STRANGER, 0)])
    site.enrol("one of each", [entry(1, 0), typing(1, 0)])
    counts = [{k: len(v) for k, v in own.items()} for own in site.population_by_text("physical")]
    assert sorted(counts, key=str) == sorted(
        [{"email": 5, "password": 5}, {None: 1, "password": 2}], key=str
    )
    assert site.population("physical") == []
    assert site.enrolled_models("physical") == [site.model]


def test_by_default_updates_follow_a_password_that_gets_faster():
    def faster(number):
        typed = type_text(OWNER, number, PASSWORD)
        press = typed.press * 2.5 * 0.985**number
        return Sample(press, press + typed.holds, fixed_text="password")

    scores = []
    for options in ({"adapt": False}, {}):
        with Verifier("sqlite://", throttle=False, **options) as verifier:
            verifier.enrol("ann", map(faster, range(5)))
            results = [verifier.verify("ann", faster(number)) for number in range(5, 65)]
            scores.append(np.mean([each.score - each.threshold for each in results[-10:]]))
    assert scores[1] > max(scores[0], 0)


@only_sqlite
def test_a_changed_password_replaces_the_old_after_three_enrolments_in_a_row(site):
    def changed(number):
        return login(OWNER, number, password=PASSWORD + "s!")

    misaligned = {"password": "misaligned"}
    assert [site.enrol("ann", changed(number)).skipped for number in (10, 11)] == [misaligned] * 2
    # A match of the old password shows that those two were slips, and a retry counts once.
    assert site.verify("ann", login(OWNER, 12))
    assert [site.enrol("ann", changed(n)).skipped for n in (13, 13, 14)] == [misaligned] * 3
    assert site.verify("ann", changed(15)).skipped == misaligned
    assert site.enrol("ann", changed(15)).skipped == {}
    assert texts(site) == {"email": 10, "password": 1}
    result = site.verify("ann", changed(16))
    assert (result.decision, result.skipped) == ("match", {})


def test_a_changed_password_alone_is_refused_twice_and_never_replaced_unvouched(open_verifier):
    verifier = open_verifier(toy_login_model())
    verifier.enrol("ann", entries())
    changed = [entry(OWNER, number, PASSWORD + "s") for number in range(10, 20)]
    assert {verifier.auto("ann", each).code for each in changed[:4]} == {"misaligned"}
    for each in changed[:2]:
        with pytest.raises(UnusableSampleError, match="3 entries"):
            verifier.enrol("ann", each)
    assert texts(verifier) == {"password": 5}
    assert verifier.auto("ann", changed[2], new_text=True).samples == 1
    assert verifier.enrol("ann", entries()).samples == 5
    assert verifier.verify("ann", entry(OWNER, 20))
