"""Tell a log's format by its content, and read its rows: Parquet, JSON, IDFX or delimited text."""

import json
import re
from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from keygait.errors import KeygaitError
from keygait.files.columns import is_header
from keygait.files.layout import Layout
from keygait.files.sheet import STRICT, Cells, RowReport, Sheet
from keygait.files.text import open_text, table_sheets
from keygait.files.writing_logs import inputlog
from keygait.keystrokes.sample import parse_json

MAX_LOG_BYTES = 512 * 2**20
LISTS = ("samples", "keystrokes", "events")
_MOST_CELLS = 10_000_000
# A table may start with the key [ or {.
_JSON_START = re.compile(r"\ufeff?\s*(\{(?![,;]|[\t ]+\w+[\t ])|\[\s*[\[\]{])")
_XML_START = re.compile(r"\ufeff?\s*<(\?xml|log\b)")
_NEXT_OBJECT = re.compile(r"\}[ \t]*[\r\n]\s*\{")


def read_bytes(path: Path, most: int, advice: str = "") -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(most + 1) if path.stat().st_size <= most else None
    except OSError as error:
        raise KeygaitError(error.strerror) from None
    if content is None or len(content) > most:
        raise KeygaitError(f"the file is larger than {most // 2**20} MB{advice}")
    return content


def read_json(content: bytes, layout: Layout) -> Any:
    """One JSON document, or the rows of JSON Lines or IDFX as a list. Other files give `None`."""
    if content.startswith(b"PAR1"):
        return None
    with open_text(BytesIO(content), layout.encoding, strict=False) as file:
        if _XML_START.match(start := file.read(4096)):
            return inputlog.entries((start + file.read()).removeprefix("\ufeff"))
        if not _JSON_START.match(start):
            return None
        text = (start + file.read()).removeprefix("\ufeff")
    # Valid JSON has a comma between objects. Adding it here keeps an error's line number.
    joined, count = _NEXT_OBJECT.subn(lambda match: "}," + match[0][1:], text)
    return parse_json(f"[{joined}]" if count and text.lstrip()[0] == "{" else text)


def log_sheets(content: bytes, layout: Layout, report: RowReport = STRICT) -> Iterator[Sheet]:
    """The rows of Parquet or delimited text, in pieces."""
    if content.startswith(b"PAR1"):
        try:
            from keygait.files.parquet import parquet_sheets
        except ModuleNotFoundError:
            raise KeygaitError(
                "Parquet needs keygait[research]. "
                'In a clone of keygait, run: pip install ".[research]"'
            ) from None
        yield from parquet_sheets(content)
        return
    # Only ASCII names a key, so a letter in another encoding is rightly an unknown key.
    with open_text(BytesIO(content), layout.encoding, strict=False) as lines:
        yield from table_sheets(lines, is_header, layout, report)


def is_rows(value: object) -> bool:
    """Whether parsed JSON is a list of keystrokes or events, and not of samples."""
    if not isinstance(value, list) or not value:
        return False
    if all(isinstance(row, dict) for row in value):
        return not any(isinstance(row.get(n), list) for row in value for n in ("press_ms", *LISTS))
    return all(
        isinstance(row, list) and row and not any(isinstance(c, list | dict) for c in row)
        for row in value
    )


def json_sheet(entries: Sequence[Any]) -> Sheet:
    """Rows that are all objects, or all lists."""
    named = isinstance(entries[0], dict)
    rows = entries if named else [{f"column {n}": c for n, c in enumerate(e, 1)} for e in entries]
    names = list(dict.fromkeys(name for row in rows for name in row))
    if len(names) * len(rows) > _MOST_CELLS:
        raise KeygaitError(f"the entries have too many different fields: {len(names):,}")
    columns: list[Cells] = [[_cell(row.get(name)) for row in rows] for name in names]
    return Sheet(names, columns, np.arange(len(rows)) + 1, "entry", has_header=named)


def _cell(value: object) -> object:
    # JSON's own NaN is a fault in the recorder, not a way to leave a value out.
    if value != value:
        return "[...]"
    return json.dumps(value) if isinstance(value, bool | list | dict) else value
