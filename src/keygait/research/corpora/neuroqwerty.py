"""neuroQWERTY: copied text in a clinic, a file a visit. ODC-By; Giancardo and others, 2016.

A file is named `TIME.PERSON_VISIT_TASK.csv` and has no header. A row is an X11 key name, then its
hold, release and press in seconds. The health labels are in other files, which are never opened.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path

import numpy as np
import polars as pl

from keygait.errors import KeygaitError
from keygait.files.sheet import read_sheets
from keygait.keystrokes.keycodes import UNKNOWN, key_code
from keygait.research.corpora.sources import source_files
from keygait.research.corpora.writing import Tally

_NAME = re.compile(r"(?P<time>\d{1,12})\.(?P<person>\d+)_\d+_\d+\.csv")
_HEADER = "key,hold,release,press"


def read_neuroqwerty(source: Path, tally: Tally) -> Iterator[pl.DataFrame]:
    """A frame for each person, in which a session is a visit."""
    visits = sorted(
        (str(int(name["person"])), int(name["time"]), path)
        for path in source_files(source, "*_*_*.csv")
        if (name := _NAME.fullmatch(path.name))
    )
    if not visits:
        raise KeygaitError(f"{source} holds no file named like 1400000000.011_001_014.csv")
    for subject, own in groupby(visits, lambda visit: visit[0]):
        frames = [_read_visit(path, tally).with_columns(session=float(t)) for _, t, path in own]
        yield pl.concat(frames).with_columns(subject=pl.lit(subject))
    tally.on_progress(1)


def _read_visit(path: Path, tally: Tally) -> pl.DataFrame:
    def skip(place: str, cause: str) -> None:
        tally.skip(f"{path.name} {place}", cause)

    try:
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            sheet = next(read_sheets(chain([_HEADER], lines), _is_header, skip, first_line=0))
        release, press = (sheet.numbers(column)[0] * 1000 for column in (2, 3))
    except KeygaitError as error:
        raise KeygaitError(f"{path}: {error}") from None
    names = [name.strip() for name in sheet.columns[0]]
    mouse = np.array([name.startswith("mouse") for name in names], bool)
    # The corpus's own loader takes a press at 0 or less for a fault.
    keep = ~mouse & (press > 0)
    for row in np.flatnonzero(~keep).tolist():
        skip(sheet.place(row), "a mouse click" if mouse[row] else "the press time is missing")
    keys = np.array([key_code(name) or UNKNOWN for name in names], np.float64)[keep]
    tally.repair("the key has no keyCode, so unknown", int((keys == UNKNOWN).sum()))
    tally.repair("the release is not a number, so unknown", int(np.isnan(release[keep]).sum()))
    return pl.DataFrame({"press_ms": press[keep], "release_ms": release[keep], "key": keys})


def _is_header(names: Sequence[str]) -> bool:
    return list(names) == _HEADER.split(",")
