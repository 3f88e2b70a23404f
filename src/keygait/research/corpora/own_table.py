"""A user's own log of many people: CSV or Parquet, as keystrokes or as events."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl

from keygait.errors import KeygaitError
from keygait.files.columns import EXPECTED_COLUMNS, Columns, is_header
from keygait.files.logs import Session, log_sessions
from keygait.files.sheet import Sheet, number, read_sheet
from keygait.keystrokes.quality import fault
from keygait.keystrokes.sample import MAX_KEYSTROKES, Device, Sample, Unit
from keygait.research.corpora.table import read_parquet
from keygait.research.corpora.writing import Tally

MAX_BYTES = 512 * 2**20
MAX_ROWS = 15_000_000
_UNIX_MS = 1e11
_SESSIONS_TO_JUDGE = 200


def read_own_table(
    source: Path, tally: Tally, unit: Unit = "ms", device: Device | None = None
) -> Iterator[pl.DataFrame]:
    """One frame. `device` chooses among the rows of a log that holds both kinds."""
    if not source.is_file():
        raise KeygaitError(f"{source} is not a file")
    try:
        columns = Columns(_read_rows(source, tally), unit)
        if columns.sheet.rows and not any(columns.labels("subject")):
            raise KeygaitError("the column subject, which names the typist, is missing or empty")
        tally.on_progress(0.4)
        sessions = _of_one_device(list(log_sessions(columns, tally.skip)), device, tally)
        _check_sessions(sessions)
    except KeygaitError as error:
        raise KeygaitError(f"{source}: {error}") from None
    tally.on_progress(0.8)
    if "press" not in columns:
        used = sum(len(session.rows) for session in sessions)
        tally.notes.append(f"paired {used:,} events of typing in {len(columns.sheet.rows):,} rows")
    if sessions:
        yield _frame(_in_time_order(sessions), columns, tally)
    tally.on_progress(1)


def _read_rows(path: Path, tally: Tally) -> Sheet:
    if path.stat().st_size > MAX_BYTES:
        raise KeygaitError(f"the file is larger than {MAX_BYTES // 2**20} MB")
    if path.suffix.lower() == ".parquet":
        table = read_parquet(path, MAX_ROWS + 1)
        if len(table) > MAX_ROWS:
            raise KeygaitError(f"the table has more than {MAX_ROWS:,} rows")
        if not is_header(table.columns):
            raise KeygaitError(f"a column is missing: {EXPECTED_COLUMNS}")
        cells = [column.to_list() for column in table]
        return Sheet(table.columns, cells, list(range(1, len(table) + 1)), "row")
    try:
        with path.open(encoding="utf-8-sig") as lines:
            sheet = read_sheet(lines, is_header, tally.skip)
    except UnicodeDecodeError:
        raise KeygaitError("the file is not UTF-8 text: save it as CSV in UTF-8") from None
    if sheet is None:
        raise KeygaitError(f"expected Parquet, or CSV with a header row: {EXPECTED_COLUMNS}")
    return sheet


def _of_one_device(sessions: list[Session], device: Device | None, tally: Tally) -> list[Session]:
    kinds = [session.device or "physical" for session in sessions]
    if device is None and len(set(kinds)) > 1:
        raise KeygaitError("it mixes physical and touch typing: choose one with --device")
    kept = []
    for session in sessions:
        if device and session.device not in (None, device):
            tally.skip(f"subject {session.subject}", f"not {device} typing", len(session.rows))
        else:
            kept.append(session)
    return kept


def _check_sessions(sessions: list[Session]) -> None:
    for session in sessions:
        if len(session.press) > MAX_KEYSTROKES:
            raise KeygaitError(
                f"a session of {session.subject!r} has more than {MAX_KEYSTROKES:,} keystrokes: "
                "part it with the column session"
            )
    # Whole milliseconds would destroy times in seconds.
    judged = sessions[:: len(sessions) // _SESSIONS_TO_JUDGE + 1]
    faults = [fault(Sample.from_arrays(s.press, s.release, s.codes), 1) for s in judged]
    wrong = [found for found in faults if found and found.code == "wrong_unit"]
    if len(wrong) > len(judged) / 2:
        raise KeygaitError(f"{wrong[0].message}; name the unit in the header, as in press_s")


def _in_time_order(sessions: list[Session]) -> list[Session]:
    """By the clock if it is Unix time, else by number, else as they come."""
    ordered: list[Session] = []
    for _, group in groupby(sorted(sessions, key=lambda s: s.subject), lambda s: s.subject):
        own = list(group)
        starts = np.array([session.press.min() for session in own])
        labels = np.array([number(session.label) for session in own], np.float64)
        if starts.min() <= _UNIX_MS:
            starts = np.zeros(len(own)) if np.isnan(labels).any() else labels
        ordered += [own[index] for index in starts.argsort(kind="stable")]
    return ordered


def _frame(sessions: list[Session], columns: Columns, tally: Tally) -> pl.DataFrame:
    counts = [len(session.press) for session in sessions]
    index = np.repeat(np.arange(len(sessions)), counts)
    frame = {
        "subject": pl.Series([session.subject for session in sessions])[index],
        "session": index,
        "press_ms": np.concatenate([session.press for session in sessions]),
        "release_ms": np.concatenate([session.release for session in sessions]),
        "key": np.concatenate([session.codes for session in sessions]),
    }
    for name in columns.unknown:
        cells = columns.sheet.columns[columns.sheet.names.index(name)]
        if (labels := _session_labels(cells, sessions)) is None:
            tally.notes.append(f"left out the column {name[:40]!r}")
        else:
            frame[name] = np.array(labels)[index]
    return pl.DataFrame(frame)


def _session_labels(cells: list[object], sessions: list[Session]) -> list[int] | None:
    """A further column's whole number for each session, such as its visit, if it has just one."""
    labels = []
    for session in sessions:
        first = cells[session.rows[0]]
        value = number(first)
        if value is None or not value.is_integer() or abs(value) >= 2**53:
            return None
        if any(cells[row] != first for row in session.rows):
            return None
        labels.append(int(value))
    return labels
