"""Recognise the keys that an input method sends to rewrite what was just typed.

Vietnamese and Indic input methods erase a few letters with Backspace and send new ones, all within
a few milliseconds. Taken for keystrokes, they would look like a phone's short holds.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from keygait.keystrokes.keycodes import BACKSPACE

_AT_ONCE_MS = 5
# A rewrite spans one word at most. A longer burst is a script's, and must stay in view.
_LONGEST_REWRITE = 24


def injected(
    press: NDArray[np.float64], release: NDArray[np.float64], codes: NDArray[Any]
) -> NDArray[np.bool_]:
    """Which keys, in press order, are in an instant burst that starts with a Backspace."""
    instant, found = release - press < _AT_ONCE_MS, np.zeros(len(press), np.bool_)
    if instant.any():
        joined = instant[1:] & instant[:-1] & (np.diff(press) < _AT_ONCE_MS)
        for first, last in np.flatnonzero(np.diff(np.r_[False, joined, False])).reshape(-1, 2):
            if first and codes[first] == BACKSPACE and last - first < _LONGEST_REWRITE:
                found[first : last + 1] = True
    return found
