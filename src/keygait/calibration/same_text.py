"""Find the pairs of a site's people who can stand in for an impostor typing the owner's text.

The store cannot tell whether two people's passwords are the same, and usually they differ. Someone
who types another text is far easier to reject than a thief who types the right one. But a text
shows in where the typing slows down, so only pairs that slow down alike, as typists of one text
do, count as trials.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from keygait.calibration.keyboards import Keyboards
from keygait.scoring.fixed_text import Entries
from keygait.scoring.stored import Pooled

# Two typists' log gaps correlate by 0.4 to 0.75 on average if they type one text, and else by 0.
_ONE_TEXT, _TYPICAL = 0.25, 0.55


def comparable(templates: Sequence[Pooled]) -> NDArray[np.bool_]:
    """Which people [person, person] may be one another's impostors: all others, for free typing."""
    pools = [each.groups[0] if isinstance(each, Keyboards) else each for each in templates]
    pairs = ~np.eye(len(pools), dtype=bool)
    entries = [each for each in pools if isinstance(each, Entries)]
    if not entries:
        return pairs
    lengths = np.array([each.length for each in entries])
    pairs &= lengths[:, None] == lengths
    correlations = np.zeros(pairs.shape)
    for length in set(lengths):
        alike = np.flatnonzero(lengths == length)
        shapes = np.array([_shape(entries[place]) for place in alike])
        correlations[np.ix_(alike, alike)] = shapes @ shapes.T
    if not pairs.any() or correlations[pairs].mean() >= _ONE_TEXT:
        return pairs
    falling = -np.sort(-correlations[pairs])
    enough = falling.cumsum() >= _TYPICAL * np.arange(1, len(falling) + 1)
    counted: NDArray[np.bool_] = pairs & (correlations >= falling[enough].min(initial=np.inf))
    return counted


def _shape(entries: Entries) -> NDArray[np.float64]:
    gaps = np.log(np.median(entries.times[:, :-1, 1], 0) + 20.0, dtype=np.float64)
    gaps -= gaps.mean()
    shape: NDArray[np.float64] = gaps / (np.linalg.norm(gaps) + 1e-9)
    return shape
