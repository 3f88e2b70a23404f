"""Replay a log's changes to a text, to turn them into edits that hold no text."""

import math
import re
from collections import deque
from typing import Any, NamedTuple

from keygait.errors import KeygaitError
from keygait.files.cells import number, text_of
from keygait.keystrokes.edits import MAX_EDITS, MAX_TEXT, Edit, Origin

# Stands for text that the log never saw written.
UNSEEN = "\0"
_REMEMBERED_VERSIONS = 100
_LONGEST_CORRECTION = 40
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Row(NamedTuple):
    """A row's cells by their columns' plain names, its time, and where it stands in its file."""

    cells: dict[str, Any]
    at_ms: float
    place: str

    def text(self, name: str) -> str:
        """As UTF-16 units, which is what every logger's positions count."""
        return units(text_of(self.cells.get(name)))

    def number(self, name: str) -> int | None:
        value = number(self.cells.get(name))
        if value is None or math.isinf(value):
            raise self.error(f"{name} is not a number")
        return None if math.isnan(value) else int(value)

    def error(self, problem: str) -> KeygaitError:
        return KeygaitError(f"{self.place}: {problem}")


class Draft:
    """The text so far, and its `edits`. `keys` holds the times and characters of typed ones."""

    def __init__(self) -> None:
        self.text = ""
        self.edits: list[Edit] = []
        self.keys: list[tuple[float, str]] = []
        self.is_touch = False
        # The text before each run of deletions, with the number of the edit that began the run.
        self._versions: deque[tuple[int, str]] = deque(maxlen=_REMEMBERED_VERSIONS)

    def change(
        self, at_ms: float, position: int, deleted: int, new: str, origin: Origin = "pasted"
    ) -> None:
        """A paste is a move if the document has held it, and a correction if it swaps a word."""
        if max(position, len(self.text) + len(new)) > MAX_TEXT or len(self.edits) >= MAX_EDITS:
            raise KeygaitError(
                f"a document may have {MAX_TEXT:,} characters and {MAX_EDITS:,} edits"
            )
        position = max(position, 0)
        if new and position > len(self.text):
            self.change(at_ms, len(self.text), 0, UNSEEN * (position - len(self.text)), "unknown")
        old = self.text[position : position + max(deleted, 0)]
        if not (old or new):
            return
        if old and not (self.edits and not self.edits[-1].inserted):
            self._versions.append((len(self.edits), self.text))
        source = self._source(new) if origin == "pasted" and new else None
        if (
            origin == "pasted"
            and old
            and 0 < len(new) <= min(2 * len(old) + 4, _LONGEST_CORRECTION)
        ):
            origin, source = "corrected", None
        kind = "moved" if source else origin if new else "typed"
        self.edits.append(Edit(at_ms, position, len(old), len(new), kind, source))
        self.text = self.text[:position] + new + self.text[position + len(old) :]

    def _source(self, new: str) -> tuple[int, int] | None:
        for before, text in (*reversed(self._versions), (len(self.edits), self.text)):
            if (position := text.find(new)) >= 0:
                return len(self.edits) - before, position
        return None


def units(text: str) -> str:
    """The text with two characters for each one that takes two UTF-16 units."""
    return _ASTRAL.sub(lambda match: match[0] * 2, text)
