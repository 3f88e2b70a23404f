import json

import numpy as np
import pytest

from examples.make_typists import type_text
from keygait import load_model, metrics
from keygait.research.corpora.table import read_sessions
from tests import populations
from tests.tables import write_table
from tests.toy_models import uncalibrated_model


def evaluate(cli, *arguments):
    ran = cli("evaluate", *arguments, "--json")
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


@pytest.mark.parametrize(("corpus", "most"), [("aalto_desktop", 0.027), ("klicke", 0.034)])
def test_the_bundled_model_is_accurate_and_its_threshold_holds(cli, data, corpus, most):
    (result,) = evaluate(cli, data / corpus / "test.parquet")["results"]
    assert (result["people"], result["rates"][0]["asked_fmr"]) == (400, 0.01)
    assert result["global_eer"]["value"] <= most
    assert 0.0033 <= result["rates"][0]["fmr"]["value"] <= 0.02


@pytest.mark.parametrize(("enrol", "length"), [(1, 15), (5, 15), (10, 25), (1, 50)])
def test_the_threshold_holds_for_short_samples(cli, data, enrol, length):
    table = data / "aalto_desktop" / "dev.parquet"
    (result,) = evaluate(cli, table, "--enrol", enrol, "--length", length)["results"]
    assert 0.0033 <= result["rates"][0]["fmr"]["value"] <= 0.02


def test_the_figures_are_those_of_the_protocol_written_out(cli, data):
    table, model = data / "aalto_desktop" / "dev.parquet", load_model()
    people = [[sample[:20] for sample in own] for own in read_sessions(table).values()]
    templates = [model.enrol(own[:2]) for own in people]
    scores = model.score_matrix(templates, [sample for own in people for sample in own[-5:]])
    own = np.repeat(np.eye(len(people), dtype=bool), 5, axis=1)
    passes = scores >= [[model.threshold(template, 0.01)] for template in templates]
    (result,) = evaluate(cli, table, "--enrol", 2, "--length", 20)["results"]
    assert result["global_eer"]["value"] == pytest.approx(metrics.eer(scores[own], scores[~own]))
    assert result["rates"][0]["fmr"]["value"] == pytest.approx(passes[~own].mean())
    assert result["rates"][0]["fnmr"] == pytest.approx(1 - passes[own].mean())


def test_people_who_came_twice_are_measured_apart(cli, data):
    results = evaluate(cli, data / "neuroqwerty" / "all.parquet")["results"]
    assert {each["group"]: each["people"] for each in results} == {
        "one session": 54,
        "several sessions": 31,
    }


def test_long_samples_are_fewer_and_not_shorter(cli, tmp_path):
    table = write_table(tmp_path / "essays.parquet", range(3), sessions=1, keystrokes=1300)
    assert evaluate(cli, table, "--length", 200)["results"][0]["keystrokes"] == 200


def test_a_bundle_without_thresholds_has_no_real_fmr(cli, tmp_path):
    uncalibrated_model().save(tmp_path / "raw")
    table = write_table(tmp_path / "table.parquet", range(4))
    (result,) = evaluate(cli, table, "--model", tmp_path / "raw", "--no-keys")["results"]
    assert [rate["fmr"] for rate in result["rates"]] == [None, None]
    assert "n/a" in cli("evaluate", table, "--device", "touch").stdout


def test_an_entry_of_another_length_counts_as_rejected(cli, tmp_path):
    texts = ["password12"] * 9 + ["password123"]
    typed = {str(p): [type_text(p, n, text) for n, text in enumerate(texts)] for p in range(6)}
    table = populations.write_table(tmp_path / "entries.parquet", typed)
    (result,) = evaluate(cli, table, "--fixed-text")["results"]
    assert result["rates"][0]["fnmr"] == pytest.approx(0.2)


def test_a_watch_catches_simulated_strangers(cli, tmp_path):
    table = write_table(tmp_path / "essays.parquet", range(4), sessions=1, keystrokes=1300)
    rows = evaluate(cli, table, "--watch")
    assert [row["own_keystrokes"] for row in rows] == [4 * 800] * 4
    assert rows[0]["median"] <= rows[-1]["median"] <= 300


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "needs 2 people"),
        (("--watch",), "700 keystrokes"),
        (("--where", "text"), "COLUMN="),
        (("--fixed-text",), "10 sessions of 8"),
        (("--fixed-text", "--watch"), "not both"),
    ],
)
def test_bad_input_names_the_cause(cli, tmp_path, arguments, cause):
    table = write_table(tmp_path / "table.parquet", range(3), sessions=2, keystrokes=20)
    ran = cli("evaluate", table, *arguments)
    assert (ran.returncode, cause in ran.stderr) == (2, True)


def test_the_card_covers_the_corpora_that_are_there(cli, tmp_path):
    assert "has none of" in cli("card", tmp_path).stderr
    (tmp_path / "aalto_desktop").mkdir()
    write_table(tmp_path / "aalto_desktop" / "test.parquet", range(4))
    rows = json.loads(cli("card", tmp_path, "--json").stdout)["rows"]
    assert {row["enrol"] for row in rows} == {1, 5, 10}
    assert {row["figures"]["keystrokes"] for row in rows} == {10, 15, 25, 50}
    assert "--figure must be" in cli("card", tmp_path, "--figure", tmp_path / "a.txt").stderr
    page = cli("card", tmp_path, "--figure", tmp_path / "who.svg").stdout
    assert "Impostors who pass" in (tmp_path / "who.svg").read_text()
    assert all(part in page for part in ("no key codes", "slowest third", "90th percentile"))
