"""People's samples as the tensors that a network learns from."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.research.protocols.recording import (
    as_recorded,
    on_coarse_clock,
    presses_only,
    without_keys,
    without_releases,
)
from keygait.research.protocols.trials import Population
from keygait.research.training.distance.architectures import network_inputs
from keygait.research.training.distance.distance_recipe import Network

_SHORTEST_WINDOW = 10
_FULL_LENGTH_SHARE = 0.4
_RECORDINGS = {
    as_recorded: 0.8,
    on_coarse_clock: 0.05,
    without_keys: 0.1,
    without_releases: 0.025,
    presses_only: 0.025,
}


class Inputs(NamedTuple):
    """Features [sample, length, feature], and how many consecutive samples each person has.

    `taught` holds a teacher's embedding of each sample.
    """

    features: Tensor
    counts: list[int]
    taught: Tensor | None = None

    @classmethod
    def of(cls, network: Network, people: Population[Sample], teacher: Model | None = None) -> Self:
        if len(people) < 2 or min(map(len, people.values())) < 2:
            raise KeygaitError("training and validation each need 2 people, with 2 samples each")
        features = torch.cat([network_inputs(network, own) for own in people.values()])
        counts = [len(own) for own in people.values()]
        if teacher is None:
            return cls(features, counts)
        points = [teacher.comparison.points(teacher.embed(own)) for own in people.values()]
        return cls(features, counts, torch.from_numpy(np.concatenate(points)))


def random_windows(sessions: Population[Sample], count: int, length: int) -> Population[Sample]:
    """For each person, `count` runs of up to `length` keystrokes, the same ones on every call.

    Many are shorter, and some lose their keys or releases, since users will bring such samples.
    """
    random = np.random.default_rng(0)

    def windows(own: Sequence[Sample]) -> list[Sample]:
        sizes = np.array([len(session) for session in own])
        places = random.choice(len(own), count, p=sizes / sizes.sum())
        short = random.triangular(min(_SHORTEST_WINDOW, length - 1), length, length, count)
        lengths = np.where(random.random(count) < _FULL_LENGTH_SHARE, length, short.astype(int))
        starts = random.integers(np.maximum(sizes[places] - lengths, 0) + 1)
        kinds = random.choice(len(_RECORDINGS), count, p=list(_RECORDINGS.values()))
        return [
            list(_RECORDINGS)[kind](own[place][start : start + size])
            for kind, place, start, size in zip(kinds, places, starts, lengths, strict=True)
        ]

    return {name: windows(own) for name, own in sessions.items()}
