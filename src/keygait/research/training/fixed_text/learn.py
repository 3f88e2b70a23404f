"""From people's repeated runs of keys to the fixed-text network of a bundle."""

from pathlib import Path

import torch
from pydantic import PositiveInt

from keygait.research.networks.fixed_text import FixedTextNetwork
from keygait.research.recipe_files import Section
from keygait.research.training.export import export_onnx
from keygait.research.training.fixed_text.repeats import Repeats
from keygait.research.training.fixed_text.task import FixedTextTask
from keygait.research.training.loop import fit
from keygait.research.training.schedule import Schedule


class Network(Section):
    width: PositiveInt = 64
    hidden: PositiveInt = 96
    blocks: PositiveInt = 2


class FixedText(Section):
    """The `[fixed_text]` table of a recipe."""

    network: Network = Network()
    schedule: Schedule


def learn_fixed_text(recipe: FixedText, train: Repeats, dev: Repeats, folder: Path | None) -> bytes:
    """The trained network as ONNX. Checkpoints go in `folder`."""
    torch.manual_seed(recipe.schedule.seed)
    network = FixedTextNetwork(**dict(recipe.network))
    fit(FixedTextTask(network, train, dev), recipe.schedule, folder, recipe)
    return to_onnx(network)


def to_onnx(network: FixedTextNetwork) -> bytes:
    inputs = {"enrolled": torch.ones(1, 3, 9, 2), "probes": torch.ones(1, 4, 9, 2)}
    axes = {
        "enrolled": {1: "entry", 2: "position"},
        "probes": {1: "probe", 2: "position"},
        "scores": {1: "probe"},
    }
    return export_onnx(network, inputs, ["scores"], axes)
