"""Logs that hold changes and no keys: CoAuthor's Quill deltas, and tables of edits.

A change of one character by the writer counts as a press, with no release.
"""

import json

from keygait.files.writing_logs.draft import UNSEEN, Draft, Row, units
from keygait.keystrokes.edits import Origin

_SOURCES: dict[str, Origin] = {
    "user": "typed",
    "writer": "typed",
    "api": "suggested",
    "suggestion": "suggested",
    "prompt": "given",
}


def replay(rows: list[Row], draft: Draft) -> None:
    for row in rows:
        if row.text("eventname") == "system-initialize" and not draft.edits:
            draft.change(row.at_ms, 0, 0, row.text("currentdoc"), "given")
        for position, deleted, new in _changes(row):
            _apply(row, draft, row.text("eventsource"), position, deleted, new)


def replay_table(rows: list[Row], draft: Draft) -> None:
    for row in rows:
        position, deleted = row.number("position") or 0, row.number("deleted") or 0
        _apply(row, draft, row.text("source"), position, deleted, row.text("inserted"))


def _apply(row: Row, draft: Draft, source: str, position: int, deleted: int, new: str) -> None:
    if (origin := _SOURCES.get(source.strip().lower())) is None:
        raise row.error(f"the source is not one of {', '.join(_SOURCES)}")
    if origin == "typed" and (len(new) == 1 or (deleted, new) == (1, "")):
        draft.keys.append((row.at_ms, new or "\b"))
    elif origin == "typed":
        origin = "pasted"
    draft.change(row.at_ms, position, deleted, new, origin)


def _changes(row: Row) -> list[tuple[int, int, str]]:
    """A delta's insertion and deletion at one place are one change."""
    changes, position, deleted, new = [], 0, 0, ""
    try:
        for step in (*json.loads(row.cells["textdelta"] or '{"ops": []}')["ops"], {"retain": 0}):
            if "retain" in step:
                changes += [(position, deleted, new)] * bool(deleted or new)
                position, deleted, new = position + len(new) + int(step["retain"]), 0, ""
            elif "delete" in step:
                deleted += int(step["delete"])
            else:
                # A picture or a formula takes one place.
                new += units(step["insert"]) if isinstance(step["insert"], str) else UNSEEN
    except (KeyError, OverflowError, RecursionError, TypeError, ValueError):
        raise row.error("textDelta is not a Quill delta") from None
    return changes
