"""Score normalisation against a cohort, as pure functions on arrays.

`scores` is [template, probe]. `template_cohort` holds each template's scores on the cohort's
accesses, [template, cohort]. `probe_cohort` holds the cohort's templates' scores on each probe,
[cohort, probe]. With `top`, only that many of the highest cohort scores count: the adaptive form.
"""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from keygait.scoring.stored import Document

Scores = NDArray[np.floating[Any]]

_SMALLEST_SPREAD = 1e-9


class Crowd(Document):
    """How many neighbours count, where the two penalties begin, and the second one's weight."""

    top: Annotated[int, Field(ge=1)]
    crowded: float
    familiar: float
    strangeness: float = 0.5


def z_norm(scores: Scores, template_cohort: Scores, top: int | None = None) -> Scores:
    """Standardise by how the claimed template scores the cohort."""
    if top is not None and top < template_cohort.shape[1]:
        template_cohort = np.partition(template_cohort, -top, axis=1)[:, -top:]
    mean = template_cohort.mean(1, keepdims=True)
    spread = np.sqrt(np.square(template_cohort - mean).mean(1, keepdims=True))
    normalised: Scores = (scores - mean) / np.maximum(spread, _SMALLEST_SPREAD)
    return normalised


def t_norm(scores: Scores, probe_cohort: Scores, top: int | None = None) -> Scores:
    """Standardise by how the cohort's templates score the probe."""
    return z_norm(scores.T, probe_cohort.T, top).T


def s_norm(
    scores: Scores, template_cohort: Scores, probe_cohort: Scores, top: int | None = None
) -> Scores:
    """The mean of Z-norm and T-norm."""
    return (z_norm(scores, template_cohort, top) + t_norm(scores, probe_cohort, top)) / 2


def crowd_norm(
    scores: Scores, template_cohort: Scores, probe_cohort: Scores, crowd: Crowd
) -> Scores:
    """Two penalties, and no reward: for a probe in a crowd, and for a template far from any.

    A probe that resembles many people proves less. A template that resembles nobody may come from
    another population, whose other members resemble it more than the cohort can show.
    """
    crowded = np.maximum(_crowding(probe_cohort.T, crowd.top) - crowd.crowded, 0)
    strange = np.maximum(crowd.familiar - _crowding(template_cohort, crowd.top), 0)
    normalised: Scores = scores - crowded - crowd.strangeness * strange[:, None]
    return normalised


def fit_crowd(template_cohort: Scores, probe_cohort: Scores, top: int) -> Crowd:
    """Levels that penalise a third of these ordinary probes, and half of these templates."""
    return Crowd(
        top=top,
        crowded=float(np.quantile(_crowding(probe_cohort.T, top), 2 / 3)),
        familiar=float(np.median(_crowding(template_cohort, top))),
    )


def _crowding(on_cohort: Scores, top: int) -> Scores:
    """The mean of each row's highest scores."""
    top = min(top, on_cohort.shape[1])
    mean: Scores = np.partition(on_cohort, -top, axis=1)[:, -top:].mean(1)
    return mean
