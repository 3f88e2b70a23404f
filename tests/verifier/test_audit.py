import json

import pytest

from keygait import Verifier
from tests.toy_models import toy_model
from tests.typists import typing


def fill(verifier, people, device="physical"):
    for person in range(people):
        verifier.enrol(f"p{person}", [typing(person, n, device=device) for n in range(3)])


def test_the_audit_gives_the_share_of_other_peoples_samples_that_match(cli, tmp_path):
    model, url = toy_model(), tmp_path / "people.db"
    model.save(tmp_path / "toy")
    with Verifier(url, model, calibrate=False) as verifier:
        fill(verifier, 12)
    samples = [[typing(person, n) for n in range(3)] for person in range(12)]
    matches = [
        model.score(template, probe) >= model.threshold(template, 0.1)
        for own, template in zip(samples, map(model.enrol, samples), strict=True)
        for other in samples
        if other is not own
        for probe in other
    ]
    arguments = "audit", "--db", url, "--model", tmp_path / "toy", "--fmr", 0.1
    found = json.loads(cli(*arguments, "--json").stdout)
    assert found["fmr"] == pytest.approx(sum(matches) / len(matches))
    (row,) = found["rows"]
    assert row["fmr"]["low"] < found["fmr"] < row["fmr"]["high"]
    rates = [each["fmr"]["value"] for each in row["trade_off"]]
    assert rates == sorted(rates, reverse=True)
    assert "10% (yours)" in cli(*arguments).stdout


def test_the_audit_says_what_it_cannot_measure():
    with Verifier("sqlite://", toy_model()) as verifier:
        assert verifier.audit().fmr is None
        fill(verifier, 6)
        fill(verifier, 2, "touch")
        physical, touch = verifier.audit().rows
    assert "too few people" in physical.note
    assert (touch.fmr, "no thresholds" in touch.note) == (None, True)


def test_one_sample_each_measures_impostors_and_more_say_that_they_are_one_sitting(cli, tmp_path):
    with Verifier(url := tmp_path / "people.db", calibrate=False) as verifier:
        for person in range(6):
            verifier.enrol(f"p{person}", typing(person, 0))
        (row,) = verifier.audit().rows
        assert (row.people, row.fmr.trials, row.owners) == (6, 30, None)
        assert "nobody" not in cli("audit", "--db", url).stdout
        fill(verifier, 6)
    assert "one sitting" in cli("audit", "--db", url).stdout


def test_under_a_fit_the_audit_scores_each_impostor_as_a_stranger():
    with Verifier("sqlite://", toy_model()) as verifier:
        fill(verifier, 30)
        (in_force,) = verifier.calibrate()
        audit = verifier.audit()
    assert (audit.thresholds, in_force.summary.own_thresholds) == ((in_force,), True)
    assert audit.fmr == pytest.approx(in_force.summary.after.fmr.value, rel=0.4)


def test_reported_outcomes_tell_rejected_owners_from_impostors():
    with Verifier("sqlite://", toy_model(), history_days=1) as verifier:
        verifier.enrol("owner", [typing(44, n) for n in range(5)])
        results = [verifier.verify("owner", typing(p, 9 + n)) for n, p in enumerate((44, 56) * 3)]
        assert list(map(bool, results)) == [True, False] * 3
        assert verifier.audit().rows[0].reported is None
        verifier.report("owner", results[1].id, "passed")
        verifier.report("owner", results[3].id, "failed")
        reported = verifier.audit().rows[0].reported
    assert (reported.value, reported.trials) == (0.75, 4)


def test_a_store_of_people_under_an_earlier_model_is_still_calibrated(cli, tmp_path):
    with Verifier(tmp_path / "people.db", toy_model()) as verifier:
        fill(verifier, 26)
    ran = cli("calibrate", tmp_path / "site", "--db", tmp_path / "people.db", "--json")
    found = json.loads(ran.stdout)
    assert (found["model_id"], found["devices"]["physical"]["people"]) == (toy_model().id, 26)
    assert "earlier model" in found["notes"][0]


def test_auditing_a_bundle_does_not_put_its_thresholds_to_use(cli, tmp_path):
    url, probes = tmp_path / "people.db", (typing(0, number) for number in (8, 9))
    with Verifier(url, toy_model()) as verifier:
        fill(verifier, 26)
        verifier.calibrate()
        before = verifier.verify("p0", next(probes)).threshold
    assert before is not None
    assert cli("calibrate", tmp_path / "site", "--db", url).returncode == 0
    assert cli("audit", "--db", url, "--model", tmp_path / "site").returncode == 0
    with Verifier(url) as verifier:
        assert verifier.verify("p0", next(probes)).threshold == pytest.approx(before)
