"""Read anyone's scores: bob's files, labelled scores, lists, histograms and trials files."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from keygait.errors import KeygaitError
from keygait.files import text
from keygait.files.cells import DecimalMark, is_number, label, names_nobody, number, plain_name
from keygait.files.layout import ColumnChoice, Layout, not_understood
from keygait.files.score_columns import ScoreColumns, is_header, role_of
from keygait.files.sheet import STRICT, Floats, Mask, Rows, Sheet, join_sheets

MAX_FILE_BYTES = 2**30
MAX_HISTOGRAM_SCORES = 100_000_000


@dataclass(frozen=True)
class ScoreFile:
    """A file's trials. NaN is a failure to acquire, and a plain list has no `is_genuine`.

    `people` numbers each trial's claimed identity, where the file names one.
    """

    scores: Floats
    is_genuine: Mask | None
    people: Rows | None = None
    warnings: tuple[str, ...] = ()
    is_two_lists: bool = False


def read_scores(
    path: Path | str,
    *,
    as_list: bool = False,
    columns: ColumnChoice = None,
    encoding: str | None = None,
    header: bool | None = None,
    decimal: DecimalMark | None = None,
    labels: str | Sequence[str] | None = None,
    trials: Path | str | None = None,
    histogram: bool = False,
) -> ScoreFile:
    """Read a score file. The arguments are the options of `keygait metrics`.

    With `as_list`, the file must hold scores of one kind. With `histogram`, its line n counts the
    scores of n, from 0. `trials` is a file that holds the labels.
    """
    layout = Layout(None if histogram else columns, encoding, header, decimal)
    warnings: list[str] = []
    if trials is not None:
        found = _with_trials(Path(path), Path(trials), layout, labels, warnings)
    else:
        with _sheets(Path(path), layout, warnings, as_list or histogram) as sheets:
            found = _gathered(sheets, ScoreColumns(layout, labels), as_list or histogram)
            found = ScoreFile(_counted(found.scores), None) if histogram else found
    return replace(found, warnings=tuple(warnings))


def join_lists(genuine: ScoreFile, impostor: ScoreFile) -> ScoreFile:
    """The trials of two plain lists."""
    scores = np.concatenate([genuine.scores, impostor.scores])
    is_genuine = np.arange(len(scores)) < len(genuine.scores)
    return ScoreFile(
        scores, is_genuine, None, genuine.warnings + impostor.warnings, is_two_lists=True
    )


def may_be_histogram(found: ScoreFile) -> bool:
    """Whether the impostor scores look like counts: whole numbers that exceed the genuine ones."""
    if not found.is_two_lists or found.is_genuine is None:
        return False
    genuine, impostor = found.scores[found.is_genuine], found.scores[~found.is_genuine]
    return _are_counts(impostor) and bool(impostor.max() > genuine.max())


@contextmanager
def _sheets(
    path: Path, layout: Layout, warnings: list[str], as_list: bool = False, role: str = ""
) -> Iterator[Iterator[Sheet]]:
    """The file's rows in pieces. Errors raised meanwhile get the file's name.

    Where scores and labels have a file each, `role` says which one this is.
    """
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise KeygaitError(f"the file is larger than {MAX_FILE_BYTES // 2**30} GB")
        with path.open("rb") as file, text.open_text(file, layout.encoding, False) as lines:
            top = text.top_lines(lines)
            if head := text.named_head(top, partial(is_header, role=role), layout):
                yield text.read_sheets(chain(top, lines), head, layout)
                return
            top = ["" if line.lstrip().startswith("#") else line for line in top]
            if role == "label":
                layout = replace(layout, header=bool(layout.header))
            head, doubts = _unnamed_head(top, layout, as_list)
            warnings += [f"{path}: {doubt}" for doubt in doubts]
            rest = ("" if line.startswith("#") else line for line in lines)
            yield text.read_sheets(chain(top, rest), head, layout)
    except OSError as error:
        raise KeygaitError(f"{path}: {error.strerror}") from None
    except KeygaitError as error:
        raise KeygaitError(f"{path}: {error}") from None


def _unnamed_head(top: list[str], layout: Layout, as_list: bool) -> tuple[text.Head, list[str]]:
    written = {at: line.strip() for at, line in enumerate(top) if line.strip()}
    numbers = [line for line in written.values() if is_number(line) and line[-1] != ","]
    # A list's comma marks decimals, where another file's would part a label from a score.
    could_be_list = 2 * len(numbers) > len(written) and not layout.chosen
    is_list = could_be_list and (as_list or layout.decimal == "," or _is_plain(numbers[0]))
    head = text.shaped_head(top or [""], layout, "\t" if is_list else None)
    first, start = min(written), head.start + (head.names is not None)
    doubts = [f"line {first + 1} holds no score; read from line {start + 1} on"] * (first < start)
    if head.names and (layout.chosen_names or layout.header):
        doubts = []
    if (
        could_be_list
        and head.separator == ","
        and all(re.fullmatch(r"[-+]?\d+,\d+", line) for line in numbers)
    ):
        doubts.append("read as label,score; give lists with --genuine and --impostor")
    return head, doubts


def _is_plain(line: str) -> bool:
    return number(line) is not None and len(line.replace(",", " ").split()) == 1


def _gathered(sheets: Iterator[Sheet], reader: ScoreColumns, as_list: bool) -> ScoreFile:
    first = next(sheets)
    places = reader.places(first)
    usual = {} if reader.layout.chosen or is_header(first.names) else reader.usual_places(first)
    if is_usual := bool(usual) and places.items() <= usual.items():
        places = usual
    is_labelled = "label" in places or {"claimed", "real"} <= set(places)
    if "score" not in places:
        raise reader.refuse(first, "the file has no column score", as_list)
    if as_list and is_labelled:
        raise reader.refuse(first, "expected one score a line, and found labels too", as_list)
    if not (is_labelled or as_list or len(first.names) == 1 or "score" in reader.layout.chosen):
        raise reader.refuse(first, "the file has no column label")
    # Other tools also write four or five columns, with a label where bob has a name.
    is_bob = is_usual and "real" in places
    if is_bob and not any(map(is_number, first.columns[places["score"]][: text.TOP_LINES])):
        raise reader.refuse(first, "the last column is not a score, as it is in bob's files")
    suspects = {
        at: set[int]() for at in reader.label_columns(first) if is_bob and at != places["score"]
    }
    scores, kinds, people = [], [], []
    ids: dict[str, int] = {}
    for sheet in chain([first], sheets):
        scores.append(_scores(sheet, places["score"]))
        if "claimed" in places:
            people.append(_identities(sheet, places["claimed"], ids))
        if "label" in places:
            kinds.append(reader.labels(sheet, places["label"]))
        elif is_labelled:
            kinds.append((people[-1] == _identities(sheet, places["real"], ids)).astype(np.int8))
        for at, seen in suspects.items():
            seen.update(np.unique(reader.kinds(sheet, at)).tolist())
    if not sum(map(len, scores)):
        raise KeygaitError("the file holds no scores")
    is_genuine = _is_genuine(np.concatenate(kinds)) if kinds else None
    labels = {at for at, seen in suspects.items() if seen in ({1, 0}, {1, -1})}
    if labels and not {places["claimed"], places["real"]} <= set(suspects):
        bob = reader.layout.option(first, places)
        problem = f"column {min(labels) + 1} holds labels. If it is one of bob's, give {bob}"
        raise reader.refuse(first, problem)
    if is_bob and is_genuine is not None and not is_genuine.any():
        raise reader.refuse(first, "read as bob's columns, no trial is genuine")
    return ScoreFile(np.concatenate(scores), is_genuine, np.concatenate(people) if people else None)


def _with_trials(
    path: Path,
    trials: Path,
    layout: Layout,
    labels: str | Sequence[str] | None,
    warnings: list[str],
) -> ScoreFile:
    """Scores and labels from two files, matched by the ids in their other columns."""
    own = {word: at for word, at in layout.chosen.items() if role_of(word) != "label"}
    theirs = {word: at for word, at in layout.chosen.items() if word not in own}
    scoring = ScoreColumns(replace(layout, columns=own))
    labelling = ScoreColumns(replace(layout, columns=theirs), labels)
    with _sheets(path, scoring.layout, warnings, role="score") as sheets:
        scored = join_sheets(list(sheets))
        places = {"score": len(scored.names) - 1} | scoring.places(scored)
        scores = _scores(scored, places["score"])
        people = _identities(scored, places.get("claimed", 0), {})
    with _sheets(trials, labelling.layout, warnings, role="label") as sheets:
        listed = join_sheets(list(sheets))
        found = labelling.label_columns(listed)
        if (at := labelling.places(listed).get("label", found[0] if len(found) == 1 else -1)) < 0:
            option = labelling.layout.option(listed, {"label": found[-1] if found else "COLUMN"})
            raise not_understood(listed, "found no one column of labels", option)
        is_genuine = _is_genuine(labelling.labels(listed, at))
        rows = _matching_rows(scored, places["score"], listed, at)
    if unused := len(scored) - len(rows):
        warnings.append(f"{path}: left out {unused:,} scores that {trials} does not list")
    return ScoreFile(scores[rows], is_genuine, people[rows])


def _matching_rows(scored: Sheet, score: int, listed: Sheet, labels: int) -> Rows:
    """For each listed trial, the row of its score. Named ids match by name, and others in order."""
    ids = [
        {plain_name(name): at for at, name in enumerate(sheet.names) if at != value}
        for sheet, value in ((scored, score), (listed, labels))
    ]
    shared = [name for name in ids[0] if name in ids[1]] if scored.has_header else []
    pairs = [(ids[0][n], ids[1][n]) for n in shared] or [*zip(*map(dict.values, ids), strict=False)]
    if not pairs:
        raise KeygaitError("with --trials, both files must name each trial, as `enrol test` does")
    keys = [
        list(zip(*(sheet.mapped(pair[side], label, object) for pair in pairs), strict=True))
        for side, sheet in enumerate((scored, listed))
    ]
    rows = {key: row for row, key in enumerate(keys[0])}
    for row, key in enumerate(keys[0]):
        if scored.columns[score][row] != scored.columns[score][rows[key]]:
            raise KeygaitError(f"the scores' {scored.place(row)} has a trial that is scored again")
    for row, key in enumerate(keys[1]):
        if key not in rows:
            STRICT.reject(listed.place(row), "this trial has no score; give a failed one NaN")
    return np.array([rows[key] for key in keys[1]], np.intp)


def _scores(sheet: Sheet, column: int) -> Floats:
    values, bad = sheet.numbers(column)
    if bad.any():
        problem = f"the score is not a number. {sheet.describe()}; --columns score=COLUMN picks one"
        STRICT.reject(sheet.place(bad.argmax()), problem)
    return values


def _is_genuine(kinds: NDArray[np.int8]) -> Mask:
    if (kinds == 0).any() and (kinds == -1).any():
        raise KeygaitError("the labels hold both 0 and -1: use one of them for impostors")
    return np.equal(kinds, 1)


def _identities(sheet: Sheet, column: int, ids: dict[str, int]) -> Rows:
    names, index = sheet.labels(column)
    if (empty := np.array([*map(names_nobody, names)], bool)[index]).any():
        STRICT.reject(sheet.place(empty.argmax()), f"{sheet.names[column]} is empty")
    return np.array([ids.setdefault(name, len(ids)) for name in names], np.intp)[index]


def _are_counts(values: Floats) -> bool:
    return bool(((values >= 0) & (values == values.round())).all())


def _counted(counts: Floats) -> Floats:
    if not _are_counts(counts):
        raise KeygaitError("a histogram holds a whole number, 0 or more, on each line")
    if counts.sum() > MAX_HISTOGRAM_SCORES:
        raise KeygaitError(f"the histogram counts more than {MAX_HISTOGRAM_SCORES:,} scores")
    return np.repeat(np.arange(len(counts), dtype=np.float64), counts.astype(np.intp))
