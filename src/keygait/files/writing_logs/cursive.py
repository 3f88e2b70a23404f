"""Cursive, a Moodle plug-in: a row for each key going down or up, and for each paste.

It logs neither selections nor Undo, so its edits can leave more text than the writer did.
"""

import json
from contextlib import suppress

from keygait.files.cells import plain_name
from keygait.files.writing_logs.draft import Draft, Row, units


def replay(rows: list[Row], draft: Draft) -> None:
    has_caret = any(row.number("reposition") for row in rows)
    caret, held = 0, set[str]()
    for row in rows:
        event, key = plain_name(row.text("event")), row.text("key")
        if event in ("paste", "aiinsert"):
            new = _content(row, "pastedcontent" if event == "paste" else "aicontent")
            draft.change(row.at_ms, caret, 0, new, "pasted" if event == "paste" else "suggested")
            caret += len(new)
            # The dialog that asks for a source can swallow the release of Ctrl.
            held.clear()
            continue
        caret = _place(draft.text, row.number("reposition") or 0) if has_caret else len(draft.text)
        if key in ("Control", "Meta", "Alt", "AltGraph"):
            held = held | {key} if event == "keydown" else set()
        if event != "keydown" or (held & {"Control", "Meta"} and not held & {"Alt", "AltGraph"}):
            continue
        if len(key) == 1 or key == "Enter":
            draft.change(row.at_ms, caret, 0, key if len(key) == 1 else "\n", "typed")
            caret += 1
        elif key == "Delete" or (key == "Backspace" and caret):
            caret -= key == "Backspace"
            draft.change(row.at_ms, caret, 1, "")


def _content(row: Row, name: str) -> str:
    """Some versions give a list of texts."""
    text = str(row.cells.get(name) or "")
    with suppress(ValueError, TypeError, RecursionError):
        if isinstance(parts := json.loads(text), list):
            text = "".join(parts)
    if not text:
        raise row.error("text was pasted, and the log does not say how much: update Cursive")
    return units(text)


def _place(text: str, offset: int) -> int:
    """Cursive's offsets do not count the breaks between paragraphs."""
    place = offset
    while (further := offset + text.count("\n", 0, place + 1)) > place:
        place = further
    return min(place, len(text))
