"""Z-, T-, ZT-, S- and crowd-norm around any system, by the product's own functions."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from keygait.errors import KeygaitError
from keygait.research.protocols.groups import check_apart
from keygait.research.protocols.trials import Access, Population
from keygait.research.systems.system import Matcher, System, TwoStageSystem
from keygait.scoring.normalisation import crowd_norm, fit_crowd, s_norm, t_norm, z_norm

Method = Literal["z", "t", "zt", "s", "crowd"]
FEWEST_IN_COHORT = 3


class NormedTemplate(NamedTuple):
    """The inner system's template, and its scores on the cohort's probes unless the method is T."""

    inner: Any
    cohort_scores: NDArray[np.float64]


class Normalised(TwoStageSystem[Access, NormedTemplate]):
    """Standardises a system's scores on a fixed cohort, so no score depends on other clients.

    Each cohort person's last access is a probe, and up to `enrol` earlier ones make a template.
    With `top`, only that many of the highest cohort scores count: adaptive S-norm for `"s"`.
    """

    def __init__(
        self,
        system: System[Access, Any],
        cohort: Population[Access],
        method: Method = "s",
        top: int | None = None,
        enrol: int = 5,
    ) -> None:
        if method not in get_args(Method):
            raise KeygaitError(f"method must be one of {', '.join(get_args(Method))}")
        if len(cohort) < FEWEST_IN_COHORT or min(map(len, cohort.values())) < 2:
            raise KeygaitError(f"a cohort needs {FEWEST_IN_COHORT} people, each with two accesses")
        if top is not None and top < 2:
            raise KeygaitError("top must be at least 2")
        self.system, self.cohort, self.method, self.top = system, cohort, method, top
        self._enrol = enrol

    def fit(self, background: Population[Access]) -> None:
        check_apart({"background": background, "cohort": self.cohort})
        self.system.fit(background)
        self.fit_wrapper()

    def fit_wrapper(self) -> None:
        """The rest of `fit`, for an inner system that is fitted already."""
        people = self.cohort.values()
        if self.method != "t":
            self._score_cohort = self.system.scorer([accesses[-1] for accesses in people])
        if self.method != "z":
            self._templates = [self.system.enrol(own[:-1][: self._enrol]) for own in people]
        if self.method == "zt":
            self._among_cohort = _of_others(self._score_cohort(self._templates))
        if self.method == "crowd":
            among = self._score_cohort(self._templates)
            top = self.top or len(people)
            self._crowd = fit_crowd(_of_others(among), _of_others(among.T).T, top)

    def enrol(self, accesses: Sequence[Access]) -> NormedTemplate:
        inner = self.system.enrol(accesses)
        scores = np.empty(0) if self.method == "t" else self._score_cohort([inner])[0]
        return NormedTemplate(inner, scores)

    def scorer(self, accesses: Sequence[Access]) -> Matcher[NormedTemplate]:
        score_inner = self.system.scorer(accesses)
        by_cohort: Any = None if self.method == "z" else score_inner(self._templates)
        if self.method == "zt":
            by_cohort = z_norm(by_cohort, self._among_cohort, self.top)

        def score(templates: Sequence[NormedTemplate]) -> NDArray[np.float64]:
            scores: Any = score_inner([template.inner for template in templates])
            on_cohort = np.array([template.cohort_scores for template in templates])
            if self.method == "s":
                scores = s_norm(scores, on_cohort, by_cohort, self.top)
            if self.method == "crowd":
                scores = crowd_norm(scores, on_cohort, by_cohort, self._crowd)
            if self.method in ("z", "zt"):
                scores = z_norm(scores, on_cohort, self.top)
            if self.method in ("t", "zt"):
                scores = t_norm(scores, by_cohort, self.top)
            return np.asarray(scores, np.float64)

        return score


def _of_others(square: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each row without its diagonal entry: a cohort person's own probe is no impostor."""
    return square[~np.eye(len(square), dtype=bool)].reshape(len(square), -1)
