"""Let a site's people stand in for a thief who types the owner's fixed text.

Someone who types another text is far easier to reject than a thief who types the right one. The
store holds no keys to compare, but a text shows in where the typing slows down, which its typists
have in common. Where two people's texts differ, that common part is lent to the impostor.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from keygait.calibration.keyboards import Keyboards
from keygait.scoring.fixed_text import Entries
from keygait.scoring.stored import Pooled

# Two typists' log gaps correlate by 0.4 to 0.75 on average if they type one text, and else by 0.
_ONE_TEXT = 0.15
_STANDARD_ERRORS = 4
# How much of the owner's holds and gaps a thief shares, just by typing the same keys.
_SHARED = np.array([0.4, 0.7])
_FLOOR_MS = 20.0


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


def retyped(entries: Sequence[Entries], template: Entries) -> list[Entries]:
    """Entries of other texts, as their typists might type the template's.

    Each keeps its pace, its holds and its rhythm, and takes on a share of the text's ups and downs.
    """
    positions = template.times.shape[1]
    own = np.array([np.resize(each.times[0, :-1], (positions, 2)) for each in entries])
    own, text = np.log(own + _FLOOR_MS), _known_mean(np.log(template.times + _FLOOR_MS), 0)
    usual = _known_mean(own, 1)
    lent = _SHARED * np.nan_to_num(text - _known_mean(text, 1))
    times = np.exp(usual + lent + np.sqrt(1 - _SHARED**2) * (own - usual)) - _FLOOR_MS
    times[:, -1, 1] = np.nan
    return [
        Entries(
            np.maximum(typed[None], 1, dtype=np.float32),
            replace(each.rhythm, extent=each.extent._replace(keystrokes=template.length)),
        )
        for each, typed in zip(entries, times, strict=True)
    ]


def _known_mean(values: NDArray[np.floating], axis: int) -> NDArray[np.floating]:
    """NaN where nothing is known, as of the holds on a phone."""
    known = np.isfinite(values).sum(axis, keepdims=True)
    mean: NDArray[np.floating] = np.nansum(values, axis, keepdims=True) / np.where(
        known, known, np.nan
    )
    return mean


def _is_one_text(people: Sequence[Entries]) -> bool:
    if len(people) < 2:
        return False
    shapes = np.array([_shape(each) for each in people])
    pairs = len(people) * (len(people) - 1) / 2
    correlation = np.triu(shapes @ shapes.T, 1).sum() / pairs
    return bool(correlation >= max(_ONE_TEXT, _STANDARD_ERRORS / np.sqrt(pairs * shapes.shape[1])))


def _shape(entries: Entries) -> NDArray[np.float64]:
    gaps = np.log(np.median(entries.times[:, :-1, 1], 0) + _FLOOR_MS, dtype=np.float64)
    gaps -= gaps.mean()
    shape: NDArray[np.float64] = gaps / (np.linalg.norm(gaps) + 1e-9)
    return shape
