"""A user's own log of many people: CSV, JSON Lines or Parquet, as keystrokes or as events."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from keygait.errors import KeygaitError
from keygait.files.cells import number
from keygait.files.columns import Columns
from keygait.files.formats import (
    MAX_LOG_BYTES,
    is_rows,
    json_sheet,
    log_sheets,
    read_bytes,
    read_json,
)
from keygait.files.layout import Layout
from keygait.files.logs import Session, is_event_log, log_sessions
from keygait.files.refusals import unread_role
from keygait.files.sheet import RowReport, join_sheets
from keygait.files.text import GIVE_ENCODING
from keygait.keystrokes.sample import MAX_KEYSTROKES, Device, not_typed
from keygait.research.corpora.writing import PASTED, Tally

UNIX_MS = 1e11
# Columns of `sessions_frame` that no table keeps. A user's own column never starts with a space.
HELPERS = _LABEL, _DEVICE = " label", " device"
_SESSION = {"subject": pl.String, _LABEL: pl.Float64, _DEVICE: pl.String}


def read_own_table(
    source: Path, tally: Tally, layout: Layout, device: Device | None = None
) -> Iterator[pl.DataFrame]:
    """One frame. `device` chooses among the rows of a log that holds both kinds."""
    if not source.is_file():
        raise KeygaitError(f"{source} is not a file")
    try:
        columns = read_log(source, layout, tally)
        found = log_sessions(columns, tally)
        _refuse_lacking(columns)
        tally.on_progress(0.4)
        sessions = list(found)
        frame = _of_one_device(sessions_frame(sessions), device, tally)
        for subject in frame.filter(pl.len().over("session") > MAX_KEYSTROKES)["subject"][:1]:
            raise KeygaitError(
                f"a session of {subject!r} has more than {MAX_KEYSTROKES:,} keystrokes: "
                "part it with the column session"
            )
    except KeygaitError as error:
        raise KeygaitError(f"{source}: {error}") from None
    tally.on_progress(0.8)
    if is_event_log(columns):
        used = sum(len(session.rows) for session in sessions)
        tally.notes.append(f"paired {used:,} events of typing in {len(columns.sheet):,} rows")
    if len(frame):
        frame = frame.with_columns(_further_columns(columns, sessions, frame["session"], tally))
        yield frame.with_columns(session=_time_order()).drop(*HELPERS)
    tally.on_progress(1)


def read_log(path: Path, layout: Layout, report: RowReport) -> Columns:
    content = read_bytes(path, MAX_LOG_BYTES)
    if (entries := read_json(content, layout)) is None:
        columns = Columns(join_sheets(list(log_sheets(content, layout, report))), layout)
    elif is_rows(entries):
        columns = Columns(json_sheet(entries), layout)
    else:
        raise KeygaitError("expected JSON Lines, or a JSON list, of keystrokes or events")
    try:
        "".join(columns.sheet.names + columns.labels("subject")[0]).encode()
    except UnicodeEncodeError:
        raise KeygaitError(f"the file is not UTF-8 text: {GIVE_ENCODING}") from None
    return columns


def sessions_frame(sessions: Sequence[Session]) -> pl.DataFrame:
    """A row for each keystroke and each paste. `session` is an index into `sessions`."""
    heads = [(s.subject, number(s.label), s.device) for s in sessions]
    index = np.repeat(np.arange(len(sessions)), [len(session.press) for session in sessions])
    keystrokes = pl.DataFrame(
        {"session": index}
        | {
            name: np.concatenate([np.zeros(0), *(getattr(session, field) for session in sessions)])
            for name, field in (("press_ms", "press"), ("release_ms", "release"), ("key", "codes"))
        }
    )
    pastes = pl.DataFrame(
        [
            (at, *p)
            for at, each in enumerate(sessions)
            for p in each.pastes or not_typed(each.edits)
        ],
        {"session": pl.Int64, "press_ms": pl.Float64, PASTED: pl.Int64},
        orient="row",
    )
    rows = pl.concat([keystrokes, pastes], how="diagonal")
    return rows.hstack(pl.DataFrame(heads, _SESSION, orient="row")[rows["session"]])


def _refuse_lacking(columns: Columns) -> None:
    if len(columns.sheet) and not any(columns.labels("subject")[0]):
        problem = "the column subject, which names the typist, is missing or empty"
        raise columns.error(problem, {"subject": "COLUMN"})
    if not (columns.layout.chosen or is_event_log(columns)) and (error := unread_role(columns)):
        raise error


def _of_one_device(frame: pl.DataFrame, device: Device | None, tally: Tally) -> pl.DataFrame:
    if device is None and frame[_DEVICE].fill_null("physical").n_unique() > 1:
        raise KeygaitError("it mixes physical and touch typing: choose one with --device")
    causes = {f"not {device} typing": pl.col(_DEVICE) != device} if device else {}
    return tally.without(frame, "subject {subject}", causes)


def _time_order() -> pl.Expr:
    """By the clock if it is Unix time, else by number, else as the sessions come."""
    label = pl.col(_LABEL).fill_nan(None)
    order = (
        pl.when(pl.col("press_ms").min().over("subject") > UNIX_MS)
        .then(pl.col("press_ms").min().over("session"))
        .when(label.is_not_null().all().over("subject"))
        .then(label)
        .otherwise(0)
    )
    return pl.struct(order.alias("order"), "session").rank("dense")


def _further_columns(
    columns: Columns, sessions: Sequence[Session], index: pl.Series, tally: Tally
) -> Iterator[pl.Series]:
    """Each unknown column that has one whole number for each session, such as its visit."""
    rows = np.concatenate([session.rows for session in sessions])
    owners = np.repeat(np.arange(len(sessions)), [len(session.rows) for session in sessions])
    for at in columns.unknown:
        name, value = columns.sheet.names[at], pl.col("value")
        values = columns.sheet.mapped(at, number, np.float64)[rows]
        is_whole = (value == value.first()) & (value == value.round()) & (value.abs() < 2**53)
        found = (
            pl.DataFrame({"session": owners, "value": values})
            .group_by("session", maintain_order=True)
            .agg(value.first(), is_whole=is_whole.all())
        )
        if found["is_whole"].all() and columns.sheet.names.count(name) == 1:
            yield found["value"].cast(pl.Int64)[index].alias(name)
        else:
            tally.notes.append(f"left out the column {name[:40]!r}")
