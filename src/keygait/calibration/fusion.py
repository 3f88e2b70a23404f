"""One score from the parts of a probe, such as the fields of a login form.

Each part's score becomes a standard normal deviate of its own impostors. Their weighted sum is
standard normal again, so impostors pass equally rarely whichever parts a probe has.
"""

from collections.abc import Sequence
from functools import cache
from statistics import NormalDist

import numpy as np

from keygait.calibration.calibrated import ScaledScore
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import Document


class Fusion(Document):
    """`correlation` is that of one impostor's scores on two parts.

    An impostor can choose which fields to type, so a probe that leaves an enrolled fixed text out
    loses `omission` standard deviations. `keyboards_apart` is that of `CalibratedScorer`.
    """

    correlation: float = 0.7
    omission: float = 0.1
    keyboards_apart: float = 0.0


def fuse(
    trials: Sequence[ScaledScore],
    keystrokes: Sequence[int],
    scale: ScaledScore,
    fusion: Fusion,
    omits: bool,
) -> float:
    """The score of all the parts together, on the thresholds of `scale`."""
    deviates = [_extend(each.score, each.levels, _deviates(*each.rates)) for each in trials]
    weights = np.sqrt(keystrokes)
    variance = fusion.correlation * weights.sum() ** 2 + (1 - fusion.correlation) * sum(keystrokes)
    together = weights @ deviates / np.sqrt(variance) - fusion.omission * omits
    return _extend(together, _deviates(*scale.rates), scale.levels)


@cache
def _deviates(*rates: float) -> Floats:
    return np.array([-NormalDist().inv_cdf(rate) for rate in rates])


def _extend(value: float, known: Floats, images: Floats) -> float:
    """Interpolate, and beyond the ends go on at the mean slope."""
    beyond = value - min(max(value, known[0]), known[-1])
    slope = (images[-1] - images[0]) / max(known[-1] - known[0], 1e-9)
    return float(np.interp(value, known, images) + beyond * slope)
