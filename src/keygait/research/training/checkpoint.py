"""Keep a training run on disk, so that an interrupted one resumes. Nothing is pickled."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from keygait.errors import KeygaitError

History = list[dict[str, float]]

FORMAT = "2"
HISTORY = "history.json"
_CHECKPOINT = "checkpoint.safetensors"


def training_folder(bundle: Path) -> Path:
    """Where the checkpoint and history of a bundle's training lie: beside it."""
    return Path(f"{bundle.resolve()}.training")


def read_history(bundle: Path) -> History:
    """The rows that a bundle's training has written so far."""
    path = training_folder(bundle) / HISTORY
    if not path.is_file():
        raise KeygaitError(f"{path} does not exist: `keygait train` writes it beside a bundle")
    try:
        history = TypeAdapter(History).validate_json(path.read_bytes())
    except ValidationError:
        history = []
    if not history or any("step" not in row for row in history):
        raise KeygaitError(f"{path} is not the history of a training run")
    return history


def digest(tensors: Iterable[Tensor]) -> str:
    """A name for the tensors' content."""
    hashed = hashlib.sha256()
    for tensor in tensors:
        hashed.update(str(tensor.shape).encode())
        hashed.update(tensor.detach().cpu().flatten().contiguous().view(torch.uint8).numpy().data)
    return hashed.hexdigest()


def save_checkpoint(
    folder: Path, state: Mapping[str, Tensor], history: History, recipe: Mapping[str, Any]
) -> None:
    """Replace the folder's checkpoint; an interruption leaves the earlier one whole."""
    tensors = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in state.items()}
    notes = {"format": FORMAT, "history": json.dumps(history), "recipe": json.dumps(recipe)}
    _replace(folder / HISTORY, notes["history"].encode())
    _replace(folder / _CHECKPOINT, save(tensors, notes))


def restore_checkpoint(
    folder: Path, load: Callable[[Mapping[str, Tensor]], None], recipe: Mapping[str, Any]
) -> History:
    """Give the folder's tensors to `load`, and return its history: empty if it has none."""
    path = folder / _CHECKPOINT
    if not path.exists():
        return []
    remedy = f"Delete {folder} to start afresh, or choose another --out"
    try:
        with safe_open(path, framework="pt") as file:
            notes = file.metadata() or {}
            if notes.get("format") != FORMAT:
                raise KeygaitError(f"{path} is from another version of keygait. {remedy}")
            if changed := _differences(json.loads(notes["recipe"]), recipe):
                raise KeygaitError(
                    f"{folder} holds a run with a different {', '.join(changed)}. {remedy}"
                )
            load({name: file.get_tensor(name) for name in file.offset_keys()})
    except (SafetensorError, RuntimeError, KeyError):
        raise KeygaitError(f"{path} is damaged or from another network. {remedy}") from None
    history: History = json.loads(notes["history"])
    return history


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    names = []
    for name in sorted({*old, *new}):
        before, after = old.get(name), new.get(name)
        if isinstance(before, Mapping) and isinstance(after, Mapping):
            names += [f"{name}.{inner}" for inner in _differences(before, after)]
        elif json.dumps(before) != json.dumps(after):
            names.append(name)
    return names


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
