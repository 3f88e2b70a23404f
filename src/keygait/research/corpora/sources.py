"""Find a corpus's files, and read named columns from them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from keygait.errors import KeygaitError
from keygait.files.sheet import Sheet, plain_name, read_sheet
from keygait.research.corpora.writing import Tally


def source_files(source: Path, pattern: str) -> list[Path]:
    """The one file, or the files that match anywhere under a folder."""
    if source.is_file():
        return [source]
    if not source.is_dir():
        raise KeygaitError(f"{source} does not exist")
    # Archives made on macOS hold a hidden twin of every file.
    files = [path for path in source.rglob(pattern) if not path.name.startswith(".")]
    if not files:
        raise KeygaitError(f"{source} holds no {pattern} files")
    for name, count in Counter(path.name for path in files).most_common(1):
        if count > 1:
            raise KeygaitError(f"{source} holds {name} more than once")
    return files


def read_logs(
    files: Sequence[Path], read: Callable[[Path, Tally], pl.DataFrame], tally: Tally
) -> Iterator[pl.DataFrame]:
    """A frame for each log. Corpora keep other tables beside their logs, so those get a note."""
    logs = 0
    for done, path in enumerate(files, 1):
        try:
            yield read(path, tally)
            logs += 1
        except KeygaitError as error:
            tally.notes.append(f"left out {path}: {error}")
        tally.on_progress(done / len(files))
    if not logs:
        raise KeygaitError(f"found no log of this format: {tally.notes[-1]}")


def read_columns(path: Path, names: Sequence[str], tally: Tally) -> Sheet:
    """Just these columns, in this order. Each row's place names the file."""
    wanted = [plain_name(name) for name in names]
    # Only ASCII matters here, so bytes of another encoding may be lost.
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        sheet = read_sheet(
            lines,
            lambda header: set(wanted) <= set(map(plain_name, header)),
            lambda place, cause: tally.skip(f"{path.name} {place}", cause),
        )
    if sheet is None:
        listed = ", ".join(names[:5]) + " and others" * (len(names) > 5)
        raise KeygaitError(f"the file lacks the columns {listed}")
    found = [plain_name(name) for name in sheet.names]
    columns = [sheet.columns[found.index(name)] for name in wanted]
    return replace(sheet, names=list(names), columns=columns, row_word=f"{path.name} line")
