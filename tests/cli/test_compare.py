import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from keygait import metrics
from keygait.research.systems.registry import SYSTEMS
from tests.browser import browser, page  # noqa: F401
from tests.populations import typists, write_table

EXAMPLE = f"{Path(__file__).parents[2] / 'examples/own_system.py'}:Quartiles"
OWN = """
import numpy as np
from keygait.research.systems import System

class Tempo(System):
    def __init__(self, sign=-1, fails_on=None):
        self.sign, self.fails_on = sign, fails_on
    def fit(self, background):
        with open("fits", "a") as log:
            log.write("x")
    def enrol(self, accesses):
        assert accesses[0].press.sum() != self.fails_on
        return np.mean([np.log(a.holds).mean() for a in accesses])
    def score(self, template, access):
        return self.sign * abs(np.log(access.holds).mean() - template)

class Broken(Tempo):
    def fit(self, background):
        raise RuntimeError
"""
TEMPO = "own.py:Tempo"
TEST_PEOPLE = typists(5, 6, 15)


@pytest.fixture
def compare(cli, tmp_path, monkeypatch):
    """Runs `compare` on a small corpus, leaving the figures undrawn unless asked for."""
    monkeypatch.chdir(tmp_path)
    Path("own.py").write_text(OWN)
    write_table("train.parquet", typists(100, 20, 15))
    write_table("dev.parquet", typists(0, 5, 15))
    write_table("test.parquet", TEST_PEOPLE)

    def run(*arguments, draw=False):
        with monkeypatch.context() as patch:
            if not draw:
                patch.setattr("keygait.research.reports.study_files.write_figures", lambda *_: {})
            return cli("compare", *arguments, "--data", ".", "--out", "out")

    return run


def report():
    return json.loads(Path("out/report.json").read_text())


def scores(name, group):
    table = pl.read_csv(Path("out", report()["systems"][name]["scores"][group]))
    same = (table["bio_ref_subject_id"] == table["probe_subject_id"]).to_numpy()
    values = np.nan_to_num(table["score"].to_numpy(), nan=-np.inf)
    return values[same], values[~same]


def test_systems_are_listed(cli):
    assert [row["name"] for row in json.loads(cli("systems", "--json").stdout)] == list(SYSTEMS)
    assert "A@t-norm" in cli("systems").stdout


def test_the_table_follows_from_the_score_files(compare, cli):
    done = compare(EXAMPLE, TEMPO, "--json")
    assert (done.returncode, json.loads(done.stdout)) == (0, report())
    for name, figures in report()["systems"].items():
        threshold = metrics.eer_threshold(*scores(name, "dev"))
        genuine, impostor = scores(name, "test")
        assert (len(genuine), len(impostor)) == (30, 150)
        assert figures["far"]["value"] == pytest.approx(np.mean(impostor >= threshold))
        assert figures["frr"]["value"] == pytest.approx(np.mean(genuine < threshold))
        assert figures["eer"]["value"] == pytest.approx(metrics.eer(genuine, impostor))
        assert figures["hter"]["low"] <= figures["hter"]["value"] <= figures["hter"]["high"] < 0.5
        assert cli("metrics", Path("out", figures["scores"]["test"])).returncode == 0


def test_a_rerun_does_only_what_changed(compare):
    def fits(*arguments):
        Path("fits").write_text("")
        assert compare(*arguments).returncode == 0
        return len(Path("fits").read_text())

    assert fits(TEMPO, f"{TEMPO}@t-norm", f"{TEMPO}@calibrated+{TEMPO}@as-norm") == 1
    first = report()["systems"][TEMPO]
    assert fits(TEMPO, f"{TEMPO}@t-norm") == 0
    assert report()["systems"][TEMPO] == first
    assert fits(f"{TEMPO}+{TEMPO}@t-norm") == 0
    assert fits(TEMPO, "--set", "data.length=30") == 1
    for saved in Path("out/finished").iterdir():
        saved.write_bytes(saved.read_bytes()[:100])
    assert fits(TEMPO) == 1
    Path("own.py").write_text(OWN + "# edited")
    assert fits(TEMPO) == 1


def test_choosing_settings_leaves_the_test_people_unscored(compare):
    assert "flatters" in compare(TEMPO, "--dev-only").stdout
    assert not list(Path("out").rglob("*test*"))


def test_a_failure_on_one_person_is_reported_and_counted(compare):
    unlucky = TEST_PEOPLE["p7"][0].press.sum()
    done = compare("--set", f"systems.fussy={{system='{TEMPO}', fails_on={unlucky}}}", "fussy")
    assert done.returncode == 0
    assert "fussy failed on p7 (enrol: AssertionError at own.py:12)" in done.stderr
    figures = report()["systems"]["fussy"]
    assert figures["failed_trials"] == 30
    assert figures["frr"]["value"] >= 1 / 6
    assert [np.isinf(side).sum() for side in scores("fussy", "test")] == [5, 25]


def test_a_broken_system_spares_the_others(compare):
    done = compare("own.py:Broken", TEMPO)
    assert done.returncode == 2
    assert "own.py:Broken gave no scores: RuntimeError at own.py:" in done.stderr
    assert list(report()["systems"]) == [TEMPO]
    assert compare("own.py:Broken", draw=True).returncode == 2


def test_a_reversed_system_is_marked_and_is_worse(compare):
    done = compare(TEMPO, "far", "--set", f"systems.far={{system='{TEMPO}', sign=1}}")
    assert "far scores impostors higher" in done.stderr
    (difference,) = report()["questions"][0]["differences"]
    assert difference["verdict"] == "worse"
    assert difference["confidence"] > 0.99


def test_a_wrong_name_stops_everything_at_once(compare):
    done = compare(TEMPO, "gmm-mpa")
    assert (done.returncode, Path("fits").exists()) == (2, False)
    assert "Did you mean gmm-map?" in done.stderr


def test_the_page_stands_alone_and_names_stay_text(compare, page):  # noqa: F811
    name = "<img src=x onerror=alert(1)> $a_$"
    write_table("test.parquet", {f"={person}": own for person, own in TEST_PEOPLE.items()})
    Path("study.toml").write_text(
        f"title = '</title><b>x'\nsystems = {{ '{name}'.system = '{TEMPO}', glds-svm = {{}} }}"
    )
    assert compare("study.toml", draw=True).returncode == 0
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 400, "height": 800})
    page.set_content(Path("out/report.html").read_text(encoding="utf-8"))
    assert not [url for url in requests if not url.startswith("data:")]
    assert page.title() == "</title><b>x"
    assert page.locator("tbody th").first.inner_text() == name
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True, True]
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    assert "\n'=p5,'=p5," in Path("out/scores/glds-svm-test.csv").read_text()
