"""Move the rhythm network between torch and a bundle's ONNX, in both directions."""

from copy import deepcopy

import onnx
import torch
from onnx import numpy_helper

from keygait.errors import KeygaitError
from keygait.keystrokes.features import TIMING_FEATURES
from keygait.research.networks.rhythm import RhythmNetwork
from keygait.research.training.export import export_onnx


def to_onnx(network: RhythmNetwork) -> bytes:
    inputs = {
        "timings": torch.zeros(2, 9, TIMING_FEATURES),
        "keys": torch.zeros(2, 9, 3, dtype=torch.long),
    }
    outputs = ["vectors", "weights"]
    axes = {name: {0: "batch", 1: "keystroke"} for name in inputs}
    axes |= {name: {0: "batch"} for name in outputs}
    return export_onnx(network, inputs, outputs, axes, fold=False)


def from_onnx(content: bytes) -> RhythmNetwork:
    """The network that `to_onnx` exported, with its shape read from its weights."""
    weights = {
        tensor.name: torch.tensor(numpy_helper.to_array(tensor))
        for tensor in onnx.load_from_string(content).graph.initializer
    }
    try:
        heads, width = weights["weights.weight"].shape
        network = RhythmNetwork(
            width=width,
            hidden=len(weights["blocks.0.expand.weight"]),
            blocks=sum(name.endswith(".context.weight") for name in weights),
            heads=heads,
            head_size=len(weights["values.weight"]) // heads,
        )
        network.load_state_dict({name: weights[name] for name in network.state_dict()})
    except KeyError:
        raise KeygaitError("the bundle's network was not trained by a rhythm recipe") from None
    return network


def blend(network: RhythmNetwork, start: RhythmNetwork, share: float) -> None:
    """Move the weights a `share` of the way back to those that training began with."""
    earlier = grown(start, deepcopy(network)).state_dict()
    for name, weight in network.state_dict().items():
        weight.lerp_(earlier[name], share)


def grown(start: RhythmNetwork, network: RhythmNetwork) -> RhythmNetwork:
    """`network` with the weights of `start`. It may have more blocks, and wider ones.

    What is new writes nothing at first, so the two begin with the same scores.
    """
    weights = network.state_dict()
    for name, weight in weights.items():
        if name.endswith(".contract.weight"):
            weight.zero_()
    for name, old in start.state_dict().items():
        new = weights.get(name)
        if (
            new is None
            or (new.shape != old.shape and not name.startswith("blocks."))
            or (new.numel() < old.numel())
        ):
            raise KeygaitError(
                "network must have the width, heads and head_size of the start bundle's, and "
                "no fewer blocks or hidden units"
            )
        new[tuple(map(slice, old.shape))] = old
    return network
