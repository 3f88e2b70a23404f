"""The training loop of every network."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from keygait.errors import KeygaitError
from keygait.progress import progress_bar
from keygait.research.training.checkpoint import (
    History,
    digest,
    restore_checkpoint,
    save_checkpoint,
)
from keygait.research.training.processes import gather, join, process_count, rank, training_device
from keygait.research.training.schedule import Schedule
from keygait.research.training.step import Stepper, under

_CLOCKS = {"seconds": time.perf_counter, "cpu_seconds": time.process_time}


class Task(nn.Module, ABC):
    """A network with its data and its loss.

    Data lives in non-persistent buffers: it moves to the device and stays out of checkpoints.
    Call `torch.manual_seed(schedule.seed)` before making one, so that every run and every process
    starts from the same weights.
    """

    network: nn.Module

    @abstractmethod
    def forward(self) -> Tensor:
        """Draw a batch from torch's global generator and return its loss.

        A CUDA graph replays this: shapes must not vary, and nothing may wait for the GPU.
        """

    @abstractmethod
    def validate(self) -> dict[str, float]:
        """Measure the network. The lowest `validation_eer` marks the best weights."""

    def orthogonal(self) -> list[Tensor]:
        """The matrices that Muon updates in place of AdamW. With any, no CUDA graph is used."""
        return []

    def data(self) -> list[Tensor]:
        """All that the task learns from and validates on. A checkpoint is tied to its content.

        These are the non-persistent buffers. Extend the list with what the task keeps elsewhere.
        """
        saved = self.state_dict()
        return [buffer for name, buffer in self.named_buffers() if name not in saved]


def fit(
    task: Task, schedule: Schedule, folder: Path | None = None, recipe: BaseModel | None = None
) -> History:
    """Train a task, and leave it on the CPU in eval mode with the weights that `keep` names.

    Returns a row for each validation: `step`, mean `loss`, `seconds` and `cpu_seconds` so far, and
    the task's own measures. With a `folder` each validation also writes a checkpoint, and a later
    call with the same `recipe` and the same `task.data()` carries on from it. Under `torchrun` only
    process 0 validates and writes.
    """
    identity = (recipe.model_dump(mode="json") if recipe else {}) | {
        "schedule": schedule.model_dump(mode="json"),
        "number of processes": process_count(),
        "content of the data": digest(task.data()) if folder else None,
    }
    device = training_device()
    join(device)
    stepper = Stepper(task.to(device), schedule, device, task.orthogonal())
    kept: dict[str, Tensor] = {}

    def restore(state: Mapping[str, Tensor]) -> None:
        stepper.restore(state)
        kept.update(under("kept", state))

    history: History = []
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
        history = restore_checkpoint(folder, restore, identity)
    last = history[-1] if history else {}
    began = {name: clock() - last.get(name, 0) for name, clock in _CLOCKS.items()}
    done = int(last.get("step", 0))
    bar = progress_bar()
    bar.disable = rank() != 0
    with bar:
        job = bar.add_task("Training", total=schedule.steps, completed=done)
        for first in range(done, schedule.steps, schedule.validate_every):
            steps = range(first, min(first + schedule.validate_every, schedule.steps))
            _start_round(task, schedule.seed, first)
            total = torch.zeros((), device=device)
            for step in steps:
                total += stepper(step)
                bar.advance(job)
            row = _end_round(task, steps.stop, total.item() / len(steps))
            history.append(row | {name: clock() - began[name] for name, clock in _CLOCKS.items()})
            if schedule.keep == "last" or best_round(history) is history[-1]:
                kept.update({name: tensor.clone() for name, tensor in task.state_dict().items()})
            if folder is not None and rank() == 0:
                state = stepper.state() | {f"kept.{name}": t for name, t in kept.items()}
                save_checkpoint(folder, state, history, identity)
            bar.update(job, description=_describe(row))
    task.load_state_dict(kept)
    task.cpu().eval()
    return history


def best_round(history: History) -> dict[str, float]:
    """The row with the lowest validation EER: the latest, among equals or without any."""
    return min(reversed(history), key=lambda row: row.get("validation_eer", math.inf))


def _start_round(task: Task, seed: int, step: int) -> None:
    # Seeding each round afresh spares a checkpoint the generators of every process.
    torch.manual_seed(int(np.random.SeedSequence([seed, step, rank()]).generate_state(1)[0]))
    task.train()


def _end_round(task: Task, step: int, loss: float) -> dict[str, float]:
    loss = sum(gather(loss)) / process_count()
    if not math.isfinite(loss):
        raise KeygaitError(f"training diverged before step {step}: lower schedule.learning_rate")
    task.eval()
    with torch.no_grad():
        # Every process needs the measures, to keep the weights of the same round.
        measures = gather(task.validate() if rank() == 0 else {})[0]
    return {"step": step, "loss": loss} | measures


def _describe(row: dict[str, float]) -> str:
    rate = f", validation EER {row['validation_eer']:.2%}" if "validation_eer" in row else ""
    return f"Step {row['step']}: loss {row['loss']:.4f}{rate}"
