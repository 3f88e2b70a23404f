"""What happened in a document besides who typed it: pastes, pauses and scripted typing."""

import numpy as np

from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.review.findings import Pasted, Pause, Span
from keygait.review.writing import Writing, runs
from keygait.scoring.scripted import WINDOW_KEYSTROKES

SHORTEST_PAUSE_MS = 30_000
# A long document has hundreds of windows, and any one of them may look scripted by chance.
_SCRIPTED_WINDOWS = 3
_PROGRESS_POINTS = 200
# Closer points would begin to show the rhythm, and through it the words.
_PROGRESS_STEP = 20


def span(document: Sample, start: int, end: int) -> Span:
    return Span(start, end, float(document.press[start]), float(document.press[end - 1]))


def pastes(document: Sample) -> list[Pasted]:
    before = np.searchsorted(document.press, [paste.at_ms for paste in document.pastes], "right")
    return [
        Pasted(at_ms, keystroke, characters)
        for (at_ms, characters), keystroke in zip(document.pastes, before.tolist(), strict=True)
    ]


def pauses(document: Sample) -> list[Pause]:
    gaps = np.diff(document.press).round(3)
    return [
        Pause(float(document.press[last]), last + 1, float(gaps[last]))
        for last in np.flatnonzero(gaps >= SHORTEST_PAUSE_MS).tolist()
    ]


def progress(document: Sample) -> list[tuple[float, int]]:
    step = max(_PROGRESS_STEP, len(document) // _PROGRESS_POINTS)
    places = [*range(0, len(document) - 1, step), len(document) - 1]
    return [(float(document.press[place]), place + 1) for place in places]


def scripted_runs(model: Model, writing: Writing) -> list[tuple[int, int]]:
    """Where several windows in a row look scripted, as places in the document."""
    size = WINDOW_KEYSTROKES
    starts = range(0, len(writing) - size + 1, size)
    marked = np.array([model.scripted(writing[at : at + size].sample()) for at in starts], bool)
    # One window that a script gets past does not end its run.
    for first, last in runs(marked, _SCRIPTED_WINDOWS - 1):
        if marked[last + 1 : last + 2].any():
            marked[last] = True
        if first >= 2 and marked[first - 2]:
            marked[first - 1] = True
    places = writing.places
    return [
        (int(places[first * size]), int(places[last * size - 1]) + 1)
        for first, last in runs(marked, _SCRIPTED_WINDOWS)
    ]
