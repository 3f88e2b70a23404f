"""The four networks of the Transformer paper's comparison, as systems."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model, Template
from keygait.research.protocols.groups import hold_out
from keygait.research.protocols.trials import Population
from keygait.research.recipe_files import parse_recipe
from keygait.research.systems.system import BatchSystem
from keygait.research.training.distance.architectures import to_bundle
from keygait.research.training.distance.distance_recipe import (
    Loss,
    LossName,
    Mining,
    Network,
    NetworkName,
    Output,
)
from keygait.research.training.distance.task import DistanceTask, Inputs
from keygait.research.training.loop import fit
from keygait.research.training.schedule import Schedule

_VALIDATIONS = 4
_VALIDATION_PEOPLE = 100


@dataclass(kw_only=True)
class _NetworkSystem(BatchSystem[Sample, Template]):
    """`fit` trains on the background people, of whom a tenth choose the weights to keep.

    The defaults are those of `recipes/NAME.toml`. With `steps=0` the weights stay untrained. For a
    network that is already trained, name its bundle instead of the system.
    """

    name: ClassVar[NetworkName]
    steps: NonNegativeInt = 400
    triplets: PositiveInt = 32
    loss: LossName = "triplet"
    mining: Mining = "random"
    margin: PositiveFloat = 1.0
    learning_rate: PositiveFloat = 0.001
    length: PositiveInt = 50
    output: Output | None = None
    seed: NonNegativeInt = 0

    def __post_init__(self) -> None:
        self._network = parse_recipe(
            Network, {"name": self.name, "length": self.length, "output": self.output}
        )
        loss = {"margin": self.margin, "mining": self.mining, "triplets": self.triplets}
        self._loss = parse_recipe(Loss, loss | {"name": self.loss})
        schedule = {
            "seed": self.seed,
            "steps": max(1, self.steps),
            "validate_every": max(1, self.steps // _VALIDATIONS),
            "learning_rate": self.learning_rate,
            "shape": "one-cycle",
        }
        self._schedule = parse_recipe(Schedule, schedule)

    def fit(self, background: Population[Sample]) -> None:
        if len(background) < 4:
            raise KeygaitError(f"{self.name} needs at least 4 background people")
        groups = hold_out(background, min(max(2, len(background) // 10), _VALIDATION_PEOPLE))
        torch.manual_seed(self.seed)
        inputs = (Inputs.of(self._network, people) for people in groups)
        task = DistanceTask(self._network, self._loss, *inputs)
        if self.steps:
            fit(task, self._schedule)
        self.model = Model(to_bundle(self._network, task.network, card=""))

    def enrol(self, accesses: Sequence[Sample]) -> Template:
        return self.model.enrol(accesses)

    def score_matrix(
        self, templates: Sequence[Template], accesses: Sequence[Sample]
    ) -> NDArray[np.float64]:
        return self.model.score_matrix(templates, accesses)


@dataclass(kw_only=True)
class Transformer(_NetworkSystem):
    name = "transformer"
    margin: PositiveFloat = 0.05


@dataclass(kw_only=True)
class ReleasedTransformer(_NetworkSystem):
    name = "transformer-released"


@dataclass(kw_only=True)
class TypeNet(_NetworkSystem):
    name: ClassVar[NetworkName] = "typenet"
    margin: PositiveFloat = 1.5
    learning_rate: PositiveFloat = 0.005


@dataclass(kw_only=True)
class CnnRnn(TypeNet):
    name = "cnn-rnn"
