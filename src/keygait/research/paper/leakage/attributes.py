"""Read a user's CSV of people's attributes, and turn each attribute into groups."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from keygait.errors import KeygaitError
from keygait.files.layout import Layout
from keygait.files.sheet import Sheet
from keygait.files.text import read_named

Values = Mapping[str, str | float]
"""Each subject's value. Those with none are absent."""

# Numbers with no more different values than this are codes for groups.
MOST_CODES = 5
_NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "null"}


def read_attributes(path: Path, layout: Layout) -> dict[str, Values]:
    """Every column but `subject`. A subject may have several rows if they agree."""
    try:
        return _attributes(read_named(path, ["subject"], layout))
    except KeygaitError as error:
        raise KeygaitError(f"{path}: {error}") from None


def groups_of(values: Values) -> dict[str, str]:
    """Each subject's group. A quantity is cut in two at its median."""
    numbers = [value for value in values.values() if isinstance(value, float)]
    if len(set(numbers)) <= MOST_CODES:
        return {name: v if isinstance(v, str) else f"{v:.15g}" for name, v in values.items()}
    cut = min(float(np.median(numbers)), sorted(set(numbers))[-2])
    return {name: f"{'over' if float(v) > cut else 'up to'} {cut:g}" for name, v in values.items()}


def _attributes(sheet: Sheet) -> dict[str, Values]:
    subjects = _texts(sheet, sheet.names.index("subject"))
    if "" in subjects:
        raise KeygaitError(f"{sheet.place(subjects.index(''))}: the subject is empty")
    attributes: dict[str, Values] = {}
    for column, name in enumerate(sheet.names):
        if name in attributes or (name == "subject" and sheet.names.index(name) != column):
            raise KeygaitError(f"two columns are named {name}")
        values: dict[str, str | float] = {}
        for row, value in _values(sheet, column).items() if name != "subject" else ():
            if values.setdefault(subjects[row], value) != value:
                raise KeygaitError(f"{sheet.place(row)}: this subject already has another {name}")
        if name != "subject" and (name or values):
            attributes[name or f"column {column + 1}"] = values
    if not attributes or not subjects:
        raise KeygaitError("expected a row for each subject, and a column for each attribute")
    return attributes


def _values(sheet: Sheet, column: int) -> dict[int, str | float]:
    """By row: numbers, or else texts, each in its commonest spelling whatever its case."""
    texts = _texts(sheet, column)
    given = [row for row, text in enumerate(texts) if text.casefold() not in _NO_VALUE]
    numbers, _ = sheet.numbers(column)
    words = [row for row in given if not np.isfinite(numbers[row])]
    if not words:
        return {row: float(numbers[row]) for row in given}
    if 2 * len(words) < len(given) and len(set(numbers[np.isfinite(numbers)])) > MOST_CODES:
        raise KeygaitError(
            f"{sheet.place(words[0])}: {sheet.names[column]} is a number in most rows but not in "
            "this one; correct the cell, or leave it empty"
        )
    spelling = {text.casefold(): text for text, _ in reversed(Counter(texts).most_common())}
    return {row: spelling[texts[row].casefold()] for row in given}


def _texts(sheet: Sheet, column: int) -> list[str]:
    names, index = sheet.labels(column)
    return [names[place] for place in index]
