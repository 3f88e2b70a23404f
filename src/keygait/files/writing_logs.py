"""The writing logs of KLiCKe, and of Kaggle's "Linking Writing Processes to Writing Quality".

Their logger wrote mouse clicks, pastes and every auto-repeat as rows, and never Shift's release.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from keygait.files.cells import label, text_of
from keygait.files.columns import Columns
from keygait.files.key_columns import unescaped
from keygait.files.sheet import Floats, Mask, Rows
from keygait.keystrokes.keycodes import ALT, ALT_GRAPH, SHIFT, UNKNOWN

_SHIFT_REPEAT_MS = 1100
_FEWEST_MASKED = 8


def pasted_characters(columns: Columns) -> Rows:
    """How many characters each row brought in without their being typed."""
    activity = columns.mapped("activity", lambda cell: label(cell).lower(), object)
    pasted = columns.mapped("change", lambda cell: len(unescaped(text_of(cell))), np.intp)
    # A replacement reads `old => new`. One new character is the row's own keystroke.
    new = columns.mapped(
        "change", lambda cell: len(unescaped(text_of(cell).rpartition(" => ")[2])), np.intp
    )
    return np.select([activity == "paste", (activity == "replace") & (new > 1)], [pasted, new])


def unmasked(codes: NDArray[Any]) -> NDArray[Any]:
    """Kaggle's logs write every letter and digit as q. Such keys are unknown, not the Q key.

    Taken for Q, they make any two writers look alike. A key that is held down is left as it is.
    """
    is_masked = codes == ord("Q")
    if not _FEWEST_MASKED <= (masked := is_masked.sum()) < len(codes):
        return codes
    letters = ((codes >= ord("A")) & (codes <= ord("Z"))).sum()
    return np.where(is_masked, UNKNOWN, codes) if masked > letters / 2 else codes


def merge_repeats(
    names: Rows, press: Floats, release: Floats, codes: Floats
) -> tuple[Mask, Floats, Floats]:
    """Which rows start a keystroke, with those keystrokes' releases and codes."""
    continues = np.where(
        codes[1:] == SHIFT, np.diff(press) < _SHIFT_REPEAT_MS, press[1:] == release[:-1]
    )
    repeats = continues & (names[1:] == names[:-1])
    starts, ends = np.append(True, ~repeats), np.append(~repeats, True)
    codes = codes[starts]
    # Browsers on Windows give AltGr the code of Alt.
    keys = np.where(codes == ALT_GRAPH, ALT, codes)
    return starts, np.where(codes == SHIFT, np.nan, release[ends]), keys
