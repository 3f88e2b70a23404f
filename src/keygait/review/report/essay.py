"""Lay a document's final text over the passages that its report describes."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from keygait.keystrokes.edits import utf16_length
from keygait.review.report import wording
from keygait.review.report.findings import Findings, Passage


class Mark(NamedTuple):
    """Text in one style. `growth` cuts it into pairs of a length and the moment of writing."""

    style: str
    text: str
    growth: list[tuple[int, int]]


def fitted(report: Findings, text: str) -> str | None:
    """The text as the editor held it, or `None` if it has another length than the edits leave.

    Forms and files change line breaks, and add or drop one at the end.
    """
    length = sum((report.origins or {}).values())
    plain = text.replace("\r\n", "\n")
    forms = text, plain, plain.removesuffix("\n"), plain + "\n"
    return next((form for form in forms if utf16_length(form) == length), None)


def marked(report: Findings, text: str) -> list[Mark] | None:
    """The text by origin and by typist, or `None` if it cannot be laid over the recording."""
    if report.origins is None or (held := fitted(report, text)) is None:
        return None

    def style(passage: Passage) -> str:
        if passage.stretch is None or not report.flagged:
            return passage.origin
        return wording.shade(report, report.stretches[passage.stretch])

    units, marks = np.cumsum([0, *(1 + (character > "\uffff") for character in held)]), []
    for name, group in groupby(report.passages, style):
        run = list(group)
        start, end = np.searchsorted(units, [run[0].start, run[-1].end])
        marks.append(Mark(name, held[start:end], [(p.end - p.start, p.moment) for p in run]))
    return marks
