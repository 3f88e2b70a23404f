"""KLiCKe: freely composed essays, a CSV file a writer. CC BY 4.0; Tian, Crossley and Van Waes.

The logs of Kaggle's "Linking Writing Processes to Writing Quality" come from the same logger, with
many writers in a file. `keygait.files.writing_logs.klicke` has its quirks.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from keygait.files.layout import Layout, not_understood
from keygait.files.logs import log_sessions
from keygait.files.writing_logs import KLICKE
from keygait.research.corpora.own_table import HELPERS, read_log, sessions_frame
from keygait.research.corpora.sources import InFile, read_logs, source_files
from keygait.research.corpora.splits import Split, files_in_split
from keygait.research.corpora.writing import PASTED, Tally

_LACKING = "the file lacks the columns DownTime, UpTime and DownEvent"


def read_klicke(
    source: Path, tally: Tally, layout: Layout, split: Split | None = None
) -> Iterator[pl.DataFrame]:
    """A frame for each log, from one file or a folder of them."""
    files = source_files(source, "*.csv")
    chosen = files_in_split(files, lambda path: path.stem, "klicke", split, tally)
    yield from read_logs(chosen, partial(_read_essays, layout), tally)


def _read_essays(layout: Layout, path: Path, tally: Tally) -> pl.DataFrame:
    columns = read_log(path, layout, report := InFile(path, tally))
    if not (columns.log is KLICKE or layout.chosen):
        raise not_understood(
            columns.sheet, _LACKING, "--columns press=COLUMN,release=COLUMN,key=COLUMN"
        )
    columns.log = KLICKE
    frame = sessions_frame(list(log_sessions(columns, report))).drop(*HELPERS)
    tally.note_repairs(
        frame.filter(pl.col(PASTED).is_null()),
        {"the key has no keyCode, so unknown": pl.col("key") == 0},
    )
    return frame.with_columns(pl.col("subject").replace("", path.stem))
