"""The paper's trials on a bundle. Each sample is embedded once, however many trials it is in."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from keygait import metrics
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model, load_model
from keygait.research.protocols.trials import Population, make_trials
from keygait.scoring.embedding import Embedding
from keygait.scoring.scorer import Floats

LENGTH = 50
ENROLMENTS = (1, 5, 10)


class Embedded:
    """Everyone's samples under one model."""

    def __init__(self, model: Model, people: Population[Embedding]) -> None:
        self.model, self.people = model, people

    @classmethod
    def of(cls, model: Model, people: Population[Sample]) -> Self:
        embedded = iter(model.embed(sample for own in people.values() for sample in own))
        return cls(model, {name: list(islice(embedded, len(own))) for name, own in people.items()})

    def scores(self, enrol: int) -> tuple[Floats, Floats]:
        """Genuine and impostor scores, a row a person."""
        trials = make_trials(self.people, enrol)
        templates = [self.model.template(own) for own in trials.enrolments]
        probes = np.array(trials.probes, dtype=object)
        # Four probes in five are nobody's impostor, and meet only their owner's template.
        shared = trials.impostor.any(0)
        others = self.model.score_embeddings(templates, list(probes[shared]))
        genuine = [
            self.model.score_embeddings([template], list(probes[own]))[0]
            for template, own in zip(templates, trials.genuine, strict=True)
        ]
        return np.array(genuine), others[trials.impostor[:, shared]].reshape(len(templates), -1)

    def error_rates(self, enrol: int) -> dict[str, float]:
        scores = self.scores(enrol)
        return {"average_eer": metrics.average_eer(*scores), "global_eer": metrics.eer(*scores)}

    def ranks(self, enrol: int) -> dict[str, float]:
        """How often a probe's typist comes first, and in the first five, among everyone."""
        trials = make_trials(self.people, enrol)
        templates = [self.model.template(own) for own in trials.enrolments]
        scores = self.model.score_embeddings(templates, trials.probes)
        return {f"rank_{n}": metrics.rank_accuracy(scores, trials.owners, n) for n in (1, 5)}


def load_models(bundles: Sequence[Path]) -> Mapping[str, Model]:
    """Each bundle under the name that `short_names` gives it. `bundled` is the bundled model."""
    return {
        name: load_model(None if path == Path("bundled") else path)
        for name, path in short_names(bundles).items()
    }


def short_names(bundles: Sequence[Path]) -> dict[str, Path]:
    """Name bundles by their folders, or by their whole paths if two folders have one name."""
    if len(set(bundles)) < len(bundles):
        raise KeygaitError("a bundle is named twice")
    named = {path.resolve().name: path for path in bundles}
    return named if len(named) == len(bundles) else {str(path): path for path in bundles}
