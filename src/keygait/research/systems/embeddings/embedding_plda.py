"""PLDA on a bundle's embeddings, in place of the bundle's own comparison."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from keygait.keystrokes.sample import Sample
from keygait.model.model import load_model
from keygait.research.protocols.trials import Population
from keygait.research.systems.frames import Floats
from keygait.research.systems.plda import Plda
from keygait.research.systems.system import Matcher, TwoStageSystem


class EmbeddingPlda(TwoStageSystem[Sample, Floats]):
    """`bundle` is by default the bundled model. Only the PLDA learns from the background."""

    def __init__(self, bundle: Path | None = None) -> None:
        self._model = load_model(bundle)
        self.revision = self._model.revision

    def fit(self, background: Population[Sample]) -> None:
        self._plda = Plda([self._points(samples) for samples in background.values()])

    def enrol(self, accesses: Sequence[Sample]) -> Floats:
        return self._plda.transform(self._points(accesses))

    def scorer(self, accesses: Sequence[Sample]) -> Matcher[Floats]:
        return partial(self._plda.log_ratios, probes=self.enrol(accesses))

    def _points(self, samples: Sequence[Sample]) -> Floats:
        return self._model.comparison.points(self._model.embed(samples))
