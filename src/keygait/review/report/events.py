"""What happened in a document besides who typed it: pastes and pauses."""

import numpy as np

from keygait.keystrokes.sample import Sample
from keygait.review.report.findings import Pasted, Pause

SHORTEST_PAUSE_MS = 30_000
_PROGRESS_POINTS = 200
# Closer points would begin to show the rhythm, and through it the words.
_PROGRESS_STEP = 20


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
