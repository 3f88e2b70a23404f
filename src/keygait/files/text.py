"""Delimited text: where its table starts, what separates the cells, and its rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO

import numpy as np

from keygait.errors import KeygaitError
from keygait.files.cells import is_number, plain_name
from keygait.files.layout import Layout, not_understood
from keygait.files.sheet import STRICT, Cells, RowReport, Sheet, join_sheets

IsHeader = Callable[[Sequence[str]], bool]
Row = tuple[int, list[str]]

TOP_LINES = 50
ROWS_EACH = 100_000
_LONGEST_HEADER = 5000
_VALUE = re.compile(r'^(?=.*\d)[-+\d.,][-+\d.,:/ eETZ]*$|^(?i:[-+]?inf|nan?|null)$|":')
# Python's key loggers write the comma key as ',' between commas.
_QUOTED_COMMA = re.compile(r"(?<![^,])','(?![^,\r\n])")
GIVE_ENCODING = "give its encoding, such as --encoding cp1252 or --encoding utf-16"


class Head(NamedTuple):
    """The index of a table's first line, its separator, and its names if it has a header."""

    start: int
    separator: str
    width: int
    names: list[str] | None = None


@contextmanager
def open_text(file: BinaryIO, encoding: str | None, strict: bool = True) -> Iterator[TextIO]:
    """Unless `strict`, or given an encoding, a byte that is not UTF-8 is an unknown letter."""
    errors = "strict" if strict or encoding else "surrogateescape"
    try:
        text = io.TextIOWrapper(file, encoding or "utf-8-sig", errors)
    except (LookupError, ValueError):
        raise KeygaitError(f"--encoding does not know {encoding!r}: {GIVE_ENCODING}") from None
    try:
        with text:
            yield text
    except UnicodeError:
        problem = f"the file is not {encoding or 'UTF-8'} text"
        raise KeygaitError(f"{problem}: {GIVE_ENCODING}") from None


def top_lines(lines: Iterable[str]) -> list[str]:
    """The lines that tell a file's layout."""
    top = [line.removeprefix("\ufeff") for line in islice(lines, TOP_LINES)]
    if any(line.count("\0") > len(line) // 4 for line in top[:2]):
        raise KeygaitError(f"the file is not UTF-8 text: save it as CSV, or {GIVE_ENCODING}")
    if len(top) < TOP_LINES and not "".join(top).strip():
        raise KeygaitError("the file is empty")
    return top


def named_head(top: Sequence[str], is_header: IsHeader, layout: Layout) -> Head | None:
    """The line with the names given or known. A title's words give way to real columns."""
    wanted = layout.chosen_names
    found = [
        # With one column, a tab leaves the comma free to mark decimals.
        Head(index, separator if len(names) > 1 else "\t", len(names), names)
        for index, line in enumerate(top if layout.header is not False else ())
        for separator in [mark for mark in "\t;,|" if mark in line] + [",", " "]
        if (names := _trimmed(_cells(line, separator))) and not any(map(_VALUE.search, names))
        if (wanted <= set(map(plain_name, names)) if wanted else is_header(names))
    ]
    return min(found, key=lambda head: head.separator == " " or head.width == 1, default=None)


def shaped_head(top: Sequence[str], layout: Layout, separator: str | None = None) -> Head:
    """The table that most lines make. It starts at its first number, or at the names above it."""
    written = {index: line for index, line in enumerate(top) if line.strip(" \t\r\n,;")}
    numeric = [line for line in written.values() if re.search(r"\d", line)]
    separator = separator or _separator(numeric or [*written.values()])
    rows = {index: _cells(line, separator) for index, line in written.items()}
    data = [index for index, cells in rows.items() if any(map(_VALUE.search, cells))]
    if not data and (separator != " " or layout.header is not None):
        # Nothing tells names from data in a table of words, so its first row is the header.
        data, layout = list(rows), replace(layout, header=layout.header is not False)
    elif not data and len(rows) > 1 and len({len(cells) for cells in rows.values()} - {1}) == 1:
        data = list(rows)
    if not data or any(re.match(r'\s*[\[{]+\s*"\w+":', line) for line in numeric):
        raise KeygaitError("expected UTF-8 text that is JSON from its start, or a table of numbers")
    usual = Counter(len(rows[index]) for index in data).most_common(1)[0][0]
    table = [index for index, cells in rows.items() if len(cells) == usual]
    width = max(len(_trimmed(rows[index])) for index in table)
    if layout.header is False:
        return Head(min(rows), separator, width)
    start = next(index for index in table if index in data)
    above = max((index for index in rows if index < start), default=-1)
    if above in table and len(_trimmed(rows[above])) > width / 2:
        return Head(above, separator, width, rows[above][:width])
    return Head(start, separator, width, rows[start][:width] if layout.header else None)


def read_sheets(
    lines: Iterable[str], head: Head, layout: Layout, report: RowReport = STRICT
) -> Iterator[Sheet]:
    """The table in pieces. Empty rows and repeats of the header are no data."""
    rows = _rows(islice(lines, head.start, None), head.separator, head.start)
    data = _data(rows, next(rows)[1] if head.names else [], head.width, report)
    names = head.names or [f"column {position + 1}" for position in range(head.width)]
    while True:
        places: list[int] = []
        cells: list[str] = []
        for line, row in islice(data, ROWS_EACH):
            places.append(line)
            cells += row
        columns: list[Cells] = [cells[at :: head.width] for at in range(head.width)]
        source = "line", head.separator, layout.decimal, bool(head.names)
        yield Sheet(names, columns, np.array(places, np.intp), *source)
        if len(places) < ROWS_EACH:
            return


def table_sheets(
    lines: Iterable[str], is_header: IsHeader, layout: Layout, report: RowReport = STRICT
) -> Iterator[Sheet]:
    """The table under its titles, with or without a header, in pieces."""
    top = top_lines(lines := iter(lines))
    if not (head := named_head(top, is_header, layout)):
        head = shaped_head(top, layout)
        for index, line in enumerate(top[: 0 if head.names else head.start]):
            if len(cells := _trimmed(_cells(line, head.separator))) > 1 and any(
                map(_VALUE.search, cells)
            ):
                report.reject(f"line {index + 1}", _ragged(head.width))
    return read_sheets(chain(top, lines), head, layout, report)


def read_named(
    path: Path, names: Sequence[str], layout: Layout, report: RowReport = STRICT
) -> Sheet:
    """A table that must have these columns. They get these names, whatever the file's are."""
    wanted = {plain_name(name): name for name in names}

    def is_header(found: Sequence[str]) -> bool:
        return set(wanted) <= set(map(plain_name, found))

    with path.open("rb") as file, open_text(file, layout.encoding, report is STRICT) as lines:
        sheet = join_sheets(list(table_sheets(lines, is_header, layout, report)))
    places = {wanted[n]: at for at, n in enumerate(map(plain_name, sheet.names)) if n in wanted}
    places |= layout.places(sheet, lambda word: wanted.get(plain_name(word), ""), ", ".join(names))
    if missing := [name for name in names if places.get(name, -1) < 0][:5]:
        option = layout.option(sheet, dict.fromkeys(missing, "COLUMN"))
        raise not_understood(sheet, f"the file lacks the columns {', '.join(missing)}", option)
    renamed = {at: name for name, at in places.items()}
    sheet.names = [
        renamed.get(at, f"{name} (unused)" if name in places else name)
        for at, name in enumerate(sheet.names)
    ]
    return sheet


def _separator(lines: Sequence[str]) -> str:
    for mark in "\t;|,":
        if 2 * sum(mark in line for line in lines) > len(lines):
            # Between spaced cells, a comma inside a number marks its decimals.
            cells = [cell for line in lines for cell in line.split()]
            marked = all(is_number(c) and c[-1] != "," for c in cells if "," in c)
            return " " if mark == "," and marked and len(cells) > len(lines) else mark
    return " "


def _cells(line: str, separator: str) -> list[str]:
    if len(line) <= _LONGEST_HEADER:
        with suppress(KeygaitError):
            return [cell.strip() for _, row in _rows([line], separator, 0) for cell in row]
    return []


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((at + 1 for at, cell in enumerate(cells) if cell), default=0)]


def _ragged(width: int) -> str:
    return f"the row does not have {width} cells like the first"


def _data(rows: Iterator[Row], header: list[str], width: int, report: RowReport) -> Iterator[Row]:
    for line, cells in rows:
        if cells == header or not "".join(cells).strip():
            continue
        if len(cells) == width:
            yield line, cells
        elif len(cells) < width or "".join(cells[max(width, len(header)) :]).strip():
            report.reject(f"line {line}", _ragged(width))
        else:
            yield line, cells[:width]


def _rows(lines: Iterable[str], separator: str, skipped: int) -> Iterator[Row]:
    if separator in "\t ":
        # Loggers write a bare quote between tabs, which must not swallow the rows after it.
        for count, line in enumerate(lines, skipped + 1):
            cells = line.rstrip("\r\n").split(separator.strip(" ") or None)
            yield count, [_unquoted(cell) for cell in cells] if '"' in line else cells
        return
    width, start, is_spaced = 0, skipped + 1, False

    def mended(line: str) -> str:
        # In a row of the right width, these are two cells that each hold an apostrophe.
        is_comma = "','" in line and len(next(csv.reader([line]))) > width
        return _QUOTED_COMMA.sub('","', line) if is_comma else line

    reader = csv.reader(map(mended, lines), delimiter=separator, strict=True)
    try:
        for cells in reader:
            if not width:
                # A space after each separator of the first row is no part of any row's text.
                width, is_spaced = len(cells), all(cell[:1] == " " for cell in cells[1:])
            if reader.line_num + skipped > start and _swallowed_rows(cells, separator):
                raise csv.Error
            if is_spaced or ' "' in "".join(cells):
                cells = [_unspaced(cell, is_spaced and at > 0) for at, cell in enumerate(cells)]
            yield start, cells
            start = skipped + reader.line_num + 1
    except csv.Error:
        raise KeygaitError(
            f'line {start}: a quote is not closed, or a cell is too long; write a quote as """"'
        ) from None


def _swallowed_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell that spans lines is really the rows between two bare quotes."""
    # Each bare quote is a whole cell of one column, so it has that column's edges on both sides.
    between = (
        cell
        for at, cell in enumerate(cells)
        if cell.startswith(separator if at < len(cells) - 1 else ("\r", "\n"))
        and cell.endswith(separator if at else ("\r", "\n"))
    )
    lines = (line for cell in between for line in cell.splitlines()[1:])
    return any(line.count(separator) >= max(len(cells) - 1, 1) for line in lines)


def _unspaced(cell: str, is_spaced: bool) -> str:
    if cell.startswith(' "'):
        return _unquoted(cell.strip())
    # A lone space may be the space key.
    return cell.removeprefix(" ") if is_spaced and cell != " " else cell


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell
