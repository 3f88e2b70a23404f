import json

import numpy as np
import onnxruntime
import pytest
import torch
from torch import nn

from keygait.errors import KeygaitError
from keygait.research.training.export import export_onnx
from keygait.research.training.loop import Task, fit
from keygait.research.training.schedule import Schedule

SCHEDULE = Schedule(
    steps=25, validate_every=10, learning_rate=0.05, shape="one-cycle", gradient_clip=1.0
)


class Sum(Task):
    """Learn to add three numbers. Validation reports `rates` in turn, and stops past the last."""

    def __init__(self, *rates):
        super().__init__()
        torch.manual_seed(0)
        self.network = nn.Sequential(
            nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Dropout(0.1), nn.Linear(8, 1)
        )
        self.rates, self.seen = list(rates), []

    def forward(self):
        numbers = torch.randn(32, 3)
        return (self.network(numbers)[:, 0] - numbers.sum(1)).square().mean()

    def orthogonal(self):
        return [self.network[0].weight]

    def validate(self):
        if not self.rates:
            raise KeyboardInterrupt
        self.seen.append({name: t.clone() for name, t in self.state_dict().items()})
        self()
        return {"validation_eer": self.rates.pop(0)}


def same(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


def test_loss_falls_and_history_is_saved(tmp_path):
    task = Sum(0.3, 0.2, 0.1)
    task.orthogonal = list
    history = fit(task, SCHEDULE, tmp_path)
    assert [row["step"] for row in history] == [10, 20, 25]
    assert history[-1]["loss"] < Sum()().item() / 4
    assert json.loads((tmp_path / "history.json").read_text()) == history


def test_muon_reaches_the_same_loss_in_more_steps():
    """Its steps are scaled to a matrix's size, and this one is tiny."""
    history = fit(Sum(*[0.1] * 5), SCHEDULE.model_copy(update={"steps": 50}))
    assert history[-1]["loss"] < Sum()().item() / 4


@pytest.mark.parametrize(("keep", "kept"), [("best", 1), ("last", 2)])
def test_keeps_the_weights_as_they_were_before_validation(keep, kept):
    task = Sum(0.3, 0.1, 0.2)
    fit(task, SCHEDULE.model_copy(update={"keep": keep}))
    assert [same(task.state_dict(), seen) for seen in task.seen] == [i == kept for i in range(3)]


@pytest.mark.parametrize("rates", [(0.3, 0.2, 0.1), (0.1, 0.2, 0.3)])
def test_interrupted_run_resumes_to_the_same_result(tmp_path, rates):
    whole = Sum(*rates)
    expected = fit(whole, SCHEDULE)
    with pytest.raises(KeyboardInterrupt):
        fit(Sum(rates[0]), SCHEDULE, tmp_path)
    resumed = Sum(*rates[1:])
    history = fit(resumed, SCHEDULE, tmp_path)
    assert same(resumed.state_dict(), whole.state_dict())
    assert [row["loss"] for row in history] == [row["loss"] for row in expected]


def test_changed_recipe_and_damaged_checkpoint_are_refused(tmp_path):
    fit(Sum(0.3, 0.2, 0.1), SCHEDULE, tmp_path)
    with pytest.raises(KeygaitError, match=r"different schedule\.seed"):
        fit(Sum(), SCHEDULE.model_copy(update={"seed": 1}), tmp_path)
    checkpoint = tmp_path / "checkpoint.safetensors"
    checkpoint.write_bytes(checkpoint.read_bytes()[:-9])
    with pytest.raises(KeygaitError, match="damaged"):
        fit(Sum(), SCHEDULE, tmp_path)


def test_a_checkpoint_of_other_data_is_refused(tmp_path):
    def task(data):
        made = Sum(0.3, 0.2, 0.1)
        made.register_buffer("table", torch.tensor(data), persistent=False)
        return made

    history = fit(task([1, 2]), SCHEDULE, tmp_path)
    assert fit(task([1, 2]), SCHEDULE, tmp_path) == history
    with pytest.raises(KeygaitError, match="different content of the data"):
        fit(task([1, 3]), SCHEDULE, tmp_path)


def test_divergence_is_named():
    with pytest.raises(KeygaitError, match="diverged"):
        fit(Sum(0.5), Schedule(steps=5, learning_rate=1e30))


def test_one_cycle_peaks_once_and_never_stalls():
    rates = np.array([SCHEDULE.rate_at(step) for step in range(SCHEDULE.steps)])
    assert rates.min() > 0
    assert rates.max() == pytest.approx(SCHEDULE.learning_rate)
    assert np.count_nonzero(np.diff(np.sign(np.diff(rates)))) == 1


def test_export_takes_any_batch_and_names_no_file():
    network = Sum().network
    onnx = export_onnx(network, {"x": torch.zeros(2, 3)}, ["y"], {"x": {0: "batch"}})
    numbers = torch.randn(5, 3)
    [result] = onnxruntime.InferenceSession(onnx).run(["y"], {"x": numbers.numpy()})
    np.testing.assert_allclose(result, network(numbers).detach(), atol=1e-6)
    assert b".py" not in onnx
