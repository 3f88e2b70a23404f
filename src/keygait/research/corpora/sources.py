"""Find a corpus's files, and read named columns from them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import polars as pl

from keygait.errors import KeygaitError
from keygait.files.layout import Layout
from keygait.files.sheet import RowReport
from keygait.files.text import read_named
from keygait.research.corpora.writing import Tally

PLACE = "{file} line {line}"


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


class InFile(RowReport):
    """Counts in a tally, with a file's name before each place."""

    def __init__(self, path: Path, tally: Tally) -> None:
        self._name, self._tally = path.name, tally

    def skip(self, place: str, cause: str, rows: int = 1) -> None:
        self._tally.skip(f"{self._name} {place}", cause, rows)

    def reject(self, place: str, cause: str, rows: int = 1) -> None:
        self._tally.reject(f"{self._name} {place}", cause, rows)

    def repair(self, cause: str, rows: int = 1) -> None:
        self._tally.repair(cause, rows)


def read_frame(
    path: Path, layout: Layout, tally: Tally, numbers: Sequence[str], texts: Sequence[str] = ()
) -> pl.DataFrame:
    """These columns, with null for what is no number, and each row's `file` and `line`."""
    sheet = read_named(path, [*texts, *numbers], layout, InFile(path, tally))
    frame = pl.DataFrame({name: sheet.numbers(sheet.names.index(name))[0] for name in numbers})
    return frame.fill_nan(None).with_columns(
        *(pl.Series(n, sheet.mapped(sheet.names.index(n), _text, str)) for n in texts),
        file=pl.lit(_text(path.name)),
        line=sheet.rows,
    )


def _text(cell: str) -> str:
    # Only ASCII matters here, so bytes of another encoding may be lost.
    return cell.strip().encode(errors="replace").decode()
