"""The generalised linear discriminant sequence kernel: an access is the mean of its monomials."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from keygait.research.protocols.trials import Population
from keygait.research.systems.frames import Floats, FrontEnd, Recording
from keygait.research.systems.svm.client_svm import SvmSystem, dot_product

Degree = Annotated[int, Field(ge=1, le=4)]
# Enough to estimate each monomial's scale.
_SCALE_ACCESSES = 2000


class Expansion:
    """Maps accesses to vectors whose dot product is the GLDS kernel, with a diagonal R."""

    def __init__(self, background: Population[Recording], degree: int) -> None:
        self.front_end = FrontEnd(background)
        accesses = [access for person in background.values() for access in person]
        some = accesses[:: -(-len(accesses) // _SCALE_ACCESSES)]
        frames = [self.front_end(access).values for access in some]
        # A monomial is a lower one times a last factor, where factor 0 is the constant 1.
        factors = range(frames[0].shape[1] + 1)
        self._lower = np.array(list(combinations_with_replacement(factors, degree - 1)), np.intp)
        self._in_order = np.array(factors) >= self._lower.max(axis=1, initial=0, keepdims=True)
        squares = sum(self.mean_monomials(values**2) * len(values) for values in frames)
        self._scale = np.sqrt(squares / sum(map(len, frames))).clip(1e-6)

    def mean_monomials(self, frames: Floats) -> Floats:
        """The mean over frames of every monomial up to the degree, by one matrix product."""
        factors = np.vstack([np.ones(len(frames), np.float32), frames.T])
        means: Floats = (factors[self._lower].prod(axis=1) @ factors.T)[self._in_order] / len(
            frames
        )
        return means

    def __call__(self, accesses: Sequence[Recording]) -> Floats:
        means = [self.mean_monomials(self.front_end(access).values) for access in accesses]
        vectors: Floats = np.array(means) / self._scale
        return vectors


@dataclass(kw_only=True)
class GldsSvm(SvmSystem[Recording]):
    """The polynomial sequence kernel, or a Gaussian kernel over the same vectors.

    `gamma` is in units of one over the mean squared distance between background accesses.
    """

    degree: Degree = 3
    kernel: Literal["polynomial", "gaussian"] = "polynomial"
    gamma: PositiveFloat = 1.0

    def learn(self, background: Population[Recording]) -> None:
        self.expansion = Expansion(background, self.degree)
        spread = self.vectors(self.choose_negatives(background)).var(axis=0).sum()
        self._width = max(2 * float(spread), 1e-12) / self.gamma

    def vectors(self, accesses: Sequence[Recording]) -> Floats:
        return self.expansion(accesses)

    def similarity(self, left: Floats, right: Floats) -> Floats:
        products = dot_product(left, right)
        if self.kernel == "polynomial":
            return products
        lengths = [np.einsum("ij,ij->i", vectors, vectors) for vectors in (left, right)]
        gaussian: Floats = np.exp((2 * products - np.add.outer(*lengths)) / self._width)
        return gaussian
