"""Write the table that every corpus ends in, and count what its reader changed."""

import errno
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from keygait.errors import KeygaitError
from keygait.files.parquet import PASTES_KEY
from keygait.files.sheet import RowReport

_SCHEMA = pl.Schema(
    {
        "subject": pl.String,
        "session": pl.Int32,
        "press_ms": pl.Int64,
        "release_ms": pl.Int64,
        "key": pl.Int16,
    }
)
PASTED = "pasted characters"
_ROWS_A_PART = 500_000
_MOST_LOST_SHARE = 0.2
_FEW_ROWS = 10
_LATEST_MS = 2**53


@dataclass
class Tally(RowReport):
    """How many rows were repaired or skipped, by cause. `on_progress` gets the share done."""

    on_progress: Callable[[float], None] = lambda share: None
    subjects: int = 0
    sessions: int = 0
    keystrokes: int = 0
    repaired: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    unreadable: Counter[str] = field(default_factory=Counter)
    first_skipped: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def skip(self, place: str, cause: str, rows: int = 1) -> None:
        if rows:
            self.skipped[cause] += rows
            self.first_skipped.setdefault(cause, place)

    def reject(self, place: str, cause: str, rows: int = 1) -> None:
        self.unreadable[cause] += rows
        self.skip(place, cause, rows)

    def doubt(self, message: str) -> None:
        self.notes.append(message)

    def repair(self, cause: str, rows: int = 1) -> None:
        if rows:
            self.repaired[cause] += rows

    def without(self, frame: pl.DataFrame, place: str, causes: dict[str, pl.Expr]) -> pl.DataFrame:
        """The rows that no cause applies to. `place` is a template such as `line {line}`."""
        for cause, applies in causes.items():
            if len(lost := frame.filter(applies)):
                self.skip(place.format(**lost.row(0, named=True)), cause, len(lost))
                frame = frame.remove(applies)
        return frame

    def note_repairs(self, frame: pl.DataFrame, causes: dict[str, pl.Expr]) -> None:
        for cause, applies in causes.items():
            self.repair(cause, frame.select(applies.sum()).item())


@contextmanager
def writing(out: Path) -> Iterator[None]:
    """Turn a failure to write, as on a full disk, into an error that names the output."""
    try:
        yield
    except OSError as error:
        if error.filename and error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise KeygaitError(f"cannot write {out}: {error.strerror or error}") from None


def write_table(frames: Iterable[pl.DataFrame], out: Path, tally: Tally) -> None:
    """Clean and store frames that each hold whole subjects, and come in order of subject.

    A frame has the table's columns as any numbers; `session` need only rise with time. A row
    with a number under `PASTED` is a paste at its `press_ms`, and goes into the file's metadata.
    Memory holds one part at a time, and `out` changes only once the whole table is written.
    """
    if out.suffix.lower() != ".parquet" or out.is_dir():
        raise KeygaitError(f"{out}: the table must be a file whose name ends in .parquet")
    out.parent.mkdir(parents=True, exist_ok=True)
    with writing(out), tempfile.TemporaryDirectory(dir=out.parent, prefix=".keygait-") as folder:
        parts: list[Path] = []
        pastes = []
        for batch in _batches(frames):
            part = _cleaned(batch, tally)
            if PASTED in part.columns:
                pastes += part.select("subject", "session", "press_ms", PASTED).drop_nulls().rows()
                part = part.filter(pl.col(PASTED).is_null()).drop(PASTED)
            tally.subjects += part["subject"].n_unique()
            tally.sessions += part.n_unique(["subject", "session"])
            tally.keystrokes += len(part)
            parts.append(Path(folder, f"{len(parts)}.parquet"))
            _sink(part.lazy(), parts[-1], compression="lz4")
        if not tally.keystrokes:
            causes = (f"; {tally.first_skipped[cause]}: {cause}" for cause in tally.skipped)
            raise KeygaitError(f"found no keystrokes{''.join(causes)}")
        _refuse_mostly_unread(tally)
        whole = Path(folder, "table.parquet")
        metadata = {PASTES_KEY: json.dumps(pastes)} if pastes else None
        _sink(pl.scan_parquet(parts, glob=False), whole, metadata=metadata)
        whole.replace(out)


def _refuse_mostly_unread(tally: Tally) -> None:
    """Real logs have a few bad rows. More than that means that the file was misunderstood."""
    lost, kept = tally.unreadable.total(), tally.keystrokes
    if lost > max(_MOST_LOST_SHARE * (lost + kept), min(_FEW_ROWS, kept)):
        cause = tally.unreadable.most_common(1)[0][0]
        raise KeygaitError(
            f"{lost:,} rows cannot be read, beside {kept:,} keystrokes that can, so no table was "
            f"written; {tally.first_skipped[cause]}: {cause}"
        )


def _sink(table: pl.LazyFrame, path: Path, **options: Any) -> None:
    try:
        table.sink_parquet(path, **options)
    except pl.exceptions.PolarsError as error:
        # Polars reports most of the system's write errors as its own.
        raise OSError(str(error).splitlines()[0].rpartition(": ")[2]) from None


def _batches(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    batch: list[pl.DataFrame] = []
    rows = 0
    for frame in frames:
        batch += [frame] * bool(len(frame))
        rows += len(frame)
        if rows >= _ROWS_A_PART:
            yield pl.concat(batch, how="diagonal_relaxed")
            batch, rows = [], 0
    if batch:
        yield pl.concat(batch, how="diagonal_relaxed")


def _cleaned(frame: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    press, release, key = pl.col("press_ms"), pl.col("release_ms"), pl.col("key")
    frame = frame.with_columns(pl.col("press_ms", "release_ms", "key").cast(float).fill_nan(None))
    is_lost = (press.abs() >= _LATEST_MS).fill_null(True)
    frame = tally.without(frame, "subject {subject}", {"the press time is missing": is_lost})
    is_typed = pl.col(PASTED).is_null() if PASTED in frame.columns else pl.lit(True)
    bad_release = (release < press) | (release >= _LATEST_MS)
    bad_key = ~key.is_between(0, 255) | (key != key.round())
    repairs = {
        "the release is before its press, so unknown": bad_release,
        "the key is no browser keyCode, so unknown": bad_key,
        "out of press order, so sorted": (press < press.cum_max()).over("subject", "session"),
    }
    tally.note_repairs(frame.filter(is_typed), repairs)
    return (
        frame.sort("subject", "session", "press_ms", maintain_order=True)
        .with_columns(
            press.round(),
            session=pl.col("session").rle_id().over("subject"),
            release_ms=pl.when(~bad_release).then(release.round()),
            key=pl.when(~bad_key & (key != 0)).then(key),
        )
        .cast(_SCHEMA)
        .select(*_SCHEMA, pl.exclude(*_SCHEMA))
    )
