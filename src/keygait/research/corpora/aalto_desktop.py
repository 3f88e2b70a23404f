"""Aalto desktop: 15 copied sentences, a file a person. Non-commercial; Dhakal and others, 2018.

The files are tab-separated Latin-1 with bare quotes. Numbers may have exponents, `LETTER` may be
empty, and a few rows are misaligned. Rows are not in press order.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from keygait.files.layout import Layout
from keygait.research.corpora.sources import PLACE, read_frame, read_logs, source_files
from keygait.research.corpora.splits import Split, files_in_split
from keygait.research.corpora.writing import Tally

_COLUMNS = {
    "TEST_SECTION_ID": "session",
    "PRESS_TIME": "press_ms",
    "RELEASE_TIME": "release_ms",
    "KEYCODE": "key",
}


def read_aalto_desktop(
    source: Path, tally: Tally, layout: Layout, split: Split | None = None
) -> Iterator[pl.DataFrame]:
    """A frame for each person, from one file or a folder of them."""
    files = source_files(source, "*_keystrokes.txt")
    chosen = files_in_split(files, _subject, "aalto_desktop", split, tally)
    yield from read_logs(chosen, partial(_read_person, layout), tally)


def _subject(path: Path) -> str:
    # The column PARTICIPANT_ID has lost digits where it reads like 3e+05.
    return path.stem.removesuffix("_keystrokes")


def _read_person(layout: Layout, path: Path, tally: Tally) -> pl.DataFrame:
    frame = read_frame(path, layout, tally, list(_COLUMNS)).rename(_COLUMNS)
    is_lost = ~(pl.col("session") + pl.col("press_ms")).is_finite().fill_null(False)
    frame = tally.without(frame, PLACE, {"the section or press is not a number": is_lost})
    unknown = pl.col("release_ms").is_null() | pl.col("key").is_null()
    tally.note_repairs(frame, {"the release or key is not a number, so unknown": unknown})
    return frame.select(*_COLUMNS.values(), subject=pl.lit(_subject(path)))
