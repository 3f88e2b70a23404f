"""FlexKeyLogger, and the logs that its forerunner wrote for KLiCKe and Kaggle.

A row is a key or a click, with the change that it made and the cursor's place after it.
"""

import re

import numpy as np

from keygait.files.key_columns import unescaped
from keygait.files.sheet import Floats, Mask, Rows
from keygait.files.writing_logs.draft import Draft, Row
from keygait.keystrokes.keycodes import ALT, ALT_GRAPH, SHIFT

_SHIFT_REPEAT_MS = 1100
_MOVE = re.compile(r"move from \[(\d{1,9}), ?(\d{1,9})\] to \[(\d{1,9}), ?\d+\]")


def replay(rows: list[Row], draft: Draft) -> None:
    draft.is_touch = 2 * sum(row.text("output").endswith("Touch") for row in rows) > len(rows)
    for row in rows:
        activity, change = row.text("activity").strip().lower(), unescaped(row.text("textchange"))
        if activity in ("", "nonproduction"):
            continue
        if move := _MOVE.fullmatch(activity):
            start, end, target = map(int, move.groups())
            moved = draft.text[start:end]
            draft.change(row.at_ms, start, end - start, "")
            draft.change(row.at_ms, target, 0, moved)
            continue
        # A spreadsheet saves a lone space as an empty cell.
        change = change or " "
        if activity.endswith(("input", "paste")):
            old, new = "", change
        elif activity.endswith("remove/cut"):
            old, new = change, ""
        elif activity.endswith("replace"):
            old, _, new = change.partition(" => ")
        else:
            raise row.error("the activity is not Input, Remove/Cut, Paste, Replace or Move")
        cursor = row.number("cursorposition")
        position = len(draft.text) - len(old) if cursor is None else cursor - len(new)
        draft.change(row.at_ms, position, len(old), new, "typed" if len(new) == 1 else "pasted")


def merge_repeats(
    names: Rows, press: Floats, release: Floats, codes: Floats
) -> tuple[Mask, Floats, Floats]:
    """Which rows start a keystroke, with those keystrokes' releases and codes.

    The logger wrote every auto-repeat as a row, and never Shift's release.
    """
    continues = np.where(
        codes[1:] == SHIFT, np.diff(press) < _SHIFT_REPEAT_MS, press[1:] == release[:-1]
    )
    repeats = continues & (names[1:] == names[:-1])
    starts, ends = np.append(True, ~repeats), np.append(~repeats, True)
    codes = codes[starts]
    # Browsers on Windows give AltGr the code of Alt.
    keys = np.where(codes == ALT_GRAPH, ALT, codes)
    return starts, np.where(codes == SHIFT, np.nan, release[ends]), keys
