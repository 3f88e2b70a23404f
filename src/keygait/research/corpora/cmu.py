"""CMU: one password, 400 times over eight days. Research use; Killourhy and Maxion, 2009.

A row is an entry, in seconds: `H.key` is a hold and `DD.key.next` the gap between two presses.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

import polars as pl

from keygait.errors import KeygaitError
from keygait.files.cells import is_total
from keygait.files.layout import Layout
from keygait.keystrokes.keycodes import key_code
from keygait.research.corpora.sources import PLACE, read_frame, source_files
from keygait.research.corpora.writing import Tally

_KEYS = ("period", "t", "i", "e", "five", "Shift.r", "o", "a", "n", "l", "Return")
_CODES = [key_code(character) for character in ".tie5Roanl\n"]
_HOLDS = [f"H.{key}" for key in _KEYS]
_GAPS = [f"DD.{key}.{following}" for key, following in pairwise(_KEYS)]
_NUMBERS = ("sessionIndex", "rep", *_HOLDS, *_GAPS)


def read_cmu(source: Path, tally: Tally, layout: Layout) -> Iterator[pl.DataFrame]:
    """One frame, in which a session is an entry and the further column `visit` is its day."""
    path = min(source_files(source, "DSL-StrongPasswordData.csv"))
    try:
        entries = read_frame(path, layout, tally, _NUMBERS, ["subject"])
    except KeygaitError as error:
        raise KeygaitError(f"{path}: {error}") from None
    subject, day = pl.col("subject"), pl.col("sessionIndex")
    are_numbers = pl.all_horizontal(pl.col(name).abs() < 1e4 for name in _NUMBERS).fill_null(False)
    totals = [name for name in entries["subject"].unique() if is_total(name)]
    causes = {
        "a cell is empty or not a number": ~are_numbers | (subject == ""),
        "the row is a total, not typing": subject.is_in(totals),
    }
    entries = tally.without(entries, PLACE, causes)
    presses = list(accumulate(map(pl.col, _GAPS), initial=pl.lit(0.0)))
    tally.on_progress(1)
    yield pl.concat(
        entries.select(
            subject,
            session=day * 1e4 + pl.col("rep"),
            press_ms=press * 1000,
            release_ms=(press + pl.col(hold)) * 1000,
            key=code,
            visit=(day - 1).cast(pl.Int16),
        )
        for press, hold, code in zip(presses, _HOLDS, _CODES, strict=True)
    ).sort("subject", "session", maintain_order=True)
