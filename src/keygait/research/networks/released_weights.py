"""Read the weights that the Transformer paper's authors released."""

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from keygait.errors import KeygaitError
from keygait.research.networks.released import ReleasedTransformer

LENGTH = 50
_BRANCHES = (
    ("horizontal", "pos_encoding_h", "transformer.model", "encoder", 10),
    ("vertical", "pos_encoding_v", "v_transformer.model", "encoder_v", 1),
)
_PAIR = {"weight": "a_2", "bias": "b_2"}


def read_tensors(path: Path) -> Any:
    """Load a `.pt` file. Only tensors are read from it: none of its code can run."""
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            return torch.load(file, map_location="cpu", weights_only=True)
        # Broken archives and pickles raise errors of nearly every kind.
        except Exception:
            raise KeygaitError(
                f"{path} is not a file of PyTorch weights: it is cut short, of another format, "
                "or holds more than tensors"
            ) from None


def read_checkpoint(path: Path) -> ReleasedTransformer:
    """The network in the authors' `.pt` file."""
    weights = read_tensors(path)
    try:
        return from_released(weights)
    except KeygaitError as error:
        raise KeygaitError(f"{path} is not the released keystroke Transformer: {error}") from None


def from_released(weights: object) -> ReleasedTransformer:
    """The network, in eval mode, with a state dict in the authors' names and shapes."""
    if not isinstance(weights, Mapping):
        raise KeygaitError("it holds no state dict")
    network = ReleasedTransformer(LENGTH).eval()
    state = network.state_dict()
    for name, sources in _names():
        for target, source in zip(state[name].chunk(len(sources)), sources, strict=True):
            target.copy_(_fitted(source, weights.get(source), target))
    with torch.no_grad():
        if not network(torch.ones(1, LENGTH, 5)).isfinite().all():
            raise KeygaitError("its weights give no finite embedding")
    return network


def _fitted(name: str, value: object, target: Tensor) -> Tensor:
    if not isinstance(value, Tensor) or value.layout != torch.strided or value.is_meta:
        raise KeygaitError(f"it lacks the tensor {name}")
    fitted = value
    if value.ndim == target.ndim + 1:
        # The release keeps the Gaussians as a row, and the closing maps as convolutions.
        fitted = value.flatten(-2)
    elif target.ndim == 4:
        fitted = value[..., None]
    if fitted.shape != target.shape:
        raise KeygaitError(f"{name} has the wrong shape, {list(value.shape)}")
    if not value.is_floating_point() or not value.float().isfinite().all():
        raise KeygaitError(f"{name} holds something other than finite numbers")
    return fitted


def _names() -> Iterator[tuple[str, list[str]]]:
    """Each of our tensors, with those of theirs that are stacked to make it."""
    for kind in _PAIR:
        yield f"dense.{kind}", [f"dense.{kind}"]
    for branch, encoding, model, filters, layers in _BRANCHES:
        for ours, theirs in (("vectors", "embedding"), ("means", "mu"), ("variances", "sigma")):
            yield f"{branch}.encoding.{ours}", [f"{encoding}.{theirs}"]
        for kind, their_kind in _PAIR.items():
            yield f"{branch}.norm.{kind}", [f"{model}.norm.{their_kind}"]
            yield f"{branch}_filters.{kind}", [f"{filters}_{n}.{kind}" for n in range(2)]
        for layer in range(layers):
            for ours, sources in _layer_names():
                prefix = f"{model}.layers.{layer}"
                yield f"{branch}.layers.{layer}.{ours}", [f"{prefix}.{name}" for name in sources]


def _layer_names() -> Iterator[tuple[str, list[str]]]:
    for kind in ("weight", "bias", "running_mean", "running_var"):
        yield f"cnn.norm.{kind}", [f"feed_forward.bn.{kind}"]
    for kind, their_kind in _PAIR.items():
        yield f"attention_norm.{kind}", [f"sublayer.0.norm.{their_kind}"]
        yield f"cnn_norm.{kind}", [f"sublayer.1.norm.{their_kind}"]
        yield f"attention.inward.{kind}", [f"self_attn.linears.{n}.{kind}" for n in range(3)]
        yield f"attention.outward.{kind}", [f"self_attn.linears.3.{kind}"]
        for n in range(3):
            yield f"cnn.convolutions.{n}.{kind}", [f"feed_forward.encoder_{n}.{kind}"]
