"""Monaco and Tappert's system: a partially observable HMM for each client."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.research.protocols.groups import hold_out
from keygait.research.protocols.trials import Population
from keygait.research.systems.system import BatchSystem
from keygait.research.systems.timings.key_hmm import KeyHmm, log_likelihoods, train_hmm

_COHORT_SAMPLES = 5
_MODELS_AT_ONCE = 100


@dataclass(kw_only=True)
class Pohmm(BatchSystem[Sample, KeyHmm]):
    """A score is a log-likelihood, scaled so that `cohort` background models span 0 to 1.

    The original scales across everyone enrolled, so that each enrolment moves all scores.
    """

    cohort: Annotated[int, Field(ge=2)] = 100
    rounds: PositiveInt = 1000

    def fit(self, background: Population[Sample]) -> None:
        if len(background) < 2:
            raise KeygaitError("pohmm needs at least 2 background people")
        _, people = hold_out(background, min(self.cohort, len(background)))
        self._cohort = [self.enrol(samples[:_COHORT_SAMPLES]) for samples in people.values()]

    def enrol(self, accesses: Sequence[Sample]) -> KeyHmm:
        return train_hmm(accesses, self.rounds)

    def score_matrix(
        self, templates: Sequence[KeyHmm], accesses: Sequence[Sample]
    ) -> NDArray[np.float64]:
        hmms = [*templates, *self._cohort]
        parts = (hmms[i : i + _MODELS_AT_ONCE] for i in range(0, len(hmms), _MODELS_AT_ONCE))
        likelihoods = np.concatenate([log_likelihoods(part, accesses) for part in parts])
        own, cohort = np.split(likelihoods, [len(templates)])
        scores: NDArray[np.float64] = (own - cohort.min(0)) / np.ptp(cohort, axis=0).clip(1e-6)
        return scores
