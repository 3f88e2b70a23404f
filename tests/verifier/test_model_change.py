import pytest

from keygait.site.fitting import fit_site
from keygait.verifier import StoreError
from tests.stores import OWNER, STRANGER, contents, enrolment, only_sqlite
from tests.toy_models import toy_model
from tests.typists import typing

OLD, NEW = toy_model(), toy_model(1)


@pytest.fixture
def upgraded(verifier, open_verifier):
    """Has only the new bundle. "ann" enrolled under the old."""
    return open_verifier(NEW)


def model_of(verifier):
    return verifier.person("ann").models["physical"]


def refitted(model, device):
    people = [model.embed(enrolment(person, device)) for person in range(30)]
    return fit_site(model, [{None: own} for own in people], rivals=False).model


def test_people_are_verified_as_before_under_a_new_bundle(upgraded):
    upgraded.enrol("bob", enrolment(STRANGER))
    probe = typing(OWNER, 10)
    found = upgraded.identify(probe)
    assert [(each.name, each.decision) for each in found] == [("ann", "match"), ("bob", "no_match")]
    result = upgraded.verify("ann", probe)
    assert result.score == pytest.approx(OLD.score(OLD.enrol(enrolment()), probe))
    assert result.threshold == pytest.approx(OLD.threshold(OLD.enrol(enrolment())))
    assert upgraded.verify("ann", typing(OWNER, 0)).code == "replay"
    assert upgraded.watch("ann", "session", typing(STRANGER, 9, 100)).alarm


def test_people_move_over_as_they_are_verified(upgraded, url):
    models = []
    for number in range(10, 19):
        assert upgraded.verify("ann", typing(OWNER, number))
        models.append(model_of(upgraded))
    assert models == [OLD.id] * 6 + [NEW.id] * 3
    assert [row["model_id"] for row in contents(url)["templates"]] == [NEW.id]
    assert upgraded.verify("ann", typing(STRANGER, 0)).decision == "no_match"


def test_people_move_over_as_they_enrol(upgraded):
    counts = [upgraded.enrol("ann", typing(OWNER, number)).samples for number in range(10, 15)]
    assert (counts, model_of(upgraded)) == ([6, 7, 8, 9, 5], NEW.id)
    assert upgraded.verify("ann", typing(OWNER, 20))


@only_sqlite
def test_a_stranger_cannot_found_the_new_profile(verifier, open_verifier, url):
    upgraded = open_verifier(NEW, throttle=False)
    for number in range(10):
        assert upgraded.auto("ann", typing(STRANGER, number)).decision == "no_match"
    assert [row["model_id"] for row in contents(url)["templates"]] == [OLD.id]


@only_sqlite
def test_a_replica_on_the_old_bundle_verifies_those_who_moved(verifier, upgraded):
    upgraded.enrol("ann", [typing(OWNER, number) for number in range(10, 15)])
    assert model_of(verifier) == NEW.id
    assert verifier.verify("ann", typing(OWNER, 20))


@only_sqlite
def test_a_kept_bundle_of_a_later_format_is_the_stores_fault(upgraded, monkeypatch):
    monkeypatch.setattr("keygait.model.bundle.FORMAT", 0)
    with pytest.raises(StoreError, match="upgrade keygait"):
        upgraded.verify("ann", typing(OWNER, 10))


@only_sqlite
def test_a_watch_goes_on_while_its_person_moves(upgraded):
    upgraded.watch("ann", "session", typing(OWNER, 20, 12))
    upgraded.enrol("ann", [typing(OWNER, number) for number in range(10, 15)])
    result = upgraded.watch("ann", "session", typing(OWNER, 21, 30))
    assert (result.alarm, result.keystrokes, result.code) == (False, 42, None)


@only_sqlite
def test_a_sites_own_touch_thresholds_outlive_a_change_of_network(verifier, open_verifier):
    verifier.enrol("ann", enrolment(device="touch"))
    open_verifier(refitted(OLD, "touch"))
    upgraded = open_verifier(NEW)
    upgraded.enrol("ann", [typing(OWNER, number, device="touch") for number in range(10, 20)])
    assert upgraded.verify("ann", typing(OWNER, 20, device="touch"))
    strict = upgraded.verify("ann", typing(OWNER, 21, device="touch"), fmr=0.001)
    assert (strict.decision, strict.fmr) == ("match", 0.01)
    assert [len(own) for own in upgraded.population("touch")] == [10]


@only_sqlite
def test_a_passing_use_of_the_original_bundle_does_not_displace_a_refit(verifier, open_verifier):
    own = open_verifier(refitted(OLD, "physical")).model
    open_verifier(OLD)
    result = open_verifier(NEW).verify("ann", typing(OWNER, 10))
    assert result.threshold == pytest.approx(own.threshold(own.enrol(enrolment())))
