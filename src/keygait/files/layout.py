"""What users say about a file, and how an error tells them what to say."""

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from keygait.errors import KeygaitError
from keygait.files.cells import DecimalMark, plain_name
from keygait.files.sheet import Sheet
from keygait.keystrokes.sample import Unit

ColumnChoice = str | Mapping[str, str | int | None] | None

MILLISECONDS: dict[Unit, float] = {"s": 1e3, "ms": 1.0, "us": 1e-3, "100ns": 1e-4, "ns": 1e-6}
ABSENT = "none"


@dataclass(frozen=True)
class Layout:
    """The options that describe a file. Each is named after its flag, such as `--columns`."""

    columns: ColumnChoice = None
    encoding: str | None = None
    header: bool | None = None
    decimal: DecimalMark | None = None
    unit: Unit = "ms"
    down: str | None = None
    up: str | None = None

    def __post_init__(self) -> None:
        if self.unit not in MILLISECONDS:
            raise KeygaitError(f"unit must be one of {', '.join(MILLISECONDS)}")
        if self.decimal not in (None, ".", ","):
            raise KeygaitError("--decimal must be a point or a comma")
        if words(self.down) & words(self.up):
            raise KeygaitError("--down and --up cannot share a value")

    @property
    def chosen(self) -> dict[str, str]:
        """Each meaning that the user gave, with its column's name or position."""
        if isinstance(self.columns, Mapping):
            return {role: ABSENT if at is None else str(at) for role, at in self.columns.items()}
        # A comma that no meaning follows is part of a column's name.
        items = re.split(r",(?=[^,=]*=)", (self.columns or "").strip(" ,"))
        pairs = [[part.strip() for part in item.split("=", 1)] for item in items if item]
        if any(len(pair) < 2 for pair in pairs) or len({pair[0] for pair in pairs}) < len(pairs):
            raise KeygaitError(
                "--columns takes MEANING=COLUMN, once for each meaning, "
                "as in press=timepress,key=keyname or score=4,label=3"
            )
        return {role: column or ABSENT for role, column in pairs}

    @property
    def chosen_names(self) -> set[str]:
        """The plain names that the header must hold."""
        names = {plain_name(column) for column in self.chosen.values()}
        return {name for name in names if not name.isdecimal()} - {ABSENT}

    def places(self, sheet: Sheet, role_of: Callable[[str], str], roles: str) -> dict[str, int]:
        """The index of each chosen column by its role, or -1 where the file is said to lack it."""
        places: dict[str, int] = {}
        for word, column in self.chosen.items():
            if not (role := role_of(word)):
                raise KeygaitError(f"--columns has no meaning {word[:40]!r}: it takes {roles}")
            index = _place(sheet, column)
            if role in places or (index >= 0 and index in places.values()):
                raise KeygaitError(f"--columns gives {word}={column} a second use")
            places[role] = index
        return places

    def option(self, sheet: Sheet, roles: Mapping[str, int | str]) -> str:
        """The `--columns` to give: these indexes or words, beside what was given already."""
        new = {
            role: at if isinstance(at, str) else _address(sheet, at) for role, at in roles.items()
        }
        used = {at for at in roles.values() if not isinstance(at, str)}
        old = {role: at for role, at in self.chosen.items() if _place(sheet, at) not in used}
        return "--columns " + shlex.quote(",".join(map("=".join, (old | new).items())))


def words(values: object) -> set[str]:
    """The values in an option such as `--down 1,2`."""
    return set() if values is None else {word.strip().lower() for word in str(values).split(",")}


def not_understood(sheet: Sheet, problem: str, options: str) -> KeygaitError:
    """An error that names the columns found, and ends in the options to give."""
    return KeygaitError(f"{problem}. {sheet.describe()}. To say what they mean, give: {options}")


def _place(sheet: Sheet, column: str) -> int:
    if re.fullmatch("[0-9]{1,9}", column) and 1 <= int(column) <= len(sheet.names):
        return int(column) - 1
    for form in (str, plain_name):
        found = [at for at, name in enumerate(sheet.names) if form(name) == form(column)]
        if len(found) > 1:
            raise KeygaitError(f"several columns are called {column[:40]!r}: give its position")
        if found:
            return found[0]
    if column.lower() == ABSENT:
        return -1
    raise KeygaitError(
        f"there is no column {column[:40]!r}: --columns takes a name, or a position from 1. "
        f"{sheet.describe()}"
    )


def _address(sheet: Sheet, index: int) -> str:
    name = sheet.names[index]
    is_plain = re.fullmatch(r"[^\W\d][\w .()-]{0,39}", name) and sheet.names.count(name) == 1
    return name if sheet.has_header and is_plain else str(index + 1)
