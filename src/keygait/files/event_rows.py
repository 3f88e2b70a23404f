"""The rows of an event log as the events that `pair_events` takes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from keygait.files.cells import label, text_of
from keygait.files.columns import Columns
from keygait.keystrokes.edits import utf16_length
from keygait.keystrokes.events import Event, Kind, place_of

# By the names that `Columns.direction` gives.
KINDS: dict[str, Kind] = {
    "down": "down",
    "up": "up",
    "compose": "compose",
    "compositionupdate": "compose",
    "beforeinput": "input",
    "compositionstart": "composition_start",
    "blur": "blur",
}
NOT_TYPING = (
    *(
        "aiinsert",
        "click",
        "change",
        "composition",
        "copy",
        "cut",
        "dblclick",
        "focus",
        "input",
        "keypress",
    ),
    *("mouse", "paste", "pointer", "scroll", "select", "submit", "textinput", "touch", "wheel"),
)
_ARRIVALS = ("insertFromPaste", "insertFromDrop", "insertFromYank")
_FLAGS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}


def row_events(
    columns: Columns, kinds: list[Kind | None], times: list[float], keys: list[int]
) -> Iterator[Event | None]:
    """An event for each row, or `None` where the row is not typing."""
    names = [columns.mapped(r, text_of, object) for r in ("keycode", "key", "code", "scancode")]
    labels = [columns.mapped(role, label, object) for role in ("repeat", "trusted", "input_type")]
    texts = columns.mapped("text", lambda cell: None if cell is None else text_of(cell), object)
    for kind, time, key, keycode, name, code, scan, repeat, trusted, change, data in zip(
        kinds, times, keys, *names, *labels, texts, strict=True
    ):
        # Scripts make untrusted events, and autofill makes key events that name no key.
        is_nameless = kind in ("down", "up") and not (key or keycode or name or code or scan)
        if kind is None or is_nameless or _FLAGS.get(trusted.lower()) is False:
            yield None
            continue
        text = name if data is None else data
        if change == "insertCompositionText":
            kind = "compose"
        elif change not in ("", "insertText"):
            text = "\b" if change == "deleteContentBackward" else ""
        place = place_of(name, code, keycode, scan)
        yield Event(kind, time, key, place, _FLAGS.get(repeat.lower()), text)


def pasted_characters(columns: Columns) -> NDArray[np.intp]:
    """How much each row brought in without typing, or -1 for a paste that does not say.

    A browser reports one paste in up to three events, so only the fullest kind of them counts.
    """
    types = columns.mapped("type", columns.direction, object)
    sizes = columns.mapped("text", lambda cell: utf16_length(text_of(cell)) or -1, np.intp)
    arrives = columns.mapped("input_type", lambda cell: label(cell) in _ARRIVALS, bool)
    kinds = arrives & (types == "beforeinput"), arrives & (types == "input"), types == "paste"
    fullest = max(kinds, key=lambda rows: (np.sum(sizes[rows] > 0), rows.sum()))
    return np.where(fullest, sizes, 0)
