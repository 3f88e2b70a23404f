"""A sample offered under a name, and all that is worked out from it."""

from itertools import pairwise

from keygait.calibration.watch import STEP_KEYSTROKES
from keygait.keystrokes.quality import MIN_KEYSTROKES, Fault, fault
from keygait.keystrokes.sample import InvalidSampleError, Sample
from keygait.model.model import Model
from keygait.scoring.embedding import Embedding
from keygait.verifier.replay import Fingerprints
from keygait.verifier.store.sealed import Store

REPLAY = Fault("replay", "this typing was seen before under this name: it may be a replay")


class Attempt:
    """Made before the person is locked, so that the network does not run while others wait."""

    min_keystrokes = MIN_KEYSTROKES

    def __init__(self, store: Store, model: Model, name: str, sample: Sample) -> None:
        self.sample = require_sample(sample)
        self.fault = fault(sample, self.min_keystrokes)
        self._embeddings: dict[str, list[Embedding]] = {}
        if self.fault is None:
            key = store.digest(b"fingerprints", store.label("name", name))
            self.fingerprints = Fingerprints(sample, key)
            self.embeddings(model)

    def embeddings(self, model: Model) -> list[Embedding]:
        """One for each part of the sample."""
        if model.id not in self._embeddings:
            self._embeddings[model.id] = model.embed(self._parts())
        return self._embeddings[model.id]

    def embedding(self, model: Model) -> Embedding:
        (whole,) = self.embeddings(model)
        return whole

    def _parts(self) -> list[Sample]:
        return [self.sample]


class Piece(Attempt):
    """Typing for a watch. A long piece is cut into the steps that alarm limits were set for."""

    min_keystrokes = 10

    def _parts(self) -> list[Sample]:
        length = len(self.sample)
        steps = max(1, length // STEP_KEYSTROKES)
        edges = (length * step // steps for step in range(steps + 1))
        return [self.sample[start:end] for start, end in pairwise(edges)]


def require_sample(sample: object) -> Sample:
    if not isinstance(sample, Sample):
        raise InvalidSampleError(f"expected a keygait.Sample, not {type(sample).__name__}")
    return sample
