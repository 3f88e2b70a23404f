"""A network, its samples and its loss, as the training loop takes them."""

from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from keygait import metrics
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.research.protocols.trials import PROBES, Population, make_trials
from keygait.research.training.distance.architectures import build_network, network_inputs
from keygait.research.training.distance.distance_recipe import Loss, Network
from keygait.research.training.distance.losses import contrastive_loss, triplet_loss
from keygait.research.training.distance.triplets import draw_triplets, mine_negatives
from keygait.research.training.loop import Task

_VALIDATION_ENROLMENTS = 5
# A CPU is fastest while a batch fits its cache; a GPU when it is launched least often.
_EMBEDDED_AT_ONCE = {"cpu": 64, "cuda": 4096}


class Inputs(NamedTuple):
    """Features [sample, length, feature], and how many consecutive samples each person has."""

    features: Tensor
    counts: list[int]

    @classmethod
    def of(cls, network: Network, people: Population[Sample]) -> Self:
        if len(people) < 2 or min(map(len, people.values())) < 2:
            raise KeygaitError("training and validation each need 2 people, with 2 samples each")
        samples = [sample for person in people.values() for sample in person]
        return cls(network_inputs(network, samples), [len(person) for person in people.values()])


class DistanceTask(Task):
    """Learn from random triplets; validate by the global EER with five enrolment samples."""

    features: Tensor
    counts: Tensor

    def __init__(self, network: Network, loss: Loss, train: Inputs, validation: Inputs) -> None:
        super().__init__()
        self.network, self.loss = build_network(network), loss
        self.register_buffer("features", train.features, persistent=False)
        self.register_buffer("counts", torch.tensor(train.counts), persistent=False)
        self.validation = _Check(validation, len(validation.counts))
        self.seen = _Check(train, len(validation.counts))
        if loss.name == "softmax":
            with torch.no_grad():
                size = self.network.eval()(train.features[:1]).shape[1]
            self.classifier = nn.Linear(size, len(train.counts))

    def forward(self) -> Tensor:
        samples, people = draw_triplets(self.counts, self.loss.triplets)
        vectors = self.network(self.features[samples])
        # Distances between near neighbours need more digits than mixed precision keeps.
        with torch.autocast(vectors.device.type, enabled=False):
            if self.loss.name == "softmax":
                return functional.cross_entropy(self.classifier(vectors), people)
            anchors, positives, _ = vectors.chunk(3)
            negatives = mine_negatives(vectors, people, self.loss.mining)
            measure = triplet_loss if self.loss.name == "triplet" else contrastive_loss
            return measure(anchors, positives, negatives, self.loss.margin)

    def validate(self) -> dict[str, float]:
        return {
            "training_eer": self.seen(self.network),
            "validation_eer": self.validation(self.network),
        }


class _Check(nn.Module):
    """The protocol's trials among the first `people` of some inputs."""

    features: Tensor

    def __init__(self, inputs: Inputs, people: int) -> None:
        super().__init__()
        rows = iter(range(len(inputs.features)))
        counts = inputs.counts[:people]
        places = {str(person): list(islice(rows, count)) for person, count in enumerate(counts)}
        probes = min(PROBES, min(counts) // 2)
        self.trials = make_trials(places, min(_VALIDATION_ENROLMENTS, min(counts) - probes), probes)
        used = np.concatenate([np.ravel(self.trials.enrolments), self.trials.probes])
        self.register_buffer("features", inputs.features[used], persistent=False)

    def forward(self, network: nn.Module) -> float:
        batches = self.features.split(_EMBEDDED_AT_ONCE[self.features.device.type])  # type: ignore[no-untyped-call]
        vectors = torch.cat([network(batch) for batch in batches]).double()
        if not vectors.isfinite().all():
            raise KeygaitError("training diverged: lower schedule.learning_rate")
        people, probes = self.trials.genuine.shape
        distances = torch.cdist(vectors[:-probes], vectors[-probes:]).view(people, -1, probes)
        return metrics.eer(*self.trials.split(-distances.mean(1).cpu().numpy()))
