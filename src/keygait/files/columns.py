"""What the columns of a keystroke or event log mean."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from keygait.errors import KeygaitError
from keygait.files.sheet import Sheet, is_missing, number, plain_name
from keygait.keystrokes.keycodes import UNKNOWN, key_code
from keygait.keystrokes.sample import Unit

EXPECTED_COLUMNS = "keystrokes need press_ms, and events need type and time_ms"
MILLISECONDS: dict[Unit, float] = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}

_UNIT_SUFFIXES: dict[str, Unit | None] = {
    "": None,
    **dict.fromkeys(("s", "sec", "secs", "seconds"), "s"),
    **dict.fromkeys(("ms", "milliseconds"), "ms"),
    **dict.fromkeys(("us", "microseconds"), "us"),
    **dict.fromkeys(("ns", "nanoseconds"), "ns"),
}
_TIME_NAMES = {
    "press": "press presstime pressed down downtime keydown keydowntime",
    "release": "release releasetime released up uptime keyup keyuptime",
    "hold": "hold holdtime dwell dwelltime duration",
    "time": "time timestamp t ts",
}
_OTHER_NAMES = {
    "keycode": "keycode keycodes which",
    "key": "key keys keyname letter char character",
    "code": "code",
    "type": "type event eventtype action",
    "subject": "subject subjectid user userid person participant participantid",
    "session": "session sessionid sample sampleid testsectionid",
    "device": "device",
    "repeat": "repeat",
    "trusted": "istrusted trusted",
    "text": "data",
    "input_type": "inputtype",
}
_MEANINGS: dict[str, tuple[str, Unit | None]] = {
    name + suffix: (role, unit)
    for role, names in _TIME_NAMES.items()
    for name in reversed(names.split())
    for suffix, unit in _UNIT_SUFFIXES.items()
}
_MEANINGS |= {name: (role, None) for role, names in _OTHER_NAMES.items() for name in names.split()}
_NO_MEANING = ("", None)
# A last s means seconds in time_s and timeS, and a plural in times.
_SECONDS = re.compile(r"([\W_][sS]|[a-z]S|(?i:secs?|seconds))[\W_]*$")
_KEY_ROLES = ("code", "key", "keycode")
_NO_KEYSTROKE = re.compile("total|^sum|average|^mean|click|mouse", re.IGNORECASE)


def is_header(names: Sequence[str]) -> bool:
    """Whether these name the columns of keystrokes or of events."""
    roles = {_meaning(name)[0] for name in names}
    return "press" in roles or {"type", "time"} <= roles


def _meaning(name: str) -> tuple[str, Unit | None]:
    role, unit = _MEANINGS.get(plain_name(name), _NO_MEANING)
    return role, None if unit == "s" and not _SECONDS.search(name) else unit


class Columns:
    """A sheet's columns by role, such as `press`, whatever the file calls them."""

    def __init__(self, sheet: Sheet, unit: Unit) -> None:
        self.sheet = sheet
        self.unknown: list[str] = []
        self._found: dict[str, tuple[int, Unit]] = {}
        for index, name in enumerate(sheet.names):
            role, own_unit = _meaning(name)
            if not role:
                self.unknown += [name] * bool(name)
            elif role not in self._found:
                self._found[role] = index, own_unit or unit
            # Browsers give `which` beside `keyCode`.
            elif sheet.columns[index] != self.cells(role):
                raise KeygaitError(f"{self.name(role)} and {name} mean the same: keep only one")

    def __contains__(self, role: str) -> bool:
        return role in self._found

    @property
    def has_keys(self) -> bool:
        return any(role in self for role in _KEY_ROLES)

    def name(self, role: str) -> str:
        return self.sheet.names[self._found[role][0]]

    def cells(self, role: str) -> list[Any]:
        """The column, or `None` for each row if the file lacks it."""
        if role not in self:
            return [None] * len(self.sheet.rows)
        return self.sheet.columns[self._found[role][0]]

    def labels(self, role: str) -> list[str]:
        """The column as text. An accent is one character, however the file stores it."""
        cells = self.cells(role)
        return ["" if cell is None else normalize("NFC", str(cell).strip()) for cell in cells]

    def times(self, role: str) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Milliseconds, NaN where there are none, and which cells hold something else."""
        if role not in self:
            return np.full(len(self.sheet.rows), np.nan), np.zeros(len(self.sheet.rows), bool)
        index, unit = self._found[role]
        values, bad = self.sheet.numbers(index)
        if role != "hold" and bad.any() and np.isnan(values).all():
            values = np.array([_unix_ms(cell) for cell in self.cells(role)])
            return values, bad & np.isnan(values)
        bad |= np.abs(values) > 1e20
        return np.where(bad, np.nan, values) * MILLISECONDS[unit], bad

    def keys(self) -> list[int | None]:
        """Each row's `keyCode` from the first column that knows it; `None` if one is no key."""
        keys: list[int | None] = [UNKNOWN] * len(self.sheet.rows)
        for role in _KEY_ROLES:
            if role in self:
                codes = key_codes(self.cells(role), self.name(role))
                keys = [
                    other if code in (UNKNOWN, 229) and other else code
                    for code, other in zip(codes, keys, strict=True)
                ]
        return keys


def key_codes(cells: Sequence[Any], name: str) -> list[int | None]:
    """The `keyCode`s of a column of codes or of names, with `None` for a cell that is neither.

    Among names, 8 is the digit; among codes, it is Backspace. A rare name is an unknown key.
    """
    texts = {cell: cell.strip() or cell[:1] for cell in cells if isinstance(cell, str)}
    numbers = {cell: number(text) for cell, text in texts.items()}
    names = sum(value is None for value in numbers.values())
    known = {value for value in numbers.values() if value is not None and not math.isnan(value)}
    are_codes = sum(value > 9 for value in known) > names or (not names and known <= {0, 8})
    meanings: dict[str, int | None] = {}
    strangers = set()
    for cell, text in texts.items():
        if len(text) == 1 and not (are_codes and known):
            meanings[cell] = key_code(text)
        elif numbers[cell] is not None or is_missing(text):
            meanings[cell] = _code(numbers[cell])
        elif (code := key_code(_unwrapped(text))) is not None:
            meanings[cell] = code
        else:
            meanings[cell] = None if are_codes or _NO_KEYSTROKE.search(text) else UNKNOWN
            strangers.add(cell)
    if strangers and 2 * sum(c in strangers for c in cells if isinstance(c, str)) > len(cells):
        raise KeygaitError(f"{name} holds neither browser keyCodes nor the names of keys")
    return [meanings[cell] if isinstance(cell, str) else _code(number(cell)) for cell in cells]


def _unix_ms(cell: object) -> float:
    """An ISO 8601 date and time, or NaN. One without a zone counts as UTC."""
    try:
        moment = datetime.fromisoformat(str(cell).strip())
    except ValueError:
        return math.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000


def _code(value: float | None) -> int | None:
    if value is not None and math.isnan(value):
        return UNKNOWN
    return int(value) if value is not None and value.is_integer() and 0 <= value < 256 else None


def _unwrapped(text: str) -> str:
    """Python's key loggers write a character as 'a'."""
    return text[1] if len(text) == 3 and text[0] == text[2] and text[0] in "'\"" else text
