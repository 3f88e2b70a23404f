"""The paper's trials on a bundle. Each sample is embedded once, however many trials it is in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from keygait import metrics
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model, load_model
from keygait.research.paper.baseline import BASELINE, Medians
from keygait.research.protocols.runner import ScorerFrom, run_trials, score_trials
from keygait.research.protocols.trials import Population, make_trials
from keygait.scoring.embedding import Embedding
from keygait.scoring.scorer import Floats, Scorer

LENGTH = 50
ENROLMENTS = (1, 5, 10)


@dataclass(frozen=True)
class Embedded:
    """Everyone's samples under one model. `points` gives embeddings as it compares them."""

    people: Population[Embedding]
    scorer: Scorer[Embedding, Any]
    points: Callable[[Sequence[Embedding]], NDArray[np.float32]]

    @classmethod
    def of(cls, model: Model | Medians, people: Population[Sample]) -> Self:
        """As in the paper, a network of fixed length reads only the start of a longer sample."""
        length = model.bundle.manifest.length if isinstance(model, Model) else None
        embedded = iter(model.embed([each[:length] for own in people.values() for each in own]))
        return cls.under(model, {n: list(islice(embedded, len(own))) for n, own in people.items()})

    @classmethod
    def under(cls, model: Model | Medians, people: Population[Embedding]) -> Self:
        scorer: Scorer[Embedding, Any] = ScorerFrom(model.template, model.score_embeddings)
        return cls(people, scorer, model.comparison.points)

    def scores(self, enrol: int) -> tuple[Floats, Floats]:
        """Genuine and impostor scores, a row a person."""
        return score_trials(self.scorer, make_trials(self.people, enrol))

    def error_rates(self, enrol: int) -> dict[str, float]:
        scores = self.scores(enrol)
        return {"average_eer": metrics.average_eer(*scores), "global_eer": metrics.eer(*scores)}

    def ranks(self, enrol: int) -> dict[str, float]:
        """How often a probe's typist comes first, and in the first five, among everyone."""
        trials = make_trials(self.people, enrol).all_pairs()
        scores = run_trials(self.scorer, trials, strict=True).scores
        return {f"rank_{n}": metrics.rank_accuracy(scores, trials.owners, n) for n in (1, 5)}


def load_models(bundles: Sequence[Path]) -> Mapping[str, Model | Medians]:
    """Each bundle, shipped model or baseline, under the name that `short_names` gives it."""
    return {
        name: Medians() if path == Path(BASELINE) and not path.exists() else load_model(path)
        for name, path in short_names(bundles).items()
    }


def short_names(bundles: Sequence[Path]) -> dict[str, Path]:
    """Name bundles by their folders, or by their whole paths if two folders have one name."""
    if len(set(bundles)) < len(bundles):
        raise KeygaitError("a bundle is named twice")
    named = {path.resolve().name: path for path in bundles}
    return named if len(named) == len(bundles) else {str(path): path for path in bundles}
