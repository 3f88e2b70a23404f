"""Read the table that every corpus ends in: one row a keystroke."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl
import polars.selectors as cs

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Device, Sample

COLUMNS = ("subject", "session", "press_ms", "release_ms", "key")


def read_sessions(
    path: Path, device: Device = "physical", where: Mapping[str, int] | None = None
) -> dict[str, list[Sample]]:
    """Each subject's sessions in time order, from a Parquet table.

    `where` keeps only the rows with these values in further columns, such as `{"text": 0}`.
    """
    table = _read(path, where or {})
    press, release = (table[name].to_numpy() for name in ("press_ms", "release_ms"))
    codes = table["key"].fill_null(0).to_numpy()
    people: dict[str, list[Sample]] = {}
    end = 0
    for subject, session, count in table.group_by(COLUMNS[:2], maintain_order=True).len().rows():
        start, end = end, end + count
        rows = slice(start, end)
        try:
            sample = Sample.from_arrays(press[rows], release[rows], codes[rows], device)
        except KeygaitError as error:
            raise KeygaitError(f"{path}: subject {subject!r}, session {session}: {error}") from None
        people.setdefault(subject, []).append(sample)
    return people


def _read(path: Path, where: Mapping[str, int]) -> pl.DataFrame:
    if not path.is_file():
        raise KeygaitError(f"{path} is not a file")
    try:
        table = pl.read_parquet(path, glob=False)
    except pl.exceptions.PolarsError:
        raise KeygaitError(f"{path} is not a Parquet table: `keygait prepare` makes one") from None
    if missing := [name for name in (*COLUMNS, *where) if name not in table.columns]:
        raise KeygaitError(
            f"{path} lacks the column {', '.join(missing)}; `keygait prepare table` reads others"
        )
    table = table.with_columns(
        (cs.by_name(COLUMNS[2:4]) & cs.duration()).dt.total_microseconds() / 1000
    )
    for name in (*COLUMNS[1:], *where):
        if not (table[name].dtype.is_numeric() or table[name].dtype == pl.Null):
            raise KeygaitError(f"{path}: the column {name} must hold numbers")
    if table["subject"].dtype.is_nested() or table["subject"].dtype == pl.Binary:
        raise KeygaitError(f"{path}: the column subject must hold text or numbers")
    for name in COLUMNS[:3]:
        if table[name].null_count():
            raise KeygaitError(f"{path}: the column {name} has empty cells")
    for name, value in where.items():
        table = table.filter(pl.col(name) == value)
    if table.is_empty():
        raise KeygaitError(f"{path} has no rows" + (f" where {dict(where)}" if where else ""))
    return (
        table.select(COLUMNS)
        .cast(
            {
                "subject": pl.String,
                "press_ms": pl.Float64,
                "release_ms": pl.Float64,
                "key": pl.Float64,
            }
        )
        .sort(COLUMNS[:2], maintain_order=True)
    )
