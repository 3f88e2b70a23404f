"""A table of cells from any kind of file, and what becomes of its bad rows."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from keygait.errors import KeygaitError
from keygait.files.cells import DecimalMark, decimal_mark, label, number
from keygait.keystrokes.sample import Paste

Cells = Sequence[Any] | NDArray[Any]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]

_MOST_NAMES_SHOWN = 30


class DoubtfulFileWarning(UserWarning):
    """A file was read as it was described, and the description looks wrong."""


class RowReport:
    """Hears of rows that are not read as they stand. This one stops at the first bad row."""

    def reject(self, place: str, cause: str, rows: int = 1) -> None:
        """These rows cannot be read."""
        raise KeygaitError(f"{place}: {cause}")

    def skip(self, place: str, cause: str, rows: int = 1) -> None:
        """These rows are sound, but are not typing."""

    def doubt(self, message: str) -> None:
        """The file is read as it was described, but something in it was not."""
        warnings.warn(message, DoubtfulFileWarning, stacklevel=2)

    def repair(self, cause: str, rows: int = 1) -> None:
        """These rows were changed."""


STRICT = RowReport()


@dataclass(repr=False)
class Sheet:
    """Named columns of text, numbers and `None`, and where each row stands in its file.

    `in_ms` lists the columns whose type is a time, and which were turned into milliseconds.
    `pastes` holds those that the file stores beside its rows, by subject and session.
    """

    names: list[str]
    columns: list[Cells]
    rows: Rows
    row_word: str = "line"
    separator: str = ","
    decimal: DecimalMark | None = None
    has_header: bool = True
    in_ms: frozenset[int] = frozenset()
    pastes: Mapping[tuple[str, str], list[Paste]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def place(self, row: int | np.integer[Any]) -> str:
        return f"{self.row_word} {self.rows[row]}"

    def describe(self) -> str:
        """The columns, for an error message. Cells are never shown, as they may be typed text."""
        if not self.has_header:
            return f"The file has no header row, and its columns are 1 to {len(self.names)}"
        shown = [name[:40] or "(unnamed)" for name in self.names[:_MOST_NAMES_SHOWN]]
        shown = [name if name.isprintable() else ascii(name) for name in shown]
        return f"The columns are {', '.join(shown)}{' and more' * (len(self.names) > len(shown))}"

    def take(self, rows: Rows) -> Self:
        columns: list[Cells] = [
            cells[rows] if isinstance(cells, np.ndarray) else [cells[row] for row in rows.tolist()]
            for cells in self.columns
        ]
        return replace(self, columns=columns, rows=self.rows[rows])

    def are_equal(self, first: int, second: int) -> bool:
        return first == second or list(self.columns[first]) == list(self.columns[second])

    def distinct(self, column: int) -> tuple[list[Any], Rows]:
        """A column's different cells, and which of them each row holds."""
        cells = self.columns[column]
        if _is_numeric(cells):
            values, index = np.unique(cells, return_inverse=True)
            return values.tolist(), index
        return _numbered(cells)

    def mapped(self, column: int, read: Callable[[Any], Any], dtype: DTypeLike) -> NDArray[Any]:
        """`read` of each cell, called once for each different one."""
        values, index = self.distinct(column)
        return np.array([read(value) for value in values], dtype)[index]

    def labels(self, column: int) -> tuple[list[str], Rows]:
        """The different names in a column, and which of them each row holds."""
        values, index = self.distinct(column)
        names, merged = _numbered([label(value) for value in values])
        return names, merged[index]

    def numbers(self, column: int) -> tuple[Floats, Mask]:
        """A column's numbers, NaN where there is none, and which cells hold something else."""
        cells = self.columns[column]
        if _is_numeric(cells):
            return np.array(cells, np.float64), np.zeros(len(cells), bool)
        comma = self._decimal_mark(column) == ","
        if not comma:
            with suppress(ValueError, TypeError, OverflowError):
                return np.fromiter(map(float, cells), np.float64), np.zeros(len(cells), bool)
        values = [number(cell, comma) for cell in cells]
        return np.array(values, np.float64), np.array([value is None for value in values], bool)

    def _decimal_mark(self, column: int) -> DecimalMark:
        """The column decides, or else the other columns do."""
        cells = self.columns[column]
        # Unless semicolons separate the cells, a lone point is a decimal point.
        marks = "[,.]" if self.separator == ";" else ","
        if self.decimal or not re.search(marks, "".join([c for c in cells if isinstance(c, str)])):
            return self.decimal or "."
        if mark := decimal_mark(cells):
            return mark
        for row, cell in enumerate(cells):
            if (doubt := re.search(marks, str(cell))) and number(cell) is not None:
                if len(others := set(map(decimal_mark, self.columns)) - {None}) == 1:
                    return "," if "," in others else "."
                raise KeygaitError(
                    f"{self.place(row)}: the {doubt[0]!r} in {self.names[column]} could mark "
                    "decimals or thousands; give the decimal mark, as --decimal , or --decimal ."
                )
        return "."


def join_sheets(pieces: Sequence[Sheet]) -> Sheet:
    """One sheet from the pieces of a file."""
    columns: list[Cells] = [
        np.concatenate(parts) if isinstance(parts[0], np.ndarray) else list(chain(*parts))
        for parts in zip(*(piece.columns for piece in pieces), strict=True)
    ]
    return replace(pieces[0], columns=columns, rows=np.concatenate([p.rows for p in pieces]))


def _is_numeric(cells: Cells) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf"


def _numbered(cells: Cells) -> tuple[list[Any], Rows]:
    numbers = {cell: count for count, cell in enumerate(dict.fromkeys(cells))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, cells), np.intp, len(cells))
