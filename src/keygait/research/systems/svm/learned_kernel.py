"""Train a map φ on background triplets, to serve as the kernel of every client's SVM."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from keygait.errors import KeygaitError
from keygait.research.networks.similarity import ranking_loss
from keygait.research.protocols.trials import Population
from keygait.research.systems.frames import Floats, Recording
from keygait.research.systems.svm.client_svm import SvmSystem

_PEOPLE_A_STEP = 128
_ACCESSES_AT_ONCE = 64


@dataclass(kw_only=True)
class LearnedKernel(SvmSystem[Recording]):
    """Each step draws two accesses from each of 128 people and ranks every triplet among them."""

    hidden: PositiveInt = 128
    outputs: PositiveInt = 64
    steps: PositiveInt = 1000
    learning_rate: PositiveFloat = 0.003

    @abstractmethod
    def learn_inputs(self, background: Population[Recording]) -> None:
        """Learn whatever `inputs` needs."""

    @abstractmethod
    def inputs(self, accesses: Sequence[Recording]) -> list[Floats]:
        """What the network reads of each access."""

    @abstractmethod
    def make_network(self, features: int) -> nn.Module: ...

    @abstractmethod
    def forward(self, inputs: Sequence[Floats]) -> Tensor:
        """φ of each input."""

    def learn(self, background: Population[Recording]) -> None:
        self.learn_inputs(background)
        people = [self.inputs(accesses) for accesses in background.values() if len(accesses) > 1]
        if len(people) < 2:
            raise KeygaitError("triplets need two background people with two accesses each")
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            self.network = self.make_network(people[0][0].shape[-1])
            self._train(people)
        self.network.eval()

    def vectors(self, accesses: Sequence[Recording]) -> Floats:
        with torch.inference_mode():
            starts = range(0, len(accesses), _ACCESSES_AT_ONCE)
            parts = [self.forward(self.inputs(accesses[i : i + _ACCESSES_AT_ONCE])) for i in starts]
            return torch.cat(parts).numpy()

    def _train(self, people: Sequence[Sequence[Floats]]) -> None:
        random = np.random.default_rng(self.seed)
        sizes = np.array([len(inputs) for inputs in people])
        optimiser = torch.optim.AdamW(self.network.parameters(), self.learning_rate)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, self.steps)
        for _ in range(self.steps):
            chosen = random.permutation(len(people))[:_PEOPLE_A_STEP]
            anchors = random.integers(sizes[chosen])
            positives = (anchors + random.integers(1, sizes[chosen])) % sizes[chosen]
            rows = zip([*chosen, *chosen], [*anchors, *positives], strict=True)
            mapped = self.forward([people[person][access] for person, access in rows])
            optimiser.zero_grad()
            ranking_loss(*mapped.chunk(2)).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
