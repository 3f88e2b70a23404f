"""From embeddings to log-likelihood ratios and thresholds, on one kind of device."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keygait.calibration.conditions import conditions, usual_probes
from keygait.model.manifest import Calibration, Crowd
from keygait.scoring.comparison import Comparison, Points
from keygait.scoring.embedding import Embedding, Template
from keygait.scoring.normalisation import crowd_norm

Floats = NDArray[np.float64]


class Cohort(NamedTuple):
    """Other people's templates, and how scores are normalised against them."""

    points: Points
    crowd: Crowd


class Compared(NamedTuple):
    """What calibration weighs: scores [template, probe] and their conditions [..., term]."""

    scores: NDArray[np.floating]
    terms: Floats


def compare(
    comparison: Comparison,
    cohort: Cohort | None,
    templates: Sequence[Template],
    probes: Sequence[Embedding],
) -> Compared:
    points = comparison.points(probes)
    scores: NDArray[np.floating] = comparison.compare(templates, points)
    if cohort is not None:
        enrolled = comparison.points([template.pooled for template in templates])
        template_cohort = comparison.between(enrolled, cohort.points)
        probe_cohort = comparison.between(points, cohort.points).T
        scores = crowd_norm(scores, template_cohort, probe_cohort, cohort.crowd)
    probe_extents = np.array([probe.extent for probe in probes], np.float64)
    return Compared(scores, conditions(_extents(templates)[:, None], probe_extents))


def usual_conditions(templates: Sequence[Template]) -> Floats:
    """Each template's conditions [template, term] against a usual probe."""
    extents = _extents(templates)
    return conditions(extents, usual_probes(extents))


def likelihood_ratios(calibration: Calibration, compared: Compared) -> Floats:
    scores, terms = compared
    ratios: Floats = (terms @ calibration.slope) * scores + terms @ calibration.offset
    return ratios


def decision_scores(calibration: Calibration, compared: Compared, usual: Floats) -> Floats:
    """The ratios, shifted so that impostors pass as rarely with any probe as with a usual one.

    A fixed ratio lets more impostors through on short or partial probes, and a threshold may not
    depend on the probe. The shift is zero for a usual probe.
    """
    here, usually = (
        likelihood_ratios(calibration, Compared(terms @ calibration.tail, terms))
        for terms in (compared.terms, usual[:, None])
    )
    scores: Floats = likelihood_ratios(calibration, compared) - (here - usually)
    return scores


def threshold(calibration: Calibration, template: Template, fmr: float) -> float:
    """The ratio at the level that a share `fmr` of impostors reach with a usual probe."""
    terms = usual_conditions([template])[0]
    level = np.array(calibration.thresholds.at(fmr, terms))
    return float(likelihood_ratios(calibration, Compared(level, terms)))


def _extents(templates: Sequence[Template]) -> Floats:
    rows = [
        (*each.pooled.extent, each.pooled.keystrokes / len(each.embeddings)) for each in templates
    ]
    return np.array(rows, np.float64)
