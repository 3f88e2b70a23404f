"""CMU: one password, 400 times over eight days. Research use; Killourhy and Maxion, 2009.

A row is an entry, in seconds: `H.key` is a hold and `DD.key.next` the gap between two presses.
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from keygait.errors import KeygaitError
from keygait.files.sheet import is_total
from keygait.keystrokes.keycodes import key_code
from keygait.research.corpora.sources import read_columns, source_files
from keygait.research.corpora.writing import Tally

_KEYS = ("period", "t", "i", "e", "five", "Shift.r", "o", "a", "n", "l", "Return")
_CODES = [key_code(character) for character in ".tie5Roanl\n"]
_NUMBERS = (
    "sessionIndex",
    "rep",
    *(f"H.{key}" for key in _KEYS),
    *(f"DD.{key}.{following}" for key, following in pairwise(_KEYS)),
)


def read_cmu(source: Path, tally: Tally) -> Iterator[pl.DataFrame]:
    """One frame, in which a session is an entry and the further column `visit` is its day."""
    path = min(source_files(source, "DSL-StrongPasswordData.csv"))
    try:
        sheet = read_columns(path, ("subject", *_NUMBERS), tally)
        numbers = np.column_stack([sheet.numbers(1 + n)[0] for n in range(len(_NUMBERS))])
    except KeygaitError as error:
        raise KeygaitError(f"{path}: {error}") from None
    subjects = np.array([cell.strip() for cell in sheet.columns[0]], str)
    sound = (np.abs(numbers) < 1e4).all(axis=1) & (subjects != "")
    for row in np.flatnonzero(~sound).tolist():
        tally.skip(sheet.place(row), "a cell is empty or not a number")
    totals = sound & np.array([is_total(name) for name in subjects], bool)
    tally.skip(path.name, "the row is a total, not typing", int(totals.sum()))
    sound &= ~totals
    visit, entry, holds, gaps = np.split(numbers[sound], [1, 2, 2 + len(_KEYS)], axis=1)
    press = np.cumsum(np.pad(gaps, [(0, 0), (1, 0)]), axis=1)
    tally.on_progress(1)
    yield pl.DataFrame(
        {
            "subject": np.repeat(subjects[sound], len(_KEYS)),
            "session": np.repeat(visit * 1e4 + entry, len(_KEYS)),
            "press_ms": press.ravel() * 1000,
            "release_ms": (press + holds).ravel() * 1000,
            "key": np.tile(np.array(_CODES), len(press)),
            "visit": np.repeat(visit - 1, len(_KEYS)).astype(np.int16),
        }
    )
