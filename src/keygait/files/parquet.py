"""Parquet files as sheets. This needs Polars, so import it only once a file is Parquet."""

import json
from collections.abc import Iterator
from io import BytesIO

import numpy as np
import polars as pl

from keygait.errors import KeygaitError
from keygait.files.sheet import Cells, Sheet
from keygait.keystrokes.sample import Paste

# The file's metadata under this key lists [subject, session, at_ms, characters] for each paste.
PASTES_KEY = "keygait.pastes"
MAX_ROWS = 15_000_000
_ROWS_EACH = 1_000_000


def parquet_sheets(content: bytes) -> Iterator[Sheet]:
    """The table in pieces."""
    try:
        table = pl.scan_parquet(content)
        if (count := table.select(pl.len()).collect().item()) > MAX_ROWS:
            raise KeygaitError(f"the table has more than {MAX_ROWS:,} rows")
        schema = table.collect_schema()
        in_ms = frozenset(at for at, kind in enumerate(schema.dtypes()) if kind.is_temporal())
        pastes = _pastes(pl.read_parquet_metadata(BytesIO(content)).get(PASTES_KEY, "[]"))
        for start in range(0, max(count, 1), _ROWS_EACH):
            piece = table.slice(start, _ROWS_EACH).collect()
            columns = [_cells(column) for column in piece]
            rows = np.arange(len(piece)) + start + 1
            yield Sheet(schema.names(), columns, rows, "row", in_ms=in_ms, pastes=pastes)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise KeygaitError("the Parquet file is damaged") from None


def _cells(column: pl.Series) -> Cells:
    kind = column.dtype
    if kind == pl.Date:
        column = column.cast(pl.Datetime("ms"))
    if kind.is_temporal():
        unit = getattr(column.dtype, "time_unit", "ns")
        return (column.to_physical() / {"ms": 1, "us": 1e3, "ns": 1e6}[unit]).to_numpy()
    if kind.is_decimal() or kind == pl.Null:
        return column.cast(pl.Float64).to_numpy()
    if kind.is_nested() or kind == pl.Binary:
        return np.full(len(column), str(kind), object)
    return (column if kind.is_numeric() else column.cast(pl.String)).to_numpy()


def _pastes(stored: str) -> dict[tuple[str, str], list[Paste]]:
    pastes: dict[tuple[str, str], list[Paste]] = {}
    try:
        for subject, session, *paste in json.loads(stored):
            pastes.setdefault((str(subject), str(session)), []).append(Paste(*paste))
    except (TypeError, ValueError, RecursionError):
        raise KeygaitError(f"the table's metadata {PASTES_KEY} is damaged") from None
    return pastes
