"""The inputs of the Transformer paper's networks: seconds, and key codes divided by 255.

Each function gives a float32 array [length, feature] from the first `length` keystrokes, with
rows of zeros after the last. A time that needs a missing neighbour or an unknown release is 0.
Nothing is clipped or standardised.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from keygait.keystrokes.features import usable_holds
from keygait.keystrokes.keycodes import CANONICAL
from keygait.keystrokes.sample import Sample

Features = NDArray[np.float32]
Column = NDArray[np.float64]


def paper_features(sample: Sample, length: int) -> Features:
    """Hold; inter-key, press and release latency to the next keystroke; key. TypeNet's too."""
    return _paper_rows(*_columns(sample, length), length)


def portable_features(sample: Sample, length: int) -> Features:
    """The paper's features, less what depends on the recorder rather than on the person.

    A key has one code in every browser, and a release that does not follow the finger is unknown.
    """
    press, release, _ = _columns(sample, length)
    codes = CANONICAL[sample.codes[:length]]
    release = np.where(usable_holds(sample.holds[:length], codes.astype(float)), release, np.nan)
    return _paper_rows(press, release, codes / 255, length)


def _paper_rows(press: Column, release: Column, keys: Column, length: int) -> Features:
    rows = np.zeros((length, 5))
    own, pairs = rows[: len(press)], rows[: len(press) - 1]
    own[:, 0], own[:, 4] = release - press, keys
    pairs[:, 1] = press[1:] - release[:-1]
    pairs[:, 2] = press[1:] - press[:-1]
    pairs[:, 3] = release[1:] - release[:-1]
    return _finish(rows)


def released_features(sample: Sample, length: int) -> Features:
    """Hold; press, release and negated inter-key latency from the previous keystroke; key."""
    press, release, keys = _columns(sample, length)
    rows = np.zeros((length, 5))
    own, pairs = rows[: len(press)], rows[1 : len(press)]
    own[:, 0], own[:, 4] = release - press, keys
    pairs[:, 1] = press[1:] - press[:-1]
    pairs[:, 2] = release[1:] - release[:-1]
    pairs[:, 3] = release[:-1] - press[1:]
    return _finish(rows)


def pair_features(sample: Sample, length: int) -> Features:
    """A row for each pair of keystrokes: both keys, both holds, inter-key and press latency."""
    press, release, keys = _columns(sample, length)
    holds = release - press
    rows = np.zeros((length, 6))
    pairs = rows[: len(press) - 1]
    pairs[:, 0], pairs[:, 1] = keys[:-1], keys[1:]
    pairs[:, 2], pairs[:, 3] = holds[:-1], holds[1:]
    pairs[:, 4] = press[1:] - release[:-1]
    pairs[:, 5] = press[1:] - press[:-1]
    return _finish(rows)


# Bundles store these names.
FEATURES: dict[str, Callable[[Sample, int], Features]] = {
    "paper": paper_features,
    "portable": portable_features,
    "released": released_features,
    "pairs": pair_features,
}


def _columns(sample: Sample, length: int) -> tuple[Column, Column, Column]:
    return sample.press[:length] / 1000, sample.release[:length] / 1000, sample.codes[:length] / 255


def _finish(rows: NDArray[np.float64]) -> Features:
    rows[np.isnan(rows)] = 0
    return rows.astype(np.float32)
