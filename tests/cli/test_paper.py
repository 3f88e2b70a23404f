import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from matplotlib.image import imread

from benchmarks.plain_transformer import PlainTransformer
from keygait import Sample, load_model, metrics
from tests.populations import typists, write_table
from tests.toy_models import uncalibrated_model

PEOPLE = typists(0, 6, 15)
ON_TOY = ("toy", "--table", "test.parquet")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    uncalibrated_model().save("toy")
    write_table("test.parquet", PEOPLE)


def test_the_released_weights_give_the_authors_embeddings(cli, data):
    [weights] = (data / "released_model").glob("*.pt")
    assert cli("import-checkpoint", weights, "out").stdout == "Wrote out\n"
    cases = json.loads((data / "released_model/expected.json").read_text())
    expected = np.array([case.pop("embedding") for case in cases])
    # The authors' code reads the first 50 keystrokes, and a bundle pools all of a longer sample.
    model, samples = load_model("out"), [Sample(**case)[:50] for case in cases]
    np.testing.assert_allclose([e.vector for e in model.embed(samples)], expected, atol=1e-5)
    distance = np.linalg.norm(expected[:5] - expected[-1], axis=1).mean()
    assert model.score(model.enrol(samples[:5]), samples[-1]) == pytest.approx(-distance, abs=1e-5)
    assert not model.devices


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("made",)


def released_with(name, tensor):
    return PlainTransformer().state_dict() | {name: tensor}


@pytest.mark.parametrize(
    ("content", "kept", "message"),
    [
        (lambda: PlainTransformer().state_dict(), 500_000, "cut short"),
        (dict, 0, "not a file of PyTorch weights"),
        (lambda: {"dense.weight": MakesAFolder()}, None, "holds more than tensors"),
        (lambda: torch.zeros(3), None, "no state dict"),
        (lambda: torch.nn.Linear(2, 2).state_dict(), None, "lacks the tensor dense.weight"),
        (lambda: released_with("dense.bias", torch.zeros(32)), None, "wrong shape, [32]"),
        (lambda: released_with("dense.bias", torch.zeros(64) / 0), None, "finite numbers"),
        (lambda: released_with("pos_encoding_h.sigma", -torch.ones(1, 20)), None, "no finite"),
    ],
)
def test_a_truncated_or_foreign_checkpoint_is_refused(cli, content, kept, message):
    torch.save(content(), "file.pt")
    Path("file.pt").write_bytes(Path("file.pt").read_bytes()[:kept])
    result = cli("import-checkpoint", "file.pt", "out")
    assert result.returncode == 2
    assert message in result.stderr
    assert not Path("out").exists()
    assert not Path("made").exists()


def plain_rates(enrol, length):
    model = load_model("toy")
    people = [[sample[:length] for sample in own] for own in PEOPLE.values()]
    templates = [model.enrol(own[:enrol]) for own in people]
    scores = model.score_matrix(templates, [s for own in people for s in own[10:]])
    scores, own = scores.reshape(6, 6, 5), np.eye(6, dtype=bool)
    sides = scores[own], scores[~own].reshape(6, -1)
    return {"average_eer": metrics.average_eer(*sides), "global_eer": metrics.eer(*sides)}


def test_table1_and_lengths_give_the_protocols_rates(cli):
    rows = json.loads(cli("paper", "table1", *ON_TOY, "--json").stdout)
    assert rows == [{"system": "toy", "enrol": e} | plain_rates(e, 50) for e in (1, 5, 10)]
    rows = json.loads(cli("paper", "lengths", *ON_TOY, "--length", 6, "--json").stdout)
    assert rows == [{"system": "toy", "length": 6} | plain_rates(5, 6)]
    measured, published = cli("paper", "table1", *ON_TOY).stdout.split("Published")
    assert f"{plain_rates(1, 50)['global_eer']:.2%}" in measured
    assert "3.84%" in published


def test_ranks_take_the_bundled_model_too(cli):
    lines = cli("paper", "ranks", "bundled", *ON_TOY, "--enrol", 5).stdout.splitlines()
    assert [line.split()[:3] for line in lines[1:]] == [["bundled", "5", "6"], ["toy", "5", "6"]]


def test_table2_sets_each_system_beside_its_published_figure(cli):
    write_table("train.parquet", typists(100, 10, 15))
    write_table("dev.parquet", typists(50, 2, 15))
    result = cli("paper", "table2", "digraph-svm", "toy", "--data", ".", "--json")
    digraphs, toy = json.loads(result.stdout)
    assert (digraphs["published"], toy["published"]) == (0.292, None)
    assert toy["average_eer"] == plain_rates(5, 50)["average_eer"]


@pytest.mark.parametrize(
    "command", [("det", *ON_TOY), ("tsne", *ON_TOY, "--people", 2), ("curves", "toy")]
)
def test_figures_are_drawn(cli, command):
    Path("toy.training").mkdir()
    rows = [{"step": step, "validation_eer": 1 / step} for step in (10, 20)]
    Path("toy.training/history.json").write_text(json.dumps(rows))
    assert cli("paper", *command, "--out", "new/figure.png").returncode == 0
    coloured = np.ptp(imread("new/figure.png")[..., :3], axis=2) > 0.3
    assert coloured.sum() > 100


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (("table1", "absent", "--table", "test.parquet"), "absent is not a bundle"),
        (("table1", "toy", *ON_TOY), "named twice"),
        (("table1", "toy", "--table", "brief.parquet"), "2 people with 15 sessions"),
        (("ranks", *ON_TOY, "--enrol", 11), "--enrol"),
        (("det", *ON_TOY, "--out", "test.parquet"), "must end in .png"),
        (("curves", "toy"), "`keygait train` writes it"),
    ],
)
def test_bad_input_is_named(cli, command, message):
    write_table("brief.parquet", typists(0, 3, 2))
    result = cli("paper", *command)
    assert result.returncode == 2
    assert message in result.stderr
