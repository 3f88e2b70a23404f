"""Read anyone's scores: bob's four-column, five-column and CSV files, labelled scores and lists."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from keygait.errors import KeygaitError
from keygait.files.sheet import (
    MOST_TITLE_LINES,
    Sheet,
    find_header,
    is_missing,
    number,
    plain_name,
    read_sheets,
    refuse_row,
    splittings,
)
from keygait.metrics.checks import Scores

MAX_FILE_BYTES = 2**30
_ROWS_EACH = 100_000
_ROLES = {
    name: role
    for role, names in {
        "score": "score scores similarity llr yscore",
        "label": "label labels class genuine isgenuine target istarget ytrue",
        "claimed": "biorefsubjectid biorefsubject claimedid claimed",
        "real": "probesubjectid probesubject realid real",
    }.items()
    for name in names.split()
}
_LABELS = {
    **dict.fromkeys(("true", "yes", "genuine", "client", "target", "match", "positive"), 1),
    **dict.fromkeys(("false", "no", "impostor", "imposter", "nontarget", "nonmatch"), 0),
    "negative": 0,
}
_LABEL_FIRST = re.compile(r"\s*[+-]?[01][\s,;|]")
_HEADERS = {
    1: ["score"],
    2: ["label", "score"],
    4: ["claimed", "real", "test", "score"],
    5: ["claimed", "model", "real", "test", "score"],
}


@dataclass(frozen=True)
class ScoreFile:
    """A file's trials. NaN is a failure to acquire, and a plain list has no `is_genuine`.

    `people` numbers each trial's claimed identity, where the file names one.
    """

    scores: Scores
    is_genuine: NDArray[np.bool_] | None
    people: NDArray[np.intp] | None = None
    warnings: tuple[str, ...] = ()


def read_scores(path: Path, *, as_list: bool = False) -> ScoreFile:
    """Read a score file of any known layout, or with `as_list` one score a line."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise KeygaitError(f"the file is larger than {MAX_FILE_BYTES // 2**30} GB")
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
            sheets, warnings = _sheets(lines, as_list)
            found = _gathered(sheets, tuple(f"{path}: {warning}" for warning in warnings))
        if as_list and found.is_genuine is not None:
            raise KeygaitError("expected one score a line, and found labels too")
        return found
    except OSError as error:
        raise KeygaitError(f"{path}: {error.strerror}") from None
    except KeygaitError as error:
        raise KeygaitError(f"{path}: {error}") from None


def join_lists(genuine: ScoreFile, impostor: ScoreFile) -> ScoreFile:
    """The trials of two plain lists."""
    scores = np.concatenate([genuine.scores, impostor.scores])
    is_genuine = np.arange(len(scores)) < len(genuine.scores)
    return ScoreFile(scores, is_genuine, warnings=genuine.warnings + impostor.warnings)


def _sheets(lines: Iterable[str], as_list: bool) -> tuple[Iterator[Sheet], list[str]]:
    """The rows under the file's header, or under the one that its first trial implies."""
    top = list(islice(lines, MOST_TITLE_LINES))
    if len(top) < MOST_TITLE_LINES and not "".join(top).strip():
        raise KeygaitError("the file is empty")
    if found := find_header(top, _is_header):
        # As in a list without a header, a comma may mark decimals.
        top[found[0]] = top[found[0]].rstrip() + ";" * (len(found[2]) == 1)
        return read_sheets(chain(top, lines), _is_header, refuse_row, _ROWS_EACH), []
    written = [count for count, line in enumerate(top) if line.strip()[:1] not in ("", "#")]
    for count in written:
        if header := _implied_header(top[count], as_list):
            if header == "score;" and _ROLES.get(plain_name(top[written[0]])) == "label":
                raise KeygaitError("the file has labels and no column score")
            if header.startswith("label"):
                # A first trial whose score is empty or damaged is no title.
                count = next(n for n in written if n == count or _LABEL_FIRST.match(top[n]))
            warnings = [f"line {written[0] + 1} holds no score; read from line {count + 1} on"]
            if not as_list and _may_be_decimal_commas(top[count:]):
                warnings.append("read as label,score; give lists with --genuine and --impostor")
            body = ("" if text.startswith("#") else text for text in chain(top[count:], lines))
            rest = chain([header], body)
            sheets = read_sheets(rest, _is_header, refuse_row, _ROWS_EACH, count)
            return sheets, warnings[count == written[0] :]
    raise KeygaitError(
        "expected one score a line, in UTF-8"
        if as_list
        else "expected UTF-8 text: bob's four or five columns, CSV with the column score beside "
        "label or bio_ref_subject_id and probe_subject_id, a label and a score a line, or a list"
    )


def _is_header(names: Sequence[str]) -> bool:
    roles = {_ROLES.get(plain_name(name)) for name in names}
    is_list = len([name for name in names if name]) == 1
    return "score" in roles and (is_list or "label" in roles or {"claimed", "real"} <= roles)


def _implied_header(line: str, as_list: bool) -> str | None:
    if as_list or (number(line) is not None and len(line.replace(",", " ").split()) == 1):
        # The semicolon leaves a comma free to mark decimals.
        return "score;" if _is_score(line) else None
    # Spaces come before commas, which between spaced cells mark decimals.
    for separator, cells in sorted(splittings(line), key=lambda found: found[0] == ","):
        if separator == " " and any(cell.endswith(",") for cell in cells):
            continue
        names = _HEADERS.get(len(cells), [])
        if len(cells) == 2 and _label(cells[0]) is None:
            names = names[::-1] if _label(cells[1]) is not None else []
        if len(names) > 1 and _is_score(cells[names.index("score")]):
            return separator.join(names)
    return None


def _is_score(cell: str) -> bool:
    return number(cell) is not None or number(cell, decimal_comma=True) is not None


def _may_be_decimal_commas(lines: list[str]) -> bool:
    rows = [line.strip().split(",") for line in lines if line.strip()]
    return all(len(cells) == 2 and cells[1].isdecimal() for cells in rows)


def _label(cell: str) -> int | None:
    """1 for genuine, and 0 or -1 for impostor."""
    value = None if is_missing(cell) else number(cell)
    return int(value) if value in (1, 0, -1) else _LABELS.get(plain_name(cell))


def _gathered(sheets: Iterator[Sheet], warnings: tuple[str, ...]) -> ScoreFile:
    scores: list[Scores] = []
    labels: list[NDArray[np.int8]] = []
    people: list[NDArray[np.intp]] = []
    ids: dict[str, int] = {}
    for sheet in sheets:
        columns = _columns(sheet)
        values, bad = sheet.numbers(columns["score"])
        if bad.any():
            refuse_row(sheet.place(int(bad.argmax())), "the score is not a number")
        scores.append(values)
        if "claimed" in columns:
            people.append(_identities(sheet, columns["claimed"], ids))
        if "label" in columns:
            labels.append(_labels(sheet, columns["label"]))
        elif "real" in columns:
            labels.append((people[-1] == _identities(sheet, columns["real"], ids)).astype(np.int8))
    if not sum(map(len, scores)):
        raise KeygaitError("the file holds no scores")
    kinds = np.concatenate(labels) if labels else None
    if kinds is not None and (kinds == 0).any() and (kinds == -1).any():
        raise KeygaitError("the labels hold both 0 and -1: use one of them for impostors")
    is_genuine = None if kinds is None else kinds == 1
    claimed = np.concatenate(people) if people else None
    return ScoreFile(np.concatenate(scores), is_genuine, claimed, warnings)


def _columns(sheet: Sheet) -> dict[str, int]:
    columns: dict[str, int] = {}
    for index, name in enumerate(sheet.names):
        role = _ROLES.get(plain_name(name))
        if role and columns.setdefault(role, index) != index:
            raise KeygaitError(f"{sheet.names[columns[role]]} and {name} mean the same: keep one")
    return columns


def _labels(sheet: Sheet, column: int) -> NDArray[np.int8]:
    cells = sheet.columns[column]
    meanings = {cell: _label(cell) for cell in dict.fromkeys(cells)}
    for cell, meaning in meanings.items():
        if meaning is None:
            problem = "the label must be 1 or genuine, or else 0, -1 or impostor"
            refuse_row(sheet.place(cells.index(cell)), problem)
    return np.array([meanings[cell] for cell in cells], np.int8)


def _identities(sheet: Sheet, column: int, ids: dict[str, int]) -> NDArray[np.intp]:
    names = [cell.strip() for cell in sheet.columns[column]]
    if "" in names:
        refuse_row(sheet.place(names.index("")), f"{sheet.names[column]} is empty")
    return np.array([ids.setdefault(name, len(ids)) for name in names], np.intp)
