"""neuroQWERTY: copied text in a clinic, a file a visit. ODC-By; Giancardo and others, 2016.

A file is named `TIME.PERSON_VISIT_TASK.csv` and has no header. A row is an X11 key name, then its
hold, release and press in seconds. The health labels are in other files, which are never opened.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import polars as pl

from keygait.errors import KeygaitError
from keygait.files.layout import Layout
from keygait.keystrokes.keycodes import UNKNOWN, key_code
from keygait.research.corpora.sources import PLACE, read_frame, source_files
from keygait.research.corpora.writing import Tally

_NAME = re.compile(r"(?P<time>\d{1,12})\.(?P<person>\d+)_\d+_\d+\.csv")


def read_neuroqwerty(source: Path, tally: Tally, layout: Layout) -> Iterator[pl.DataFrame]:
    """A frame for each person, in which a session is a visit."""
    visits = sorted(
        (str(int(name["person"])), int(name["time"]), path)
        for path in source_files(source, "*_*_*.csv")
        if (name := _NAME.fullmatch(path.name))
    )
    if not visits:
        raise KeygaitError(f"{source} holds no file named like 1400000000.011_001_014.csv")
    layout = replace(
        layout, columns=layout.columns or "key=1,release=3,press=4", header=bool(layout.header)
    )
    for subject, own in groupby(visits, lambda visit: visit[0]):
        frames = [
            _read_visit(path, tally, layout).with_columns(session=float(t)) for _, t, path in own
        ]
        yield pl.concat(frames).with_columns(subject=pl.lit(subject))
    tally.on_progress(1)


def _read_visit(path: Path, tally: Tally, layout: Layout) -> pl.DataFrame:
    try:
        frame = read_frame(path, layout, tally, ["release", "press"], ["key"])
    except KeygaitError as error:
        raise KeygaitError(f"{path}: {error}") from None
    causes = {
        "a mouse click": pl.col("key").str.starts_with("mouse"),
        # The corpus's own loader takes a press at 0 or less for a fault.
        "the press time is missing": (pl.col("press") <= 0).fill_null(True),
    }
    codes = {name: key_code(name) or UNKNOWN for name in frame["key"].unique()}
    frame = tally.without(frame, PLACE, causes).select(
        press_ms=pl.col("press") * 1000,
        release_ms=pl.col("release") * 1000,
        key=pl.col("key").replace_strict(codes, return_dtype=pl.Float64),
    )
    repairs = {
        "the key has no keyCode, so unknown": pl.col("key") == UNKNOWN,
        "the release is not a number, so unknown": pl.col("release_ms").is_null(),
    }
    tally.note_repairs(frame, repairs)
    return frame
