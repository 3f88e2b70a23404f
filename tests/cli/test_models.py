import json
from itertools import product

import numpy as np
import pytest

from examples.make_typists import type_text
from keygait import Sample, Verifier, load_model
from tests.tables import write_table
from tests.toy_models import toy_model, uncalibrated_model
from tests.typists import typing


@pytest.fixture
def toy(tmp_path):
    toy_model().save(tmp_path / "toy")
    return tmp_path / "toy"


def login(person, number, label):
    """Everyone slows down at the same places, as typists of one text do."""
    typed = type_text(person, number, f"my own {label}")
    delays = np.cumsum(300 * (np.arange(len(typed)) % 3 == 0))
    return Sample(typed.press + delays, typed.release + delays, fixed_text=label)


def test_a_store_gets_touch_thresholds_from_its_own_people(cli, tmp_path, toy):
    url, probe = f"sqlite:///{tmp_path}/people.db", typing(0, 9, device="touch")
    with Verifier(url, toy) as verifier:
        for person in range(26):
            verifier.enrol(str(person), [typing(person, n, device="touch") for n in range(4)])
        assert str(verifier.verify("0", typing(0, 8, device="touch")).decision) == "inconclusive"
    ran = cli("calibrate", tmp_path / "site", "--db", url, "--model", toy, "--json")
    assert json.loads(ran.stdout)["devices"] == {"touch": {"people": 26, "lowest_fmr": 0.01}}
    with Verifier(url, tmp_path / "site") as verifier:
        decisions = [str(verifier.verify(name, probe).decision) for name in "01"]
    assert decisions == ["match", "no_match"]


def test_a_large_table_gives_an_uncalibrated_bundle_a_cohort_of_other_people(cli, tmp_path):
    uncalibrated_model().save(tmp_path / "raw")
    table = write_table(tmp_path / "table.parquet", range(120), sessions=1, keystrokes=210)
    ran = cli(
        "calibrate",
        tmp_path / "site",
        "--table",
        table,
        "--model",
        tmp_path / "raw",
        "--no-adaptation",
    )
    assert "rest on 80 people, and go down to an FMR of 0.1%" in ran.stdout
    site = load_model(tmp_path / "site")
    assert (site.id, len(site.cohort("physical").points)) == (uncalibrated_model().id, 40)
    assert "80 people" in site.bundle.card


@pytest.mark.parametrize(("command", "needed"), [("calibrate", 10), ("fine-tune", 36)])
def test_too_few_people_are_refused_and_nothing_is_written(cli, tmp_path, command, needed):
    table = write_table(tmp_path / "table.parquet", range(5), sessions=3)
    ran = cli(command, tmp_path / "site", "--table", table)
    assert (ran.returncode, f"needs {needed} people" in ran.stderr) == (2, True)
    assert not (tmp_path / "site").exists()


def test_fine_tuning_for_touch_keeps_physical_scores_and_everyone_enrolled(cli, tmp_path):
    url, bundled = f"sqlite:///{tmp_path}/people.db", load_model()
    enrolment = [typing(0, n) for n in range(5)]
    with Verifier(url) as verifier:
        verifier.enrol("early", enrolment)
    table = write_table(tmp_path / "table.parquet", range(36), sessions=3)
    ran = cli("fine-tune", tmp_path / "site", "--table", table, "--device", "touch", "--steps", 2)
    assert ran.returncode == 0, ran.stderr
    tuned, probe = load_model(tmp_path / "site"), typing(0, 9)
    assert tuned.devices == ("physical", "touch")
    assert tuned.bundle.touch_network != bundled.bundle.network
    expected = bundled.score(bundled.enrol(enrolment), probe)
    assert tuned.score(tuned.enrol(enrolment), probe) == expected
    with Verifier(url, tuned) as verifier:
        assert verifier.verify("early", probe).score == pytest.approx(expected, abs=1e-3)


def test_another_kind_of_network_cannot_be_fine_tuned(cli, tmp_path, toy):
    table = write_table(tmp_path / "table.parquet", range(36), sessions=3)
    ran = cli("fine-tune", tmp_path / "site", "--table", table, "--model", toy)
    assert (ran.returncode, "rhythm recipe" in ran.stderr) == (2, True)


def test_calibrating_one_device_keeps_what_the_folder_had_for_the_other(cli, tmp_path):
    url, site = tmp_path / "people.db", tmp_path / "site"
    with Verifier(url) as verifier:
        for person, device in product(range(26), ("physical", "touch")):
            verifier.enrol(str(person), [typing(person, n, device=device) for n in range(3)])
    for device in ("physical", "touch"):
        assert cli("calibrate", site, "--db", url, "--device", device).returncode == 0
    assert [each.people for each in load_model(site).bundle.calibrations.values()] == [26, 26]


def test_a_few_people_leave_the_bundles_rates_to_ask_for(cli, tmp_path):
    table = write_table(tmp_path / "table.parquet", range(26), sessions=3)
    assert cli("calibrate", tmp_path / "site", "--table", table).returncode == 0
    with Verifier("sqlite://", tmp_path / "site") as verifier:
        verifier.enrol("owner", [login(0, n, "password") for n in range(5)])
        assert verifier.verify("owner", login(0, 9, "password"), fmr=0.001).fmr == 0.001
        verifier.enrol("owner", [typing(0, n) for n in range(5)])
        assert verifier.verify("owner", typing(0, 9), fmr=0.001).fmr == 0.001


def test_people_count_once_however_many_fields_they_type(cli, tmp_path):
    with Verifier(url := tmp_path / "people.db") as verifier:
        for person, label in product(range(30), ("email", "password")):
            verifier.enrol(str(person), [login(person, n, label) for n in range(3)])
    ran = cli("calibrate", tmp_path / "site", "--db", url, "--json")
    assert json.loads(ran.stdout)["fixed_text"]["physical"]["people"] == 30
