"""Logistic calibration of one system, or fusion of several, by the product's own fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from keygait.calibration.logistic import fit_logistic
from keygait.errors import KeygaitError
from keygait.research.protocols.groups import check_apart
from keygait.research.protocols.runner import Scores, run_trials
from keygait.research.protocols.trials import Access, Population, Trials
from keygait.research.systems.system import Matcher, System, TwoStageSystem


class Fused(TwoStageSystem[Access, list[Any]]):
    """A weighted sum of systems' scores that is a natural-log likelihood ratio.

    `weights` and `offset` are learned on the `dev` trials. One system alone is calibrated.
    """

    def __init__(self, systems: Sequence[System[Access, Any]], dev: Trials[Access]) -> None:
        if not systems:
            raise KeygaitError("fusion needs at least one system")
        self.systems, self.dev = systems, dev

    def fit(self, background: Population[Access]) -> None:
        check_apart({"background": background, "dev": dict.fromkeys(self.dev.people, ())})
        for system in self.systems:
            system.fit(background)
        self.fit_wrapper()

    def fit_wrapper(self) -> None:
        """The rest of `fit`, for inner systems that are fitted already."""
        splits = [run_trials(system, self.dev).split(self.dev) for system in self.systems]
        self.weigh(*zip(*splits, strict=True))

    def weigh(self, genuine: Sequence[Scores], impostor: Sequence[Scores]) -> None:
        """Learn from each system's dev scores, on the trials that none of them failed."""
        sides = [np.column_stack([own.ravel() for own in side]) for side in (genuine, impostor)]
        same, other = (side[np.isfinite(side).all(axis=1)] for side in sides)
        if not len(same) or not len(other):
            raise KeygaitError("calibration needs genuine and impostor trials that all can score")
        self.weights, self.offset = fit_logistic(same, other)

    def combine(self, parts: Sequence[Scores]) -> Scores:
        """Fuse each system's scores. A trial that one of them failed is `-inf`."""
        stacked = np.stack(parts, axis=-1)
        known = np.isfinite(stacked)
        fused = np.where(known, stacked, 0) @ self.weights + self.offset
        return np.where(known.all(axis=-1), fused, -np.inf)

    def enrol(self, accesses: Sequence[Access]) -> list[Any]:
        return [system.enrol(accesses) for system in self.systems]

    def scorer(self, accesses: Sequence[Access]) -> Matcher[list[Any]]:
        scorers = [system.scorer(accesses) for system in self.systems]

        def score(templates: Sequence[list[Any]]) -> Scores:
            parts = [inner([own[i] for own in templates]) for i, inner in enumerate(scorers)]
            return self.combine(parts)

        return score
