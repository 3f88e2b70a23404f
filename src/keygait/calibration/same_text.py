"""Find the people of a site who can stand in for a thief typing the owner's fixed text.

Someone who types another text is far easier to reject than a thief who types the right one, so
trials between different texts would make thresholds much too lax. The store holds no keys to
compare. But a text shows in where the typing slows down, which its typists have in common.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from keygait.calibration.keyboards import Keyboards
from keygait.scoring.fixed_text import Entries
from keygait.scoring.stored import Pooled

# Two typists' log gaps correlate by 0.4 to 0.75 on average if they type one text, and else by 0.
_ONE_TEXT = 0.15
_STANDARD_ERRORS = 4


def comparable(templates: Sequence[Pooled]) -> NDArray[np.bool_]:
    """Which people [person, person] may be one another's impostors: all others, for free typing."""
    pools = [each.groups[0] if isinstance(each, Keyboards) else each for each in templates]
    pairs = ~np.eye(len(pools), dtype=bool)
    entries = [each for each in pools if isinstance(each, Entries)]
    if not entries:
        return pairs
    lengths = np.array([each.length for each in entries])
    one_text = [
        length
        for length in set(lengths)
        if _is_one_text([each for each in entries if each.length == length])
    ]
    counted: NDArray[np.bool_] = pairs & (lengths[:, None] == lengths) & np.isin(lengths, one_text)
    return counted


def _is_one_text(people: Sequence[Entries]) -> bool:
    if len(people) < 2:
        return False
    shapes = np.array([_shape(each) for each in people])
    pairs = len(people) * (len(people) - 1) / 2
    correlation = np.triu(shapes @ shapes.T, 1).sum() / pairs
    return bool(correlation >= max(_ONE_TEXT, _STANDARD_ERRORS / np.sqrt(pairs * shapes.shape[1])))


def _shape(entries: Entries) -> NDArray[np.float64]:
    gaps = np.log(np.median(entries.times[:, :-1, 1], 0) + 20.0, dtype=np.float64)
    gaps -= gaps.mean()
    shape: NDArray[np.float64] = gaps / (np.linalg.norm(gaps) + 1e-9)
    return shape
