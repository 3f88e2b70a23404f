import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from keygait import Sample, load_model
from keygait.model.model import Model
from keygait.research.training import loop
from keygait.research.training.checkpoint import read_history
from keygait.research.training.distance.architectures import (
    build_network,
    network_inputs,
    to_bundle,
)
from keygait.research.training.distance.distance_recipe import (
    DistanceSchedule,
    Learning,
    Loss,
    Network,
)
from keygait.research.training.distance.inputs import Inputs
from keygait.research.training.distance.task import DistanceTask
from keygait.research.training.schedule import Schedule
from keygait.research.training.step import cpu_has_bfloat16
from tests import tables
from tests.conftest import ROOT
from tests.populations import typists, write_table
from tests.research.training.distance.recipes import NETWORKS, committed
from tests.typists import typing

RECIPE = """
kind = "distance"
network = { name = "cnn-rnn", length = 10 }
data = { train = "train.parquet", validation = "dev.parquet", credit = "Simulated typists." }
loss = { triplets = 8 }
schedule = { steps = 6, validate_every = 2 }
"""


@pytest.fixture
def train(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("small.toml").write_text(RECIPE)
    write_table("train.parquet", typists(100, 6, 15))
    write_table("dev.parquet", typists(0, 3, 15))
    return lambda *arguments: cli("train", "small.toml", *arguments)


def small_task(name, loss):
    """Eight simulated typists, whose timings are in seconds as the networks get them."""
    depth = {"layers": 1} if name.startswith("transformer") else {}
    network = Network(name=name, length=10, **depth)
    learning = Learning(
        network=network, loss=Loss(triplets=16, **loss), schedule=DistanceSchedule(steps=1)
    )
    inputs = Inputs.of(network, typists(0, 8, 4))
    return DistanceTask(learning, inputs, inputs)


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("recipe", ["paper", "tuned"])
def test_a_bundle_scores_as_its_network_does(name, recipe):
    network = committed(f"{recipe}-{name}").network.model_copy(update={"length": 10, "layers": 1})
    samples = [typing(0, n, 3 * n + 1) for n in range(4)] + [Sample(press_ms=[0])]
    features = network_inputs(network, samples)
    module = build_network(network, features.repeat(50, 1, 1))
    model = Model(to_bundle(network, module, card=""))
    vectors = module(features).detach()
    expected = -(vectors[:2, None] - vectors[2:]).norm(dim=2).mean(0)
    scores = model.score_matrix([model.enrol(samples[:2])], samples[2:])
    np.testing.assert_allclose(scores[0], expected, atol=1e-4)


def test_the_paper_ends_in_a_softmax_of_64():
    features = torch.rand(2, 10, 5)
    vectors = build_network(Network(name="transformer", length=10, layers=1), features)(features)
    assert vectors.shape == (2, 64)
    torch.testing.assert_close(vectors.sum(1), torch.ones(2))


@pytest.mark.parametrize(
    "loss",
    [{}, {"mining": "semi-hard"}, {"mining": "hard"}, {"name": "contrastive"}, {"name": "softmax"}],
    ids=str,
)
def test_every_loss_falls(loss):
    schedule = Schedule(steps=32, validate_every=8, learning_rate=0.01)
    first, *_, last = loop.fit(small_task("cnn-rnn", loss), schedule)
    assert last["loss"] < 0.85 * first["loss"]


@pytest.mark.parametrize("name", NETWORKS)
def test_bfloat16_gives_nearly_the_loss_of_float32(name):
    exact, rounded = (
        loop.fit(small_task(name, {}), Schedule(steps=1, cpu_bfloat16=on))[0]["loss"]
        for on in (False, True)
    )
    assert rounded == pytest.approx(exact, rel=0.02)
    assert (rounded != exact) == (name.startswith("transformer") and cpu_has_bfloat16())


def test_validation_changes_no_weight_and_no_statistic():
    validated, unwatched = small_task("cnn-rnn", {}), small_task("cnn-rnn", {})
    unwatched.validate = dict
    for task in (validated, unwatched):
        loop.fit(task, Schedule(steps=3, validate_every=1, keep="last"))
    torch.testing.assert_close(validated.state_dict(), unwatched.state_dict(), rtol=0, atol=0)


def test_an_interrupted_run_resumes_to_the_same_bundle(train, monkeypatch):
    assert train().stdout == "Wrote runs/small\n"
    assert "Simulated typists." in Path("runs/small/card.md").read_text()

    def interrupt(*arguments, save=loop.save_checkpoint):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(loop, "save_checkpoint", interrupt)
        assert train("--out", "second").returncode != 0
    assert [row["step"] for row in read_history(Path("second"))] == [2]
    assert train("--out", "second").returncode == 0
    assert load_model("second").id == load_model("runs/small").id

    write_table("train.parquet", typists(200, 6, 15))
    assert "different content of the data" in train().stderr


# Like a recipe with a teacher, it trains twice. Each process then saves the weights that it kept.
TWICE = """
import runpy
from unittest import mock

import torch
from keygait.research.training.distance import train_distance
from keygait.research.training.kinds import train_recipe
from keygait.research.training.processes import rank
from pathlib import Path

def fit(task, *arguments, fit=train_distance.fit):
    task.validate = iter([{"validation_eer": rate} for rate in (0.2, 0.1, 0.3)]).__next__
    history = fit(task, *arguments)
    torch.save([weight.detach() for weight in task.parameters()], f"{rank()}.pt")
    return history

made = mock.Mock(wraps=torch.distributed.init_process_group)
with mock.patch("torch.distributed.init_process_group", made):
    with mock.patch.object(train_distance, "fit", fit):
        train_recipe(Path("small.toml"), Path("first"))
    try:
        runpy.run_module("keygait", run_name="__main__")
    finally:
        assert made.call_count == 1
"""


def test_two_processes_share_the_training(train):
    Path("twice.py").write_text(TWICE)
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    launch += ["--local-addr=127.0.0.1", "--nproc-per-node=2"]
    result = subprocess.run(
        [*launch, "twice.py", "train", "small.toml"],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert (result.returncode, result.stdout) == (0, "Wrote runs/small\n"), result.stderr
    torch.testing.assert_close(torch.load("0.pt"), torch.load("1.pt"), rtol=0, atol=0)
    assert "6 steps of 16 triplets" in Path("runs/small/card.md").read_text()
    # Process 0 draws a lone run's batches, so the weights differ by its partner's gradients.
    train("--out", "alone")
    assert load_model("alone").id != load_model("runs/small").id
    assert "different number of processes" in train().stderr


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("loss.margn=1", "loss.margn: unknown field"),
        ("loss.mining=hardest", "'random', 'semi-hard' or 'hard'"),
        ("loss={name='softmax', mining='hard'}", "no negatives to mine"),
        ("network={name='transformer-released', length=25}", "multiple of 10"),
        ("network.name=lstm", "or your own file.py:Class"),
        ("network.layers=2", "cnn-rnn has no choice of layers"),
        ("network.dropout=1.0", "dropout must be"),
        ("loss.teacher=absent", "absent is not a bundle"),
        ("calibrate={}", "people with 450 keystrokes"),
        ("schedule.steps=0", "schedule.steps"),
        ("schedule", "expected FIELD=VALUE"),
        ("kind=other", "kind must be one of"),
        ("data.train=absent.parquet", "absent.parquet is not a file"),
        ("data.train=small.toml", "not a Parquet table"),
        ("data.train=dev.parquet", "must not overlap"),
        ("data.train=one.parquet", "needs at least 2 people"),
        ("data.validation=brief.parquet", "it has 0, out of 3 people"),
    ],
)
def test_a_bad_recipe_or_table_is_refused_before_training(train, setting, message):
    write_table("one.parquet", typists(50, 1, 15))
    write_table("brief.parquet", typists(50, 3, 2))
    result = train("--set", setting)
    assert result.returncode == 2
    assert message in result.stderr
    assert not Path("runs").exists()


def test_the_shipped_recipe_makes_a_bundle_with_thresholds(cli, tmp_path):
    groups = {"train": range(20), "validation": range(100, 125), "shared_keyboard": range(200, 203)}
    shrunk = ["network.layers=1", "network.length=10", "schedule.steps=2", "loss.teacher=bundled"]
    for name, people in groups.items():
        table = tables.write_table(tmp_path / f"{name}.parquet", people, sessions=1, keystrokes=750)
        shrunk.append(f"data.{name}={table}")
    recipe, out = ROOT / "recipes/shipped-transformer.toml", tmp_path / "bundle"
    result = cli("train", recipe, "--out", out, *(f"--set={each}" for each in shrunk))
    assert result.returncode == 0, result.stderr
    model = load_model(out)
    assert np.isfinite(model.threshold(model.enrol([typing(0, 0, 50)]), 0.01))


def test_the_desktop_recipes_give_every_network_one_budget():
    recipes = [committed(name) for name in NETWORKS]
    assert [recipe.network.name for recipe in recipes] == NETWORKS
    assert len({(recipe.schedule.steps, recipe.loss.triplets) for recipe in recipes}) == 1


def test_the_paper_recipes_hold_the_papers_values():
    written, released, typenet, _ = (committed(f"paper-{name}") for name in NETWORKS)
    for recipe in (written, released):
        assert recipe.loss == Loss(name="triplet", margin=1.0, mining="random", triplets=1024)
        assert recipe.schedule == DistanceSchedule(
            steps=29_000, validate_every=29, learning_rate=0.001
        )
    assert (typenet.schedule.steps, typenet.loss.triplets) == (200 * 150, 512)
