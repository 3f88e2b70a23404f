"""Factor analysis of GMM means: i-vectors with PLDA, or subject and session factors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat, PositiveInt

from keygait.research.protocols.trials import Population
from keygait.research.systems.frames import Floats, Recording
from keygait.research.systems.gmm.subspace import Subspace
from keygait.research.systems.gmm.world import WorldModel
from keygait.research.systems.plda import Plda
from keygait.research.systems.system import Matcher, TwoStageSystem

Train = Callable[[Floats, Floats, int], Subspace]
_ENROLMENT_ROUNDS = 3


@dataclass(kw_only=True)
class FactorAnalysis(WorldModel, TwoStageSystem[Recording, Floats]):
    """`factors` is the size of the i-vector or, in the joint form, of the subject's subspace.

    `session_factors` and `relevance` belong to the joint form.
    """

    form: Literal["ivector", "joint"] = "ivector"
    factors: PositiveInt = 40
    session_factors: PositiveInt = 10
    relevance: PositiveFloat = 16.0
    factor_rounds: PositiveInt = 8

    def fit(self, background: Population[Recording]) -> None:
        self.train_world(background)
        counts, sums = self.centred_statistics([a for own in background.values() for a in own])
        sizes = np.array([len(own) for own in background.values()])
        train = partial(Subspace.train, rounds=self.factor_rounds, seed=self.seed)
        self.model: IVectors | JointFactors
        if self.form == "ivector":
            self.model = IVectors(counts, sums, sizes, train, self.factors)
        else:
            ranks = self.factors, self.session_factors
            self.model = JointFactors(counts, sums, sizes, train, ranks, self.relevance)

    def enrol(self, accesses: Sequence[Recording]) -> Floats:
        return self.model.enrol(*self.centred_statistics(accesses))

    def scorer(self, accesses: Sequence[Recording]) -> Matcher[Floats]:
        return self.model.scorer(*self.centred_statistics(accesses))


class IVectors:
    """Means are m + Tu. PLDA then tells the subject's part of u from the session's."""

    def __init__(
        self, counts: Floats, sums: Floats, sizes: NDArray[np.intp], train: Train, rank: int
    ) -> None:
        self.total = train(counts, sums, rank)
        self.plda = Plda(np.split(self.total.factors(counts, sums), sizes.cumsum()[:-1]))

    def enrol(self, counts: Floats, sums: Floats) -> Floats:
        return self.plda.transform(self.total.factors(counts, sums))

    def scorer(self, counts: Floats, sums: Floats) -> Matcher[Floats]:
        return partial(self.plda.log_ratios, probes=self.enrol(counts, sums))


class JointFactors:
    """Means are m + Vy + Ux + Dz, where y and z belong to the subject and x to the access.

    V learns from each person's pooled accesses, then U from what V leaves of each access. D is
    that of relevance MAP. The score is the mean log-likelihood ratio of the frames, aligned to the
    world model and with the probe's own Ux taken out.
    """

    def __init__(
        self,
        counts: Floats,
        sums: Floats,
        sizes: NDArray[np.intp],
        train: Train,
        ranks: tuple[int, int],
        relevance: float,
    ) -> None:
        starts = sizes.cumsum() - sizes
        pooled = np.add.reduceat(counts, starts), np.add.reduceat(sums, starts)
        self.subjects = train(*pooled, ranks[0])
        own = np.repeat(self.subjects.offsets(*pooled), sizes, axis=0)
        self.sessions = train(counts, sums - counts[..., None] * own, ranks[1])
        self.relevance = relevance

    def enrol(self, counts: Floats, sums: Floats) -> Floats:
        """Vy + Dz, from estimating y, z and the accesses' x in turn."""
        weights, total = counts[..., None], counts.sum(axis=0, keepdims=True)
        sessions, residual = np.zeros_like(sums), np.zeros_like(sums[:1])
        for _ in range(_ENROLMENT_ROUNDS):
            pooled = (sums - weights * sessions).sum(axis=0, keepdims=True)
            subject = self.subjects.offsets(total, pooled - total[..., None] * residual)
            residual = (pooled - total[..., None] * subject) / (total[..., None] + self.relevance)
            sessions = self.sessions.offsets(counts, sums - weights * (subject + residual))
        offsets: Floats = (subject + residual)[0]
        return offsets

    def scorer(self, counts: Floats, sums: Floats) -> Matcher[Floats]:
        clean = sums - counts[..., None] * self.sessions.offsets(counts, sums)

        def score(templates: Sequence[Floats]) -> NDArray[np.float64]:
            offsets = np.array(templates)
            along = np.tensordot(offsets, clean, ((1, 2), (1, 2)))
            ratios = (along - np.square(offsets).sum(axis=2) @ counts.T / 2) / counts.sum(axis=1)
            return np.asarray(ratios, np.float64)

        return score
