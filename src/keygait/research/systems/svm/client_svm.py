"""One SVM for each client, whose accesses are set against negatives that all clients share."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from sklearn.svm import SVC

from keygait.research.protocols.trials import Access, Population
from keygait.research.systems.frames import Floats
from keygait.research.systems.system import Matcher, TwoStageSystem

Kernel = Callable[[Floats, Floats], Floats]


class Svm(NamedTuple):
    """A client's own vectors, and the dual weights of the shared negatives and of those."""

    vectors: Floats
    negative_weights: NDArray[np.float64]
    own_weights: NDArray[np.float64]
    bias: float


def dot_product(left: Floats, right: Floats) -> Floats:
    return left @ right.T


class ClientSvms:
    """Trains and applies clients' SVMs. The negatives' own kernel matrix is computed once."""

    def __init__(self, negatives: Floats, c: float, kernel: Kernel = dot_product) -> None:
        self.negatives, self.c, self.kernel = negatives, c, kernel
        gram = kernel(negatives, negatives).astype(np.float64)
        # With the negatives at unit spread, `c` means the same for every kernel.
        self.scale = 1 / max(gram.diagonal().mean() - gram.mean(), 1e-12)
        self.gram = gram * self.scale

    def train(self, vectors: Floats) -> Svm:
        count = len(self.negatives)
        across = self.kernel(vectors, self.negatives) * self.scale
        gram = np.block(
            [[self.gram, across.T], [across, self.kernel(vectors, vectors) * self.scale]]
        )
        svm = SVC(C=self.c, kernel="precomputed", class_weight={0: 1, 1: count / len(vectors)})
        svm.fit(gram, (np.arange(len(gram)) >= count).astype(int))
        weights = np.zeros(len(gram))
        weights[svm.support_] = svm.dual_coef_[0] * self.scale
        return Svm(vectors, weights[:count], weights[count:], float(svm.intercept_[0]))

    def scorer(self, vectors: Floats) -> Matcher[Svm]:
        """Gives decision values [svm, vector]."""
        shared = self.kernel(self.negatives, vectors).astype(np.float64)

        def decide(svms: Sequence[Svm]) -> NDArray[np.float64]:
            own = [svm.own_weights @ self.kernel(svm.vectors, vectors) + svm.bias for svm in svms]
            weights = np.array([svm.negative_weights for svm in svms])
            values: NDArray[np.float64] = np.array(own) + weights @ shared
            return values

        return decide


@dataclass(kw_only=True)
class SvmSystem(TwoStageSystem[Access, Svm]):
    """A system that maps each access to a vector and gives each client an SVM over those.

    The client's few accesses together weigh as much as all the negatives.
    """

    c: PositiveFloat = 1.0
    negatives: PositiveInt = 1000
    seed: NonNegativeInt = 0

    @abstractmethod
    def learn(self, background: Population[Access]) -> None:
        """Learn whatever `vectors` needs."""

    @abstractmethod
    def vectors(self, accesses: Sequence[Access]) -> Floats:
        """[access, dimension]."""

    def similarity(self, left: Floats, right: Floats) -> Floats:
        """The kernel."""
        return dot_product(left, right)

    def fit(self, background: Population[Access]) -> None:
        self.learn(background)
        negatives = self.vectors(self.choose_negatives(background))
        self.svms = ClientSvms(negatives, self.c, self.similarity)

    def choose_negatives(self, background: Population[Any]) -> list[Any]:
        accesses = [access for person in background.values() for access in person]
        chosen = np.random.default_rng(self.seed).permutation(len(accesses))[: self.negatives]
        return [accesses[index] for index in chosen]

    def enrol(self, accesses: Sequence[Access]) -> Svm:
        return self.svms.train(self.vectors(accesses))

    def scorer(self, accesses: Sequence[Access]) -> Matcher[Svm]:
        return self.svms.scorer(self.vectors(accesses))
