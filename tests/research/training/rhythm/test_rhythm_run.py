import json

import pytest

from examples.make_typists import type_text
from keygait import load_model
from keygait.research.evaluation.decisions import Scored, trials_of
from keygait.research.evaluation.logins import entry_trials
from keygait.research.protocols.recording import as_recorded
from keygait.research.training.fixed_text import task as fixed_task
from keygait.research.training.fixed_text import thresholds as fixed_thresholds
from keygait.research.training.rhythm import thresholds, train_rhythm
from keygait.research.training.rhythm.task import RhythmTask
from tests.conftest import ROOT
from tests.tables import write_table
from tests.typists import typing


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    groups = {"train": range(20), "dev": range(100, 125), "shared_keyboard": range(200, 203)}
    return {
        name: write_table(folder / f"{name}.parquet", people, sessions=1, keystrokes=750)
        for name, people in groups.items()
    }


@pytest.fixture
def train(cli, tables):
    """Runs the first bundled model's own recipe, shrunk."""
    network = "{width=16, hidden=16, blocks=1, heads=8, head_size=2}"
    schedule = "{steps=30, validate_every=10, learning_rate=0.02}"
    shrunk = [
        *(f"data.{name}={path}" for name, path in tables.items()),
        *(f"network={network}", f"schedule={schedule}", "batch.people=16", "loss.distil=1.0"),
        f"teacher={{network={network}, schedule={schedule}}}",
    ]

    def run(out, *overrides):
        settings = [f"--set={setting}" for setting in (*shrunk, *overrides)]
        return cli("train", ROOT / "recipes" / "bundled-first.toml", "--out", out, *settings)

    return run


def test_an_interrupted_run_resumes_to_the_same_calibrated_bundle(train, tmp_path, monkeypatch):
    assert train(tmp_path / "whole").returncode == 0
    history = json.loads((tmp_path / "whole.training" / "history.json").read_text())
    assert history[-1]["loss"] < history[0]["loss"]

    rounds = iter(range(4))
    with monkeypatch.context() as patch:
        validate = RhythmTask.validate
        patch.setattr(RhythmTask, "validate", lambda task: (next(rounds), validate(task))[1])
        with pytest.raises(StopIteration):
            train(tmp_path / "resumed")
    assert train(tmp_path / "resumed").returncode == 0

    whole, resumed = (load_model(tmp_path / name) for name in ("whole", "resumed"))
    assert resumed.revision == whole.revision
    strangers = {str(p): [typing(p, n) for n in range(15)] for p in range(300, 320)}
    figures = Scored.of(whole, trials_of(strangers, 5, 50)).figures()
    assert figures.global_eer.value < 0.15
    assert figures.rates[0].fmr.value < 0.05


def test_other_data_at_the_same_path_never_resumes_a_run(train, tmp_path, monkeypatch):
    monkeypatch.setattr(train_rhythm, "calibrate", lambda *_: load_model())
    table = tmp_path / "train.parquet"
    short = (f"data.train={table}", "schedule.steps=1", "teacher.schedule.steps=1")
    write_table(table, range(20), sessions=1, keystrokes=300)
    assert train(tmp_path / "out", *short).returncode == 0
    write_table(table, range(20, 40), sessions=1, keystrokes=300)
    ran = train(tmp_path / "out", *short)
    assert (ran.returncode, "content of the data" in ran.stderr) == (2, True)


SMALL_SITES = ["sites.count=1", "sites.people=2", "schedule.compile=false"]


@pytest.mark.parametrize(
    ("recipe", "changes", "start"),
    [
        (
            "bundled-second",
            [
                "fixed_text.network={width=16, hidden=16}",
                "fixed_text.schedule={steps=25, learning_rate=0.02}",
            ],
            "ac6b7e2c473e9dd8",
        ),
        ("bundled-third", SMALL_SITES, "b5af8b3fed3ce196"),
        ("bundled", [*SMALL_SITES, "start=tests/released/bundle-2"], "b5af8b3fed3ce196"),
    ],
)
def test_the_bundled_recipes_make_bundles_that_decide_fixed_text(
    cli, tables, tmp_path, monkeypatch, recipe, changes, start
):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(thresholds, "_trials", lambda: [(5, *[(50, as_recorded)] * 2)])
    monkeypatch.setattr(fixed_thresholds, "_cases", lambda: [(n, 9, slice(0)) for n in (1, 3)])
    monkeypatch.setattr(fixed_thresholds, "_PEOPLE", 12)
    monkeypatch.setattr(fixed_task, "_PEOPLE", 6)
    shrunk = [
        *(f"data.{name}={path}" for name, path in tables.items()),
        *("schedule.steps=1", "batch.people=4", "calibrate.review=false", *changes),
    ]
    ran = cli(
        "train", f"recipes/{recipe}.toml", "--out", tmp_path / "m", *(f"--set={s}" for s in shrunk)
    )
    assert ran.returncode == 0, ran.stderr

    model = load_model(tmp_path / "m")
    entries = {str(p): [type_text(p, n, "password12") for n in range(8)] for p in range(300, 320)}
    figures = Scored.of(model, entry_trials(entries, 3)).figures()
    assert figures.global_eer.value < 0.1
    assert figures.rates[0].fmr.value < 0.05
    assert f"from model {start}" in model.bundle.card


def test_training_people_cannot_calibrate(train, tables, tmp_path):
    ran = train(tmp_path / "out", f"data.train={tables['dev']}")
    assert (ran.returncode, "training" in ran.stderr) == (2, True)
