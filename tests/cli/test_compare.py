import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from keygait import metrics
from keygait.research.reports.wording import conclusion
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

class Noisy(Tempo):
    def __init__(self, seed=0):
        self.seed, self.sign, self.fails_on = seed, -1, None
        self.rng = np.random.default_rng(seed)
    def fit(self, background):
        with open("fits", "a") as log:
            log.write(f"[{self.seed}]")
    def score(self, template, access):
        return self.rng.random()

class Broken(Tempo):
    def fit(self, background):
        raise RuntimeError
"""
TEMPO = "own.py:Tempo"
EXAMPLE_NAME = "quartiles"
RELEASED = Path(__file__).parents[1] / "released/report-1.json"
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
    assert difference["hter"]["low"] > 0


def test_the_report_is_sorted_and_names_the_best(compare):
    write_table("test.parquet", typists(5, 14, 15))
    far, twin = (
        f"systems.{n}={{system='{TEMPO}', sign={s}}}" for n, s in [("far", 1), ("twin", -1)]
    )
    done = compare("far", TEMPO, "--set", far)
    assert list(report()["systems"]) == [TEMPO, "far"]
    assert report()["best"] == {"system": TEMPO, "significant": True, "not_shown_to_beat": []}
    assert f"The best system here is {TEMPO}" in done.stdout
    assert f"{TEMPO} makes fewer errors" in done.stdout

    done = compare("far", TEMPO, "twin", "--set", far, "--set", twin)
    verdicts = {(p["system"], p["baseline"]): p["verdict"] for p in report()["pairs"]}
    assert verdicts == {
        (TEMPO, "twin"): "not shown",
        (TEMPO, "far"): "better",
        ("twin", "far"): "better",
    }
    assert (report()["best"], report()["tied"]) == (None, [TEMPO, "twin"])
    assert f"No system is best here: {TEMPO} and twin tie" in done.stdout
    best = {"system": TEMPO, "significant": False, "not_shown_to_beat": ["twin"]}
    close = conclusion(report() | {"best": best, "tied": []})
    assert "Its lead over twin is not significant, allowing for the 3 pairs" in close


def test_no_errors_in_ten_trials_is_not_a_rate_of_zero(compare):
    assert compare("bundled", "--set", "data.test_people=2").returncode == 0
    figures = report()["systems"]["bundled"]
    assert figures["far"]["high"] >= 0.3 <= figures["frr"]["high"]


def test_five_people_support_no_verdict(compare):
    far = f"systems.far={{system='{TEMPO}', sign=1}}"
    done = compare(TEMPO, "far", "--set", far, "--set", "data.test_people=5")
    assert [pair["verdict"] for pair in report()["pairs"]] == ["not shown"]
    assert "5 test people are too few" in done.stdout
    assert "needs at least 6" in done.stdout


def test_only_systems_that_take_a_seed_run_again(compare):
    noisy = 'systems."own.py:Noisy".seed=10'
    assert compare(TEMPO, "own.py:Noisy", "--set", noisy, "--seeds", 3).returncode == 0
    assert Path("fits").read_text() == "x[10][11][12]"
    figures = report()["systems"]["own.py:Noisy"]
    hters = [seed["hter"] for seed in figures["seeds"]]
    assert len(set(hters)) == 3
    assert figures["hter"]["value"] == pytest.approx(np.mean(hters))
    table = pl.read_csv("out/tables/error-rates.csv").rows_by_key("system", named=True, unique=True)
    assert table["own.py:Noisy"]["hter_deviation"] == pytest.approx(np.std(hters, ddof=1))
    assert table[TEMPO]["seeds"] == 1
    assert len(list(Path("out/scores").iterdir())) == 8


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("systems.digraph_svm.digraphs=40", "not compared. Did you mean digraph-svm?"),
        ("systems.pohmm.rounds=3", "'pohmm', which is not compared"),
        ("grids.digraph-svm.digraphs=[10, 40]", "only the systems named are run"),
    ],
)
def test_an_override_that_would_do_nothing_is_refused(compare, override, message):
    done = compare("digraph-svm@z-norm", "--set", override)
    assert (done.returncode, message in done.stderr) == (2, True)


def test_a_run_removes_the_last_runs_files_and_no_others(compare):
    compare(TEMPO, f"{TEMPO}@z-norm")
    Path("out/scores/mine-test.csv").write_text("mine")
    compare(TEMPO, "--dev-only")
    found = {path.relative_to("out").as_posix() for path in Path("out").glob("[stf]*s/*")}
    assert found == {*report()["files"], "scores/mine-test.csv"}
    assert not [name for name in report()["files"] if "z-norm" in name or "pairs" in name]


def test_a_released_report_is_still_what_a_study_writes(compare):
    released = json.loads(RELEASED.read_text())
    Path("out/scores").mkdir(parents=True)
    Path("out/report.json").write_text(RELEASED.read_text())
    stale = Path("out", released["systems"][EXAMPLE_NAME]["scores"]["test"])
    stale.write_text("")
    compare(TEMPO)
    assert not stale.exists()

    compare(TEMPO, EXAMPLE_NAME, "--set", f"systems.{EXAMPLE_NAME}.system={EXAMPLE}")
    # Times, intervals and titles may change, and so may the corpus's temporary name.
    free = {"low", "high", "ask", "corpus", "fit_seconds", "enrol_seconds", "trial_seconds"}

    def check(old, new, key=None):
        assert type(new) is type(old), key
        if isinstance(old, dict):
            for name in old:
                check(old[name], new[name], name)
        elif isinstance(old, list):
            for pair in zip(old, new, strict=True):
                check(*pair, key)
        elif key not in free:
            assert new == pytest.approx(old), key

    check(released, report())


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
    assert name in page.locator("tbody th").all_inner_texts()
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True, True]
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    clipped = "[...document.querySelectorAll('div')].some(d => d.scrollWidth > d.clientWidth)"
    assert not page.evaluate(clipped)
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 960})
    assert not page.evaluate(clipped)
    assert "\n'=p5,'=p5," in Path("out/scores/glds-svm-test.csv").read_text()
    assert Path("out/figures/det-1.pdf").read_bytes().startswith(b"%PDF")
