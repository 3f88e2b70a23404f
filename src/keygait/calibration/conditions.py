"""Describe a trial by what its two sides hold, for calibration to allow for."""

import numpy as np

from keygait.scoring.scorer import Floats
from keygait.scoring.stored import Document

USUAL_KEYSTROKES = 50

# Each term is the product of two factors, in this order.
_FACTORS = (
    *("1", "enrolled", "probed", "each", "each+", "probed+"),
    *("keys", "holds", "keys_differ", "holds_differ"),
)
_TERMS = (
    *("1*1", "enrolled*1", "probed*1", "enrolled*enrolled", "probed*probed", "enrolled*probed"),
    *("each*1", "each*probed", "each+*probed+"),
    *("keys*1", "holds*1", "keys*holds", "keys_differ*1", "holds_differ*1"),
    *("keys*enrolled", "keys*probed", "holds*enrolled", "holds*probed", "keys_differ*holds_differ"),
)
_FIRST, _SECOND = np.array([list(map(_FACTORS.index, term.split("*"))) for term in _TERMS]).T
CONDITIONS = len(_TERMS)


class Lengths(Document):
    """The usual sample's keystrokes, and the ranges beyond which calibration learned nothing."""

    usual: int = USUAL_KEYSTROKES
    template: tuple[int, int] = (10, 1000)
    probe: tuple[int, int] = (8, 400)


def conditions(templates: Floats, probes: Floats, lengths: Lengths) -> Floats:
    """Terms [..., 19] from two arrays of extents [..., 3] that broadcast together.

    A template's extent has a fourth value, the mean length of its samples: short samples resemble
    one another, however many there are. The first term is 1. The others are 0 for five usual
    samples enrolled, a usual probe and nothing missing.
    """
    either = np.maximum(templates[..., 1:3], probes[..., 1:])
    factors = np.ones((*either.shape[:-1], len(_FACTORS)))
    factors[..., 1] = _scarcity(templates[..., 0], lengths.template, 5 * lengths.usual)
    factors[..., 2] = _scarcity(probes[..., 0], lengths.probe, lengths.usual)
    factors[..., 3] = _scarcity(templates[..., 3], lengths.probe, lengths.usual)
    factors[..., 4:6] = np.maximum(factors[..., 3:1:-1], 0)
    factors[..., 6:8] = either
    factors[..., 8:] = np.abs(templates[..., 1:3] - probes[..., 1:])
    return factors[..., _FIRST] * factors[..., _SECOND]


def _scarcity(keystrokes: Floats, limits: tuple[int, int], usual: int) -> Floats:
    return np.log(usual / np.minimum(np.maximum(keystrokes, limits[0]), limits[1])) / 2
