"""The Transformer paper's proposal: an SVM on the embeddings, in place of their distance."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import PositiveFloat
from scipy.spatial.distance import cdist

from keygait.keystrokes.sample import Sample
from keygait.model.model import load_model
from keygait.research.protocols.trials import Population
from keygait.research.systems.frames import Floats
from keygait.research.systems.svm.client_svm import SvmSystem

_SAMPLES_FOR_SPREAD = 500


@dataclass(kw_only=True)
class EmbeddingSvm(SvmSystem[Sample]):
    """An RBF SVM for each client on the embeddings of `bundle`, by default the bundled model.

    The kernel falls to exp(-gamma) at the background's mean squared distance.
    """

    bundle: Path | None = None
    gamma: PositiveFloat = 1.0

    def __post_init__(self) -> None:
        self._model = load_model(self.bundle)
        self.revision = self._model.revision

    def learn(self, background: Population[Sample]) -> None:
        points = self.vectors(self.choose_negatives(background)[:_SAMPLES_FOR_SPREAD])
        self._spread = max(2 * float(points.var(axis=0).sum()), 1e-12)

    def vectors(self, accesses: Sequence[Sample]) -> Floats:
        return self._model.comparison.points(self._model.embed(accesses))

    def similarity(self, left: Floats, right: Floats) -> Floats:
        return np.exp(-self.gamma / self._spread * cdist(left, right, "sqeuclidean"))
