"""The trivial baseline that any trained network has to beat."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from keygait.keystrokes.sample import Sample
from keygait.scoring.comparison import MeanDistance
from keygait.scoring.embedding import Embedding
from keygait.scoring.stored import Extent

BASELINE = "medians"


class Medians:
    """Embeds a sample as the logarithms of its median hold and median gap. It learns nothing."""

    comparison = MeanDistance()

    def embed(self, samples: Sequence[Sample]) -> list[Embedding]:
        vectors = np.array(
            [[_log_median(each.holds), _log_median(np.diff(each.press))] for each in samples], "f4"
        )
        return [
            Embedding(vector, np.ones_like(vector), Extent(len(sample), 0, 0), sample.device)
            for vector, sample in zip(vectors, samples, strict=True)
        ]

    def template(self, embeddings: Sequence[Embedding]) -> NDArray[np.float32]:
        return self.comparison.points(embeddings)

    def score_embeddings(
        self, templates: Sequence[NDArray[np.float32]], probes: Sequence[Embedding]
    ) -> NDArray[np.float32]:
        points = self.comparison.points(probes)
        return np.array([self.comparison.between(own, points).mean(0) for own in templates])


def _log_median(milliseconds: NDArray[np.float64]) -> float:
    known = milliseconds[milliseconds > 0]
    return float(np.log(np.median(known))) if len(known) else 0.0
