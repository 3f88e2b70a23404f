import json
from pathlib import Path

import numpy as np
import pytest
import torch

from examples.own_network import Convolutions
from keygait import load_model
from keygait.keystrokes.paper_features import paper_features
from tests.populations import typists, write_table
from tests.research.training.distance.recipes import ROOT

NETWORKS = """
import torch
from torch import nn

class Encoder(nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.inward = nn.Linear(inputs, 16)
        self.layer = nn.TransformerEncoderLayer(16, 2, 16, batch_first=True)

    def forward(self, features):
        return self.layer(self.inward(features)).mean(1)

class Unpooled(Encoder):
    def forward(self, features):
        return self.inward(features)

class FixedBatch(Encoder):
    def forward(self, features):
        return self.inward(features).reshape(len(features), -1)

class Unexportable(Encoder):
    def forward(self, features):
        return self.inward(features).nanmedian(1).values

class Weightless(nn.Flatten):
    pass
"""


@pytest.fixture
def train(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(NETWORKS)
    write_table("train.parquet", typists(100, 6, 15))
    write_table("dev.parquet", typists(0, 3, 15))
    small = ["data.train=train.parquet", "data.validation=dev.parquet", "schedule.steps=2"]
    small += ["network.key_width=0"]

    def run(name):
        fields = [*small, f"network.name={name}", "network.options={}", "network.length=10"]
        sets = [part for field in fields for part in ("--set", field)]
        return cli("train", ROOT / "recipes/own-network.toml", "--out", "own", *sets)

    return run


def test_it_trains_into_a_bundle_that_paper_measures(train, cli):
    assert train("mine.py:Encoder").stdout == "Wrote own\n"
    table = cli("paper", "table1", "own", "--table", "dev.parquet", "--enrol", 5, "--json")
    [history] = json.loads(Path("own.training/history.json").read_text())
    assert json.loads(table.stdout)[0]["global_eer"] == pytest.approx(history["validation_eer"])

    Path("mine.py").write_text(NETWORKS.replace(".mean(1)", ".amax(1)"))
    assert "holds a run with a different" in train("mine.py:Encoder").stderr


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent.py:Encoder", "cannot import absent.py"),
        ("mine.py:Absent", "no class Absent that extends torch.nn.Module"),
        ("torch.nn:Linear", "cannot build torch.nn:Linear"),
        ("mine.py:Unpooled", "a batch of 3 gave [3, 10, 16]"),
        ("mine.py:FixedBatch", "other embeddings once exported"),
        ("mine.py:Unexportable", "cannot be exported"),
        ("mine.py:Weightless", "no weights"),
    ],
)
def test_an_unfit_network_is_refused_before_training(train, name, message):
    result = train(name)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
    assert not Path("own.training").exists()


def test_weights_trained_elsewhere_become_a_bundle(cli, tmp_path):
    network, weights, out = Convolutions(5, width=8).eval(), tmp_path / "w.pt", tmp_path / "out"
    torch.save(network.state_dict(), weights)
    command = ["import-checkpoint", weights, out, "--network", "examples.own_network:Convolutions"]
    assert "is no state dict of" in cli(*command).stderr
    assert cli(*command, "--set", "options.width=8", "--set", "length=30").returncode == 0
    sample = typists(0, 1, 1)["p0"][0][:30]
    expected = network(torch.from_numpy(paper_features(sample, 30))[None]).detach()
    np.testing.assert_allclose(load_model(out).embed([sample])[0].vector, expected[0], atol=1e-5)
