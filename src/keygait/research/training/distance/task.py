"""A network, its samples and its loss, as the training loop takes them."""

import warnings
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from keygait import metrics
from keygait.errors import KeygaitError
from keygait.research.networks.ends import Pipeline
from keygait.research.protocols.runner import ScorerFrom, score_trials
from keygait.research.protocols.trials import PROBES, make_trials
from keygait.research.training.distance.architectures import build_network
from keygait.research.training.distance.distance_recipe import Learning
from keygait.research.training.distance.inputs import Inputs
from keygait.research.training.distance.losses import (
    contrastive_loss,
    in_batch_loss,
    lesson_targets,
    triplet_loss,
)
from keygait.research.training.distance.own_network import own_source
from keygait.research.training.distance.triplets import draw_groups, draw_triplets, mine_negatives
from keygait.research.training.loop import Task
from keygait.scoring.comparison import ComparisonName

_VALIDATION_ENROLMENTS = 5
# A CPU is fastest while a batch fits its cache; a GPU when it is launched least often.
_EMBEDDED_AT_ONCE = {"cpu": 32, "cuda": 4096}
# Muon gains nothing on a matrix with only a few rows or columns.
_NARROWEST_FOR_MUON = 16


class DistanceTask(Task):
    """Learn from random batches; validate by the global EER with five enrolment samples."""

    network: Pipeline
    features: Tensor
    counts: Tensor
    targets: Tensor | None

    def __init__(self, learning: Learning, train: Inputs, validation: Inputs) -> None:
        super().__init__()
        torch.manual_seed(learning.schedule.seed)
        self.network = build_network(learning.network, train.features)
        self._source = own_source(self.network.body) if learning.network.is_own else b""
        if not any(weight.requires_grad for weight in self.network.parameters()):
            raise KeygaitError(f"{learning.network.name} has no weights to learn")
        self.loss, self.muon = learning.loss, learning.schedule.muon
        with torch.no_grad():
            size = self.network.eval()(train.features[:2]).shape[1]
        targets = None if train.taught is None else lesson_targets(train.taught, train.counts, size)
        self.register_buffer("features", train.features, persistent=False)
        self.register_buffer("counts", torch.tensor(train.counts), persistent=False)
        self.register_buffer("targets", targets, persistent=False)
        people, comparison = len(validation.counts), learning.network.comparison
        self.validation = _Check(validation, people, comparison)
        self.seen = _Check(train, people, comparison)
        if self.loss.name == "softmax":
            self.classifier = nn.Linear(size, len(train.counts))

    def forward(self) -> Tensor:
        if self.loss.name == "in-batch":
            people = min(self.loss.people, len(self.counts))
            samples, owners = draw_groups(self.counts, people, self.loss.samples).flatten(), None
        else:
            samples, owners = draw_triplets(self.counts, self.loss.triplets)
        vectors = self.network(self.features[samples])
        # Distances between near neighbours need more digits than mixed precision keeps.
        with torch.autocast(vectors.device.type, enabled=False):
            loss = self._loss(vectors, owners)
            if self.targets is None:
                return loss
            agreement = functional.cosine_similarity(vectors, self.targets[samples]).mean()
            return loss + self.loss.distil * (1 - agreement)

    def validate(self) -> dict[str, float]:
        return {
            "training_eer": self.seen(self.network),
            "validation_eer": self.validation(self.network),
        }

    def orthogonal(self) -> list[Tensor]:
        layers = [
            part for part in self.network.modules() if isinstance(part, nn.Linear | nn.RNNBase)
        ]
        matrices = [w for layer in layers for w in layer.parameters() if w.ndim == 2]
        wide = [w for w in matrices if w.requires_grad and min(w.shape) >= _NARROWEST_FOR_MUON]
        return list(dict.fromkeys(wide)) if self.muon else []

    def data(self) -> list[Tensor]:
        return [*super().data(), torch.tensor(list(self._source), dtype=torch.uint8)]

    def _loss(self, vectors: Tensor, owners: Tensor | None) -> Tensor:
        if owners is None:
            return in_batch_loss(
                vectors.reshape(-1, self.loss.samples, vectors.shape[1]), self.loss.scale
            )
        if self.loss.name == "softmax":
            return functional.cross_entropy(self.classifier(vectors), owners)
        anchors, positives, _ = vectors.chunk(3)
        negatives = mine_negatives(vectors, owners, self.loss.mining)
        measure = triplet_loss if self.loss.name == "triplet" else contrastive_loss
        return measure(anchors, positives, negatives, self.loss.margin)


class _Check(nn.Module):
    """The protocol's trials among the first `people` of some inputs."""

    features: Tensor

    def __init__(self, inputs: Inputs, people: int, comparison: ComparisonName) -> None:
        super().__init__()
        rows = iter(range(len(inputs.features)))
        counts = inputs.counts[:people]
        places = {str(person): list(islice(rows, count)) for person, count in enumerate(counts)}
        probes = min(PROBES, min(counts) // 2)
        self.trials = make_trials(places, min(_VALIDATION_ENROLMENTS, min(counts) - probes), probes)
        used = np.concatenate([np.ravel(self.trials.enrolments), self.trials.probes])
        self.register_buffer("features", inputs.features[used], persistent=False)
        self.comparison = comparison

    def forward(self, network: nn.Module) -> float:
        batches = self.features.split(_EMBEDDED_AT_ONCE[self.features.device.type])  # type: ignore[no-untyped-call]
        vectors = torch.cat([network(batch) for batch in batches]).double().cpu()
        if not vectors.isfinite().all():
            raise KeygaitError("training diverged: lower schedule.learning_rate")
        scorer: ScorerFrom[Tensor, Tensor] = ScorerFrom(
            lambda own: torch.stack(list(own)),
            lambda templates, probes: self._compare(
                torch.stack(list(templates)), torch.stack(list(probes))
            ).numpy(),
        )
        scores = score_trials(scorer, self.trials.embedded(lambda _: vectors))
        # A network that has learned nothing yet may do worse than chance.
        with warnings.catch_warnings(action="ignore", category=metrics.PolarityWarning):
            return metrics.eer(*scores)

    def _compare(self, templates: Tensor, probes: Tensor) -> Tensor:
        if self.comparison == "cosine":
            return functional.normalize(templates.mean(1)) @ functional.normalize(probes).T
        return -torch.cdist(templates, probes[None]).mean(1)
