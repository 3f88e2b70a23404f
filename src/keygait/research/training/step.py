"""One update of the weights, made as fast as the device allows."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from keygait.research.training.processes import process_count
from keygait.research.training.schedule import Schedule

# A CUDA graph can be recorded only after some ordinary steps.
_STEPS_BEFORE_GRAPH = 3


class Stepper:
    """Runs `task() -> loss`, the backward pass and AdamW. The task is already on `device`.

    Muon updates the `orthogonal` matrices instead, at the same rate and decay.
    """

    def __init__(
        self,
        task: nn.Module,
        schedule: Schedule,
        device: torch.device,
        orthogonal: Sequence[Tensor] = (),
    ) -> None:
        on_gpu, alone = device.type == "cuda", process_count() == 1
        self._task, self._schedule, self._device = task, schedule, device
        self._mixed = (
            schedule.mixed_precision if on_gpu else schedule.cpu_bfloat16 and cpu_has_bfloat16()
        )
        self._captures = on_gpu and schedule.cuda_graph and alone and not orthogonal
        self._graph: torch.cuda.CUDAGraph | None = None
        self._steps_taken = 0
        # A captured graph writes to a fixed address.
        self._loss = torch.zeros((), device=device)
        self._optimisers = _optimisers(task, schedule, orthogonal, device, self._captures)
        if schedule.compile:
            _compile(task)
        self._forward = (
            task
            if alone
            else DistributedDataParallel(task, broadcast_buffers=False, find_unused_parameters=True)
        )

    def state(self) -> dict[str, Tensor]:
        """Every tensor that training has changed, by a name that `restore` understands."""
        state = {f"task.{name}": tensor for name, tensor in self._task.state_dict().items()}
        for name, optimiser in self._optimisers.items():
            for weight, moments in optimiser.state_dict()["state"].items():
                state |= {f"{name}.{weight}.{kind}": value for kind, value in moments.items()}
        return state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._task.load_state_dict(under("task", state))
        for name, optimiser in self._optimisers.items():
            moments: dict[int, dict[str, Tensor]] = {}
            for key, value in under(name, state).items():
                weight, kind = key.split(".")
                moments.setdefault(int(weight), {})[kind] = value
            optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})

    def __call__(self, step: int) -> Tensor:
        """Take the schedule's step and return its loss, without waiting for the GPU."""
        self._set_rate(self._schedule.rate_at(step))
        if self._captures:
            self._update_by_graph()
        else:
            self._update()
        return self._loss

    def _set_rate(self, rate: float) -> None:
        for optimiser in self._optimisers.values():
            for group in optimiser.param_groups:
                # A captured graph reads the rate from a fixed address.
                group["lr"] = group["lr"].fill_(rate) if self._captures else rate

    def _update(self) -> None:
        self._task.zero_grad()
        with torch.autocast(self._device.type, torch.bfloat16, self._mixed, cache_enabled=False):
            loss = self._forward()
        loss.backward()
        self._loss.copy_(loss.detach())
        if self._schedule.gradient_clip is not None:
            nn.utils.clip_grad_norm_(self._task.parameters(), self._schedule.gradient_clip)
        for optimiser in self._optimisers.values():
            optimiser.step()

    def _update_by_graph(self) -> None:
        """Record the whole step as a CUDA graph and replay it, which leaves Python out."""
        self._steps_taken += 1
        if self._steps_taken <= _STEPS_BEFORE_GRAPH:
            side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                self._update()
            torch.cuda.current_stream().wait_stream(side)
            return
        if self._graph is None:
            self._task.zero_grad()
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph):
                self._update()
        self._graph.replay()


def cpu_has_bfloat16() -> bool:
    """Other processors emulate bfloat16, which is several times slower than float32."""
    return any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)


def under(prefix: str, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The tensors named `prefix.NAME`, by NAME."""
    start = f"{prefix}."
    return {name.removeprefix(start): t for name, t in state.items() if name.startswith(start)}


def _optimisers(
    task: nn.Module,
    schedule: Schedule,
    orthogonal: Sequence[Tensor],
    device: torch.device,
    captured: bool,
) -> dict[str, torch.optim.Optimizer]:
    taken = set(orthogonal)
    plain = [w for w in task.parameters() if w.requires_grad and w not in taken]
    groups: list[dict[str, Any]] = [
        {"params": [weight for weight in plain if weight.ndim > 1]},
        {"params": [weight for weight in plain if weight.ndim <= 1], "weight_decay": 0},
    ]
    rate, decay = schedule.learning_rate, schedule.weight_decay
    optimisers: dict[str, torch.optim.Optimizer] = {
        "adamw": torch.optim.AdamW(
            groups,
            lr=torch.tensor(rate, device=device) if captured else rate,
            weight_decay=decay,
            fused=True,
            capturable=captured,
        )
    }
    if orthogonal:
        optimisers["muon"] = torch.optim.Muon(
            orthogonal, weight_decay=decay, momentum=0.9, adjust_lr_fn="match_rms_adamw"
        )
    return optimisers


def _compile(task: nn.Module) -> None:
    """Compile the task, or only its modules marked `repeated`, which share their compiled code."""
    blocks = [module for module in task.modules() if getattr(module, "repeated", False)]
    for block in blocks or [task]:
        _compile_for_training(block)


def _compile_for_training(block: nn.Module) -> None:
    # Validation and export have other shapes, each of which would be compiled afresh.
    plain, compiled = block.forward, torch.compile(block.forward, dynamic=False)
    block.forward = lambda *inputs: (compiled if block.training else plain)(*inputs)
