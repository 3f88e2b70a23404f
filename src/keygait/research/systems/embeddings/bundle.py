"""Any bundle as a system."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from keygait.keystrokes.sample import Sample
from keygait.model.model import load_model
from keygait.research.systems.system import Matcher, TwoStageSystem
from keygait.scoring.embedding import Template


class BundleSystem(TwoStageSystem[Sample, Template]):
    """A bundle's own scores or, with `raw`, those before its cohort and calibration.

    It is already trained, so `fit` changes nothing.
    """

    def __init__(self, bundle: Path | None = None, raw: bool = False) -> None:
        self.model, self.raw = load_model(bundle), raw
        self.revision = self.model.revision

    def enrol(self, accesses: Sequence[Sample]) -> Template:
        return self.model.enrol(accesses)

    def scorer(self, accesses: Sequence[Sample]) -> Matcher[Template]:
        embeddings, comparison = self.model.embed(accesses), self.model.comparison
        if not self.raw:
            return lambda templates: self.model.score_embeddings(templates, embeddings)
        points = comparison.points(embeddings)
        return lambda templates: comparison.compare(templates, points).astype(np.float64)
