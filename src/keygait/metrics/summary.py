"""The usual figures for a file of scores."""

import warnings
from dataclasses import dataclass

import numpy as np

from keygait import metrics
from keygait.errors import KeygaitError
from keygait.files.scores import ScoreFile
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


def summarise(trials: ScoreFile, threshold: float | None = None, interval: bool = False) -> Summary:
    """Measure labelled trials at a threshold, by default that of their own EER."""
    if trials.is_genuine is None:
        raise KeygaitError(
            "a plain list needs its partner: give the genuine, then the impostor list"
        )
    sides = trials.scores[trials.is_genuine], trials.scores[~trials.is_genuine]
    genuine, impostor = (side[~np.isnan(side)] for side in sides)
    for name, scores in (("genuine", genuine), ("impostor", impostor)):
        if not len(scores):
            raise KeygaitError(f"no {name} trial has a score")
    if threshold is None:
        threshold = metrics.eer_threshold(genuine, impostor)
    with warnings.catch_warnings(action="ignore", category=metrics.PolarityWarning):
        return Summary(
            genuine=len(genuine),
            impostor=len(impostor),
            failed_genuine=len(sides[0]) - len(genuine),
            failed_impostor=len(sides[1]) - len(impostor),
            failed=int(np.isnan(trials.scores).sum()),
            threshold=threshold,
            far=metrics.far(impostor, threshold),
            frr=metrics.frr(genuine, threshold),
            hter=metrics.hter(genuine, impostor, threshold),
            dcf=metrics.dcf(genuine, impostor, threshold),
            eer=metrics.eer(genuine, impostor),
            eer_interval=_eer_interval(trials) if interval else None,
            eer_with_failures=metrics.eer(*(np.fmax(side, -np.inf) for side in sides)),
            frr_at_far_1_percent=metrics.fnmr_at_fmr(genuine, impostor, 0.01),
            frr_at_far_0_1_percent=metrics.fnmr_at_fmr(genuine, impostor, 0.001),
            min_dcf=metrics.min_dcf(genuine, impostor),
            cllr=metrics.cllr(genuine, impostor),
            min_cllr=metrics.min_cllr(genuine, impostor),
        )


def _eer_interval(trials: ScoreFile) -> tuple[float, float]:
    if trials.people is None or trials.is_genuine is None:
        raise KeygaitError("an interval resamples people, and these scores name none")
    order = trials.people.argsort(kind="stable")
    order = order[~np.isnan(trials.scores[order])]
    genuine: list[Scores] = []
    impostor: list[Scores] = []
    for own in np.split(order, np.flatnonzero(np.diff(trials.people[order])) + 1):
        genuine.append(trials.scores[own[trials.is_genuine[own]]])
        impostor.append(trials.scores[own[~trials.is_genuine[own]]])
    if min(sum(len(row) > 0 for row in rows) for rows in (genuine, impostor)) < 2:
        raise KeygaitError("an interval needs both kinds of trial for at least 2 people")
    try:
        return metrics.bootstrap(metrics.eer, genuine, impostor)[1:]
    except KeygaitError:
        raise KeygaitError("too few people have both kinds of trial for an interval") from None
