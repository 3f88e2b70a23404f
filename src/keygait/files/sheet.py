"""Rows of delimited text and their numbers, as people and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from keygait.errors import KeygaitError

# Takes a row's place, such as "line 7", and what is wrong with it. It raises or counts.
Reject = Callable[[str, str], None]
IsHeader = Callable[[Sequence[str]], bool]
Row = tuple[int, list[str]]

MOST_TITLE_LINES = 50
_LONGEST_HEADER = 5000
_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "\\n"}
_TOTALS = {"total", "totals", "grandtotal", "subtotal", "sum", "average", "mean"}
_DATA = re.compile(r'^[-+\d.,]+$|":')
_SPACING = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}


@dataclass(repr=False)
class Sheet:
    """Named columns of cells, and where each row stands in its file."""

    names: list[str]
    columns: list[list[Any]]
    rows: list[int] = field(default_factory=list)
    row_word: str = "line"
    separator: str = ","

    def place(self, row: int) -> str:
        return f"{self.row_word} {self.rows[row]}"

    def numbers(self, column: int) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """A column's numbers, NaN where there is none, and which cells hold something else."""
        cells = self.columns[column]
        comma = self._has_decimal_comma(column)
        if not comma and set(map(type, cells)) <= {str, int, float}:
            with suppress(ValueError, OverflowError):
                return np.fromiter(map(float, cells), np.float64), np.zeros(len(cells), bool)
        values = [number(cell, comma) for cell in cells]
        return np.array(values, np.float64), np.array([value is None for value in values], bool)

    def _has_decimal_comma(self, column: int) -> bool:
        """The whole column decides, since 1,234 alone is either a thousand or one."""
        cells = self.columns[column]
        # Where the comma separates the cells, a lone point is a decimal point.
        marks = ",." if self.separator == ";" else ","
        texts = "".join([cell for cell in cells if isinstance(cell, str)])
        if not any(mark in texts for mark in marks):
            return False
        doubt, groups_of_three = None, True
        for row, cell in enumerate(cells):
            text = cell.strip() if isinstance(cell, str) else ""
            mark = text[max(text.rfind(","), text.rfind("."))] if text else ""
            if not mark or mark not in ",.":
                groups_of_three &= len(text) <= 3 or not text.isdigit()
            elif number(text, False) is None and number(text, True) is None:
                continue
            elif not _GROUPED[mark].fullmatch(text):
                return mark == ","
            elif text.count(mark) > 1:
                return mark == "."
            elif doubt is None:
                doubt = row, mark
        if doubt is None or not groups_of_three:
            return doubt is not None and doubt[1] == ","
        raise KeygaitError(
            f"{self.place(doubt[0])}: the {doubt[1]!r} in {self.names[column]} could mark decimals "
            "or thousands; save the file with commas between cells, as plain numbers like 1234.5"
        )


def number(cell: object, decimal_comma: bool = False) -> float | None:
    """A cell's number: NaN if it is empty or says so, and `None` if it holds anything else."""
    if cell is None:
        return math.nan
    if isinstance(cell, bool) or not isinstance(cell, str | int | float):
        return None
    if not (decimal_comma and isinstance(cell, str)):
        try:
            return float(cell)
        except OverflowError:
            return None
        except ValueError:
            pass
    text = _SPACING.sub("", str(cell).strip()).replace("\u2212", "-")
    if is_missing(text):
        return math.nan
    point, group = ",." if decimal_comma else ".,"
    whole, _, fraction = text.partition(point)
    if _GROUPED[group].fullmatch(whole):
        whole = whole.replace(group, "")
    try:
        return float(f"{whole}.{fraction}" if fraction or "." in whole else whole)
    except ValueError:
        return None


def is_missing(text: str) -> bool:
    return text.strip().lower() in _MISSING


def is_total(label: str) -> bool:
    """Whether a row's label is that of a spreadsheet's summary."""
    return plain_name(label) in _TOTALS


def plain_name(name: str) -> str:
    """A column's name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", name.lower().replace("\u00b5", "u"))


def refuse_row(place: str, problem: str) -> NoReturn:
    raise KeygaitError(f"{place}: {problem}")


def read_sheet(lines: Iterable[str], is_header: IsHeader, reject: Reject) -> Sheet | None:
    """The table under the line that `is_header` accepts, or `None` if there is none.

    The header tells the separator. Titles above it, empty rows and repeats of the
    header are no data. A row with cells beyond the header's, or too few, goes to `reject`.
    """
    return next(read_sheets(lines, is_header, reject), None)


def read_sheets(
    lines: Iterable[str],
    is_header: IsHeader,
    reject: Reject,
    rows_each: int | None = None,
    first_line: int = 1,
) -> Iterator[Sheet]:
    """As `read_sheet`, in pieces of `rows_each` rows."""
    lines = iter(lines)
    top = list(islice(lines, MOST_TITLE_LINES))
    if not (header := find_header(top, is_header)):
        return
    titles, separator, names = header
    cells_by_line = _rows(chain(top[titles:], lines), separator, first_line + titles - 1)
    rows = _data(cells_by_line, len(names), reject)
    while True:
        sheet = Sheet(names, [[] for _ in names], separator=separator)
        for place, cells in islice(rows, rows_each):
            sheet.rows.append(place)
            for column, cell in zip(sheet.columns, cells, strict=True):
                column.append(cell)
        yield sheet
        if len(sheet.rows) != rows_each:
            return


def find_header(lines: Sequence[str], is_header: IsHeader) -> tuple[int, str, list[str]] | None:
    """The header's index, separator and names. A title's words give way to real columns."""
    found = [
        (index, separator, names)
        for index, line in enumerate(lines)
        for separator, names in splittings(line)
        if is_header(names) and not any(_DATA.search(name) for name in names)
    ]
    return min(found, key=lambda one: one[1] == " " or len(one[2]) == 1, default=None)


def splittings(line: str) -> Iterator[tuple[str, list[str]]]:
    """Each separator that a line may have, with the cells that it then holds."""
    if len(line) > _LONGEST_HEADER or "\0" in line:
        return
    for separator in [mark for mark in "\t;,|" if mark in line] + [",", " "]:
        with suppress(KeygaitError):
            cells = [cell.strip() for _, row in _rows([line], separator, 0) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield separator, cells


def _data(rows: Iterator[Row], named: int, reject: Reject) -> Iterator[Row]:
    _, header = next(rows)
    for line, cells in rows:
        if cells == header or not "".join(cells).strip():
            continue
        if len(cells) == named:
            yield line, cells
        elif len(cells) < named or "".join(cells[len(header) :]).strip():
            reject(f"line {line}", f"the row does not have {named} cells like the first")
        else:
            yield line, cells[:named]


def _rows(lines: Iterable[str], separator: str, skipped: int) -> Iterator[Row]:
    if separator in "\t ":
        # Loggers write a bare quote between tabs, which must not swallow the rows after it.
        for count, line in enumerate(lines, skipped + 1):
            cells = line.rstrip("\r\n").split(separator.strip(" ") or None)
            yield count, [_unquoted(cell) for cell in cells] if '"' in line else cells
        return
    reader = csv.reader(lines, delimiter=separator, strict=True)
    start = skipped + 1
    try:
        for cells in reader:
            if reader.line_num + skipped > start and _swallowed_rows(cells, separator):
                raise csv.Error
            yield start, [_unquoted(c.strip()) if c.startswith(' "') else c for c in cells]
            start = skipped + reader.line_num + 1
    except csv.Error:
        raise KeygaitError(
            f'line {start}: a quote is not closed, or a cell is too long; write a quote as """"'
        ) from None


def _swallowed_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell that spans lines is really the rows between two bare quotes."""
    lines = (line for cell in cells for line in cell.splitlines()[1:])
    return any(line.count(separator) >= max(len(cells) - 1, 1) for line in lines)


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell
