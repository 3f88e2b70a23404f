"""Read a class's documents from a folder or a table, as a teacher has them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Literal, NamedTuple

from keygait.errors import KeygaitError
from keygait.files.cells import label
from keygait.files.formats import read_bytes
from keygait.files.samples import MAX_FILE_BYTES, Reading
from keygait.keystrokes.sample import Sample

Names = Literal["files", "folders"]

MAX_FILES = 20_000
_RECORDINGS = {".csv", ".idfx", ".json", ".jsonl", ".log", ".parquet", ".tsv", ".txt", ".xml", ""}
_LITTER = re.compile(r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini", re.IGNORECASE)
# How Moodle and Canvas name what they download: the student, and then the student's number.
_DOWNLOAD = re.compile(r"(.+?)(?:_late)?_(\d+)_(?:assignsubmission|\d+_).*", re.IGNORECASE)


class Document(NamedTuple):
    title: str
    sample: Sample
    text: str | None = None


@dataclass
class Work:
    """Each writer's documents, the files of other kinds, and why any recording is unread."""

    documents: dict[str, list[Document]] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)

    def samples(self) -> dict[str, list[Sample]]:
        return {name: [each.sample for each in own] for name, own in self.documents.items()}


def read_class(
    source: Path,
    reading: Reading,
    names: Names | None = None,
    roster: Iterable[str] = (),
    without: Collection[Path] = (),
) -> Work:
    """A table names its writers. In a folder, each file or each subfolder is named after one.

    A name is spelled as in `roster` if it is there in any letter case, or if a file's name starts
    with it. The paths `without` are passed over.
    """
    work, spellings = Work(), {_folded(name): name for name in roster}
    listed, numbers = set(spellings), dict[tuple[Path, str], str]()
    files = list(_files(source, {path.resolve() for path in without}))
    stems = {
        path.with_suffix("") for path in files if path.suffix.lower() in _RECORDINGS - {".txt"}
    }
    names = names or _names(source, stems)
    for path in files:
        shown = path.relative_to(source) if source.is_dir() else Path(path.name)
        if path.suffix == ".txt" and path.with_suffix("") in stems:
            continue
        if path != source and path.suffix.lower() not in _RECORDINGS:
            work.skipped.append(str(shown))
            continue
        try:
            found = list(reading.samples(path))
            if not found:
                raise KeygaitError("the file holds no keystrokes")
            text = _text_beside(path, reading) if len(found) == 1 else None
        except KeygaitError as error:
            if path == source:
                raise KeygaitError(f"{path}: {error}") from None
            work.damaged.append(f"{shown}: {error}")
            continue
        own = shown.parts[0] if names == "folders" and shown.parts[1:] else shown.stem
        if download := _DOWNLOAD.fullmatch(own):
            own = download[1]
            if (
                numbers.setdefault((shown.parent if names == "files" else source, own), download[2])
                != download[2]
            ):
                raise KeygaitError(
                    f"{source} holds two students called {own!r}: rename one's files"
                )
        is_table = path == source or len({each.subject for each in found}) > 1
        for count, each in enumerate(found, 1):
            name = each.subject if is_table and each.subject else _writer(label(own), listed)
            title = f"{shown}: {each.session or count}" if found[1:] else str(shown)
            name = spellings.setdefault(_folded(name), name)
            work.documents.setdefault(name, []).append(Document(title, each.sample, text))
    if not work.documents:
        cause = f"; {work.damaged[0]}" if work.damaged else ""
        raise KeygaitError(f"{source} holds no recording that can be read{cause}")
    return work


def read_text(path: Path, encoding: str | None) -> str:
    """A document's final text."""
    try:
        return read_bytes(path, MAX_FILE_BYTES).decode(encoding or "utf-8-sig")
    except (KeygaitError, LookupError, UnicodeError) as error:
        cause = error if isinstance(error, KeygaitError) else "save it as plain text in UTF-8"
        raise KeygaitError(f"cannot read the text {path.name}: {cause}") from None


def _text_beside(path: Path, reading: Reading) -> str | None:
    beside = path.with_suffix(".txt")
    return (
        read_text(beside, reading.layout.encoding) if beside != path and beside.exists() else None
    )


def _files(source: Path, without: set[Path]) -> Iterator[Path]:
    """In the order of their names, with essay-2 before essay-10."""
    if source.suffix.lower() == ".zip":
        raise KeygaitError(f"unpack {source}, and give the folder")
    found = [] if source.is_dir() else [source]
    for path in source.rglob("*"):
        is_litter = any(map(_LITTER.fullmatch, path.relative_to(source).parts))
        if (
            path.is_file()
            and not is_litter
            and without.isdisjoint([path.resolve(), *path.resolve().parents])
        ):
            found.append(path)
        if len(found) > MAX_FILES:
            raise KeygaitError(f"{source} holds more than {MAX_FILES:,} files")
    yield from sorted(found, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


def _names(source: Path, recordings: set[Path]) -> Names:
    """A few folders with many files each may be assignments, and not students."""
    folders = [
        path.relative_to(source).parts[0] for path in recordings if source in path.parent.parents
    ]
    if not folders:
        return "files"
    sizes = list(Counter(folders).values())
    if median(sizes) > max(2 * len(sizes), 7):
        raise KeygaitError(
            f"{source} has a few folders with many files each. Give --names files if each file is "
            "named after a student, or --names folders if each folder is"
        )
    return "folders"


def _writer(name: str, listed: set[str]) -> str:
    """The longest listed name that this one starts with, as s17-essay2 does with s17."""
    starts = (name[: gap.start()] for gap in reversed([*re.finditer(r"[\W_]|$", name)]))
    return next((start for start in starts if _folded(start) in listed), name)


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", label(name).casefold())
