"""Share training between the processes that `torchrun` starts."""

import atexit
import os
from typing import TypeVar

import torch
from torch import distributed

Value = TypeVar("Value")


def rank() -> int:
    """This process's number. Process 0 validates and writes files."""
    return int(os.environ.get("RANK", 0))


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def training_device() -> torch.device:
    """This process's GPU, or else the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device("cpu")


def join(device: torch.device) -> None:
    """Connect to the other processes, if there are any.

    The group lasts until the program ends. A second one would read the first one's addresses
    from torchrun's store, and hang.
    """
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if process_count() > 1 and not distributed.is_initialized():
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
        atexit.register(distributed.destroy_process_group)


def gather(own: Value) -> list[Value]:
    """Every process's value, in the order of their numbers. It waits for all of them."""
    values = [own] * process_count()
    if process_count() > 1:
        distributed.all_gather_object(values, own)
    return values
