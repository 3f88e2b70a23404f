"""Build a network that a user wrote, named as `file.py:Class` or `module:Class`."""

import inspect
from pathlib import Path

import torch
from torch import nn

from keygait.errors import KeygaitError
from keygait.research.own_code import import_own
from keygait.research.training.distance.distance_recipe import Network


def build_own(network: Network, columns: int) -> nn.Module:
    """Call the class with the recipe's `options`, and `inputs` and `length` if it takes them."""
    kind = _own_class(network.name)
    takes = inspect.signature(kind).parameters
    shape = {"inputs": columns, "length": network.length}
    settings = {name: value for name, value in shape.items() if name in takes} | network.options
    expected = f"features [batch, {network.length}, {columns}] to embeddings [batch, size]"
    try:
        module = kind(**settings)
    except Exception as error:
        raise KeygaitError(f"cannot build {network.name}: {_cause(error)}") from error
    try:
        with torch.no_grad():
            vectors = module.eval()(torch.ones(3, network.length, columns))
    except Exception as error:
        raise KeygaitError(f"{network.name} must map {expected}: {_cause(error)}") from error
    if not isinstance(vectors, torch.Tensor) or vectors.ndim != 2 or len(vectors) != 3:
        found = list(vectors.shape) if isinstance(vectors, torch.Tensor) else type(vectors).__name__
        raise KeygaitError(f"{network.name} must map {expected}; a batch of 3 gave {found}")
    return module


def own_source(module: nn.Module) -> bytes:
    """The file that defines a user's network, so that an edited network never resumes a run."""
    path = inspect.getsourcefile(type(module))
    return Path(path).read_bytes() if path else b""


def _own_class(name: str) -> type[nn.Module]:
    place, _, class_name = name.rpartition(":")
    kind = getattr(import_own(place), class_name, None)
    if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
        raise KeygaitError(f"{place} has no class {class_name} that extends torch.nn.Module")
    return kind


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
