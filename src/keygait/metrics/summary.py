"""The usual figures for a set of trials."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keygait import metrics
from keygait.errors import KeygaitError
from keygait.metrics.checks import Scores


@dataclass(frozen=True)
class Summary:
    """Rates are fractions of the trials that have a score, and `far` to `dcf` are at `threshold`.

    `eer_with_failures` counts every failure to acquire as a rejection instead.
    """

    genuine: int
    impostor: int
    failed_genuine: int
    failed_impostor: int
    failed: int
    threshold: float
    far: float
    frr: float
    hter: float
    dcf: float
    eer: float
    eer_interval: tuple[float, float] | None
    eer_with_failures: float
    frr_at_far_1_percent: float
    frr_at_far_0_1_percent: float
    min_dcf: float
    cllr: float
    min_cllr: float


def summarise(
    scores: Scores,
    is_genuine: NDArray[np.bool_],
    threshold: float | None = None,
    people: NDArray[np.intp] | None = None,
) -> Summary:
    """Measure trials at a threshold, by default that of their own EER. NaN is a failure.

    With `people`, the claimed identity of each trial, the EER gets an interval.
    """
    sides = scores[is_genuine], scores[~is_genuine]
    genuine, impostor = (side[~np.isnan(side)] for side in sides)
    for name, side in (("genuine", genuine), ("impostor", impostor)):
        if not len(side):
            raise KeygaitError(f"no {name} trial has a score")
    if threshold is None:
        threshold = metrics.eer_threshold(genuine, impostor)
    with warnings.catch_warnings(action="ignore", category=metrics.PolarityWarning):
        return Summary(
            genuine=len(genuine),
            impostor=len(impostor),
            failed_genuine=len(sides[0]) - len(genuine),
            failed_impostor=len(sides[1]) - len(impostor),
            failed=int(np.isnan(scores).sum()),
            threshold=threshold,
            far=metrics.far(impostor, threshold),
            frr=metrics.frr(genuine, threshold),
            hter=metrics.hter(genuine, impostor, threshold),
            dcf=metrics.dcf(genuine, impostor, threshold),
            eer=metrics.eer(genuine, impostor),
            eer_interval=None if people is None else _eer_interval(scores, is_genuine, people),
            eer_with_failures=metrics.eer(*(np.fmax(side, -np.inf) for side in sides)),
            frr_at_far_1_percent=metrics.fnmr_at_fmr(genuine, impostor, 0.01),
            frr_at_far_0_1_percent=metrics.fnmr_at_fmr(genuine, impostor, 0.001),
            min_dcf=metrics.min_dcf(genuine, impostor),
            cllr=metrics.cllr(genuine, impostor),
            min_cllr=metrics.min_cllr(genuine, impostor),
        )


def _eer_interval(
    scores: Scores, is_genuine: NDArray[np.bool_], people: NDArray[np.intp]
) -> tuple[float, float]:
    order = people.argsort(kind="stable")
    order = order[~np.isnan(scores[order])]
    genuine: list[Scores] = []
    impostor: list[Scores] = []
    for own in np.split(order, np.flatnonzero(np.diff(people[order])) + 1):
        genuine.append(scores[own[is_genuine[own]]])
        impostor.append(scores[own[~is_genuine[own]]])
    if min(sum(len(row) > 0 for row in rows) for rows in (genuine, impostor)) < 2:
        raise KeygaitError("an interval needs both kinds of trial for at least 2 people")
    try:
        return metrics.bootstrap(metrics.eer, genuine, impostor)[1:]
    except KeygaitError:
        raise KeygaitError("too few people have both kinds of trial for an interval") from None
