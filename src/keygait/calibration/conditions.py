"""Describe a trial by what its two sides hold, for calibration to allow for."""

import numpy as np
from numpy.typing import NDArray

CONDITIONS = 19
USUAL_KEYSTROKES = 50
# Beyond these lengths the calibration data say nothing new.
_TEMPLATE_LENGTHS = (10, 1000)
_PROBE_LENGTHS = (8, 400)


def conditions(templates: NDArray[np.float64], probes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Terms [..., 19] from two arrays of extents [..., 3] that broadcast together.

    A template's extent has a fourth value, the mean length of its samples: short samples resemble
    one another, however many there are. The first term is 1. The others are 0 for five usual
    samples enrolled, a usual probe and nothing missing.
    """
    enrolled = _scarcity(templates[..., 0], _TEMPLATE_LENGTHS, 5 * USUAL_KEYSTROKES)
    probed = _scarcity(probes[..., 0], _PROBE_LENGTHS, USUAL_KEYSTROKES)
    each = _scarcity(templates[..., 3], _PROBE_LENGTHS, USUAL_KEYSTROKES)
    either = np.maximum(templates[..., 1:3], probes[..., 1:])
    one_side = np.abs(templates[..., 1:3] - probes[..., 1:])
    keys, holds = either[..., 0], either[..., 1]
    lengths = [enrolled, probed, enrolled**2, probed**2, enrolled * probed]
    lengths += [each, each * probed, each.clip(0) * probed.clip(0)]
    missing = [keys, holds, keys * holds, one_side[..., 0], one_side[..., 1]]
    both = [keys * enrolled, keys * probed, holds * enrolled, holds * probed]
    terms = np.ones((*keys.shape, CONDITIONS))
    for column, term in enumerate([*lengths, *missing, *both, one_side.prod(-1)], 1):
        terms[..., column] = term
    return terms


def usual_probes(templates: NDArray[np.float64]) -> NDArray[np.float64]:
    """The extent of the probe that thresholds are stated for: a sentence, recorded alike."""
    probes = templates[..., :3].copy()
    probes[..., 0] = USUAL_KEYSTROKES
    return probes


def _scarcity(
    keystrokes: NDArray[np.float64], limits: tuple[int, int], usual: int
) -> NDArray[np.float64]:
    bounded = np.minimum(np.maximum(keystrokes, limits[0]), limits[1])
    return np.log(usual / bounded) / 2
