"""Teach the network to tell a person's entry from other people's entries of the same text."""

import numpy as np
import torch
from torch import Tensor, nn

from keygait import metrics
from keygait.research.networks.fixed_text import LONGEST_TEXT, FixedTextNetwork
from keygait.research.training.fixed_text.practice import as_logins
from keygait.research.training.fixed_text.repeats import Repeats, Times, TooFewRepeatsError
from keygait.research.training.loop import Task

_TEXTS, _PEOPLE = 4, 18
_GENUINE, _IMPOSTORS = 2, 4
_ENROLMENTS = (1, 1, 2, 3, 4, 5, 5, 6, 8, 10, 14, 20)
_LENGTHS = (8, 8, 9, 10, 11, 12, 13, 14, 16, 18, 24, LONGEST_TEXT)
_NO_HOLDS = 0.07
# Decisions are made where impostors are rare, so the loss weighs that end most.
_IMPOSTOR_ODDS = 4.0
_VALIDATION_BATCHES = 20


class FixedTextTask(Task):
    network: FixedTextNetwork

    def __init__(self, network: FixedTextNetwork, train: Repeats, dev: Repeats) -> None:
        super().__init__()
        self.network, self._train = network, train
        random = np.random.default_rng(0)
        self._validation = [_batch(dev, 5, 11, random) for _ in range(_VALIDATION_BATCHES)]

    def forward(self) -> Tensor:
        random = np.random.default_rng(int(torch.randint(2**62, ())))
        enrolled, length = random.choice(_ENROLMENTS), random.choice(_LENGTHS)
        try:
            batch = _batch(self._train, enrolled, length, random)
        except TooFewRepeatsError:
            # Few people repeat a long text many times.
            batch = _batch(self._train, min(enrolled, 5), min(length, 11), random)
        odds = self._scores(batch) - np.log(_IMPOSTOR_ODDS)
        missed, passed = map(nn.functional.softplus, (-odds[:, :_GENUINE], odds[:, _GENUINE:]))
        return missed.mean() + _IMPOSTOR_ODDS * passed.mean()

    def orthogonal(self) -> list[Tensor]:
        layers = [*self.network.blocks.modules(), self.network.features]
        return [layer.weight for layer in layers if isinstance(layer, nn.Linear)]

    def data(self) -> list[Tensor]:
        validation = (part for batch in self._validation for part in batch)
        return list(map(torch.from_numpy, (self._train.times, *validation)))

    def validate(self) -> dict[str, float]:
        scores = torch.cat([self._scores(batch) for batch in self._validation]).cpu().numpy()
        genuine, impostor = scores[:, :_GENUINE].ravel(), scores[:, _GENUINE:].ravel()
        return {"validation_eer": metrics.eer(genuine, impostor)}

    def _scores(self, batch: tuple[Times, Times]) -> Tensor:
        device = self.network.features.weight.device
        scores: Tensor = self.network(*(torch.from_numpy(part).to(device) for part in batch))
        return scores


def _batch(
    repeats: Repeats, enrolled: int, length: int, random: np.random.Generator
) -> tuple[Times, Times]:
    """Each person's enrolled entries, and their probes: their own first, then impostors'."""
    enrolments, probes = [], []
    for _ in range(_TEXTS):
        typed = repeats.draw(_PEOPLE, enrolled + _GENUINE, length, random)
        typed = as_logins(typed, enrolled, random, one_keyboard=random.random() < 0.5)
        typed[..., 0][_lost_holds(typed.shape[:3], random)] = np.nan
        # An impostor may be new to the text, like the first entry, or practised, like the last.
        others = [np.roll(typed[:, -(n % 3)], n, 0) for n in range(1, _IMPOSTORS + 1)]
        enrolments.append(typed[:, :enrolled])
        probes.append(np.concatenate([typed[:, enrolled:], np.stack(others, 1)], 1))
    return np.concatenate(enrolments), np.concatenate(probes)


def _lost_holds(shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
    """Phones lose every hold, and any browser now and then an entry's or a key's."""
    everyone = random.random() < _NO_HOLDS
    entries, last_keys = random.random((*shape[:2], 1)) < 0.01, np.arange(shape[2]) == shape[2] - 1
    # A form is often sent before its last key is up.
    unfinished = (random.random((*shape[:2], 1)) < 0.1) & last_keys
    lost: np.ndarray = everyone | entries | unfinished | (random.random(shape) < 0.005)
    return lost
