"""A column of keys as browser `keyCode`s, whether it holds codes, characters or names."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from keygait.files.cells import is_missing, number
from keygait.files.sheet import Floats, Rows
from keygait.keystrokes.keycodes import TYPING_CODES, UNKNOWN, key_code

MOUSE = re.compile(r"click|mouse|^textareatouch$|^button\.|^btn_|^[lrm]button$", re.IGNORECASE)

_TOTAL = re.compile("total|^sum|average|^mean", re.IGNORECASE)
# pynput writes a character as Python does, and a key without one as its Windows code.
_PYTHON_CHARACTER = re.compile(r"""u?(['"])(.|\\.|\\x[0-9a-f]{2})\1""")
_WINDOWS_CODE = re.compile(r"<([0-9]{1,9})>")
_HEX = re.compile(r"0x[0-9a-fA-F]{1,4}")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def key_codes(values: Sequence[Any], index: Rows) -> tuple[Floats, bool] | None:
    """The code of each row `values[index]`, and whether the column holds codes and not names.

    Among names, 8 is the digit; among codes, it is Backspace. A rare name is an unknown key, and
    a cell that is no key is NaN. If most cells are neither, so is the column: that gives `None`.
    """
    cells = [cell.strip() or cell[:1] if isinstance(cell, str) else cell for cell in values]
    numbers = [int(c, 16) * 1.0 if _HEX.fullmatch(str(c)) else number(c) for c in cells]
    names = numbers.count(None)
    known = {value for value in numbers if value is not None and not math.isnan(value)}
    are_codes = sum(value > 9 for value in known) > names or (not names and known <= {0, 8})
    codes, strangers = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
    for at, (cell, value) in enumerate(zip(cells, numbers, strict=True)):
        if isinstance(cell, str) and len(cell) == 1 and not (are_codes and known):
            codes[at] = key_code(cell)
        elif value is not None or not isinstance(cell, str) or is_missing(cell):
            codes[at] = _code(value)
        elif (code := _named_key(cell)) is not None:
            codes[at] = code
        elif not MOUSE.search(cell):
            codes[at] = np.nan if are_codes or _TOTAL.search(cell) else UNKNOWN
            strangers[at] = True
    if 2 * strangers[index].sum() > len(index):
        return None
    return codes[index], are_codes or not any(isinstance(cell, str) for cell in cells)


def character_key(cell: object) -> float:
    """The `keyCode` behind a character's code, such as 97 for a. Controls keep their codes."""
    value = number(cell)
    if value is None or not (value.is_integer() and 0 < value < 0x110000):
        return _code(value)
    return key_code(chr(int(value))) or (value if value < 32 else UNKNOWN)


def are_other_codes(codes: Floats) -> bool:
    """Whether too many of these are keys that nobody types with, as other kinds of code are."""
    odd = codes[~np.isin(codes, TYPING_CODES) & ~np.isnan(codes)]
    return len(odd) > max(2, 0.15 * len(codes)) and len(np.unique(odd)) > 1


def unescaped(text: str) -> str:
    """Text without the backslashes that loggers put before a quote or a line break."""
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)


def _named_key(text: str) -> int | None:
    if match := _WINDOWS_CODE.fullmatch(text):
        return int(match[1]) if int(match[1]) < 256 else UNKNOWN
    if match := _PYTHON_CHARACTER.fullmatch(text):
        text = match[2]
    if re.fullmatch(r"\\x[0-9a-f]{2}", text):
        # With Ctrl held, a letter arrives as its control character.
        point = int(text[2:], 16)
        return key_code(chr(point)) or (64 + point if 1 <= point <= 26 else UNKNOWN)
    return key_code(unescaped(text) if len(text) == 2 else text)


def _code(value: float | None) -> float:
    if value is not None and math.isnan(value):
        return UNKNOWN
    return value if value is not None and value.is_integer() and 0 <= value < 256 else math.nan
