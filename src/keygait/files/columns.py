"""What the columns of a keystroke or event log mean."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from keygait.errors import KeygaitError
from keygait.files.cells import label, plain_name
from keygait.files.key_columns import are_other_codes, character_key, key_codes
from keygait.files.layout import MILLISECONDS, Layout, not_understood, words
from keygait.files.sheet import Floats, Mask, Rows, Sheet
from keygait.files.writing_logs import recognise
from keygait.keystrokes.keycodes import COMPOSING, UNKNOWN
from keygait.keystrokes.sample import Unit

KEY_ROLES = ("keycode", "charcode", "key", "code")

_UNIT_SUFFIXES: dict[str, Unit | None] = {
    "": None,
    **dict.fromkeys(("s", "sec", "secs", "seconds"), "s"),
    **dict.fromkeys(("ms", "milliseconds"), "ms"),
    **dict.fromkeys(("us", "microseconds"), "us"),
    **dict.fromkeys(("100ns", "ticks"), "100ns"),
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
    "type": "type event eventtype action direction",
    "subject": "subject subjectid student studentid user userid person participant participantid",
    "session": "session sessionid sample sampleid testsectionid",
    "device": "device",
    "fixed_text": "fixedtext",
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
_ONLY_CHOSEN = ("charcode", "scancode")
_ROLES = (
    "press, release, hold, time, type, key, keycode, code, charcode, scancode, subject, session, "
    "device and fixed_text"
)
# Choosing a column sets aside those that would otherwise come before it.
_RIVALS = {
    "press": ("type", "time"),
    "time": ("press",),
    "type": ("press",),
    "hold": ("release",),
    "key": ("keycode",),
    "charcode": ("keycode",),
}
_DIRECTIONS = {
    **dict.fromkeys(("keydown", "down", "press", "pressed", "keypressed", "d", "p"), "down"),
    **dict.fromkeys(("keyup", "up", "release", "released", "keyrelease", "keyreleased"), "up"),
    **dict.fromkeys(("u", "r"), "up"),
}
# A last s means seconds in time_s and timeS, and a plural in times.
_SECONDS = re.compile(r"([\W_][sS]|[a-z]S|(?i:secs?|seconds))[\W_]*$")


def is_header(names: Sequence[str]) -> bool:
    """Whether these name the columns of keystrokes or of events."""
    roles = {_meaning(name)[0] for name in names}
    return "press" in roles or {"type", "time"} <= roles or recognise(names) is not None


def _meaning(name: str) -> tuple[str, Unit | None]:
    role, unit = _MEANINGS.get(plain_name(name), ("", None))
    return role, None if unit == "s" and not _SECONDS.search(name) else unit


def _chosen_role(word: str) -> str:
    return _meaning(word)[0] or (plain_name(word) if plain_name(word) in _ONLY_CHOSEN else "")


class Columns:
    """A sheet's columns by role, such as `press`: those chosen, and those with a common name."""

    def __init__(self, sheet: Sheet, layout: Layout) -> None:
        self.sheet, self.layout = sheet, layout
        self.log = recognise(sheet.names)
        own = self.log.roles if self.log else {}
        chosen = layout.places(sheet, _chosen_role, _ROLES)
        self.places = {role: index for role, index in chosen.items() if index >= 0}
        self.settled = set(chosen) | {
            rival for role in self.places for rival in _RIVALS.get(role, ())
        }
        self.unknown: list[int] = []
        for index, name in enumerate(sheet.names):
            role = own.get(plain_name(name)) or _meaning(name)[0]
            if index in chosen.values() or role in self.settled:
                continue
            if not role:
                self.unknown += [index] * bool(name)
            # Browsers give `which` beside `keyCode`.
            elif not sheet.are_equal(first := self.places.setdefault(role, index), index):
                raise self.error(f"{self.name(role)} and {name} mean the same", {role: first})
        self._words = dict.fromkeys(words(layout.down), "down") | dict.fromkeys(
            words(layout.up), "up"
        )

    def __contains__(self, role: str) -> bool:
        return role in self.places

    @property
    def has_keys(self) -> bool:
        return any(role in self for role in (*KEY_ROLES, "scancode"))

    def name(self, role: str) -> str:
        return self.sheet.names[self.places[role]] if role in self else role

    def error(self, problem: str, roles: Mapping[str, int | str], flags: str = "") -> KeygaitError:
        """The error that shows how to give these columns these roles."""
        option = self.layout.option(self.sheet, roles) if roles else ""
        return not_understood(self.sheet, problem, f"{option} {flags.strip()}".strip())

    def mapped(self, role: str, read: Callable[[Any], Any], dtype: DTypeLike) -> NDArray[Any]:
        """`read` of each cell. A column that the file lacks is all `None`."""
        if role not in self:
            return np.full(len(self.sheet), read(None), dtype)
        return self.sheet.mapped(self.places[role], read, dtype)

    def labels(self, role: str) -> tuple[list[str], Rows]:
        if role not in self:
            return [""], np.zeros(len(self.sheet), np.intp)
        return self.sheet.labels(self.places[role])

    def direction(self, cell: object) -> str:
        """Whether an event's type means `down` or `up`, or else its plain name."""
        name = plain_name(text := label(cell).lower())
        return self._words.get(text) or _DIRECTIONS.get(name, name)

    def stated_unit(self, role: str) -> Unit | None:
        """The unit that a column's type, `--columns` or its name gives."""
        if self.places[role] in self.sheet.in_ms:
            return "ms"
        name = self.name(role)
        last_word = "time_" + re.split(r"[\W_]+", name.strip(" )]"))[-1]
        texts = [word for word in self.layout.chosen if _chosen_role(word) == role]
        return next(filter(None, (_meaning(text)[1] for text in (*texts, name, last_word))), None)

    def times(self, role: str) -> tuple[Floats, Mask]:
        """Milliseconds, NaN where there are none, and which cells hold something else."""
        if role not in self:
            return np.full(len(self.sheet), np.nan), np.zeros(len(self.sheet), bool)
        values, bad = self.sheet.numbers(self.places[role])
        if role != "hold" and bad.any() and np.isnan(values).all():
            values = self.mapped(role, unix_ms, np.float64)
            return values, bad & np.isnan(values)
        bad |= np.abs(values) > 1e20
        unit = self.stated_unit(role) or self.layout.unit
        return np.where(bad, np.nan, values) * MILLISECONDS[unit], bad

    def keys(self) -> Floats:
        """Each row's `keyCode`, from the first column that knows it. NaN is a cell with no key."""
        keys = np.zeros(len(self.sheet))
        roles = [role for role in KEY_ROLES if role in self]
        for role in reversed(roles):
            codes = self._codes(role, is_first=role == roles[0])
            keys = np.where(np.isin(codes, (UNKNOWN, COMPOSING)) & (keys > 0), keys, codes)
        return keys

    def _codes(self, role: str, is_first: bool) -> Floats:
        if role == "charcode":
            return self.mapped(role, character_key, np.float64)
        index, name = self.places[role], self.name(role)
        if (found := key_codes(*self.sheet.distinct(index))) is None:
            problem = f"{name} holds neither browser keyCodes nor the names of keys"
            raise self.error(f"{problem}, so at most it tells keys apart", {"scancode": index})
        codes, are_codes = found
        if is_first and are_codes and are_other_codes(codes):
            if np.mean((codes >= ord("a")) & (codes <= ord("z"))) > 1 / 3:
                problem = f"{name} holds character codes, and not browser keyCodes"
                raise self.error(problem, {"charcode": index})
            problem = f"{name} holds codes that are not browser keyCodes, such as scan codes"
            raise self.error(f"{problem}, which only tell keys apart", {"scancode": index})
        return codes


def unix_ms(cell: object) -> float:
    """An ISO 8601 date and time, or time of day, or else NaN. Without a zone it counts as UTC."""
    text = str(cell).strip()
    try:
        moment = datetime.fromisoformat("1970-01-01T" * (text[2:3] == ":") + text)
    except ValueError:
        return math.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000
