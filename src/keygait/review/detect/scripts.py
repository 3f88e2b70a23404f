"""Find the runs of a document that a program seems to have typed."""

import numpy as np

from keygait.model.model import Model
from keygait.review.detect.writing import Writing, runs
from keygait.scoring.scripted import WINDOW_KEYSTROKES

# A long document has hundreds of windows, and any one of them may look scripted by chance.
_SCRIPTED_WINDOWS = 3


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
