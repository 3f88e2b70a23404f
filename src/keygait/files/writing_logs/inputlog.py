"""IDFX, the XML of Inputlog and ScriptLog: events for keys, insertions and replacements."""

import re
from xml.etree import ElementTree

from keygait.errors import KeygaitError
from keygait.files.writing_logs.draft import UNSEEN, Draft, Row

KIND = "idfxevent"
_CHANGES = ("keyboard", "insert", "replacement")
# Inputlog writes Backspace as &#x8;, which XML forbids.
_CONTROL = re.compile(r"&#(x0*(1?[0-8bcef]|1[9ad])|0*([0-8]|1[124-9]|2\d|3[01]));", re.IGNORECASE)
# Word's length can lag behind a few quick keys.
_LAG = 20


def entries(xml: str) -> list[dict[str, str]]:
    """A row for each key and change. A change has no time or key, so it stands as a mouse's row."""
    if "<!DOCTYPE" in xml:
        raise KeygaitError("XML with a DOCTYPE is not an IDFX log")
    try:
        events = ElementTree.fromstring(_CONTROL.sub("", xml).lstrip()).iter("event")
    except (ElementTree.ParseError, ValueError) as error:
        line = f" at line {error.position[0]}" if isinstance(error, ElementTree.ParseError) else ""
        raise KeygaitError(f"the XML is damaged{line}") from None
    rows = [
        {KIND: kind, "key": "mouse", "startTime": ""}
        | {field.tag: "".join(field.itertext()) for field in event.iterfind("part/*")}
        for event in events
        if (kind := event.get("type", "")) in _CHANGES
    ]
    if not rows:
        raise KeygaitError("the XML holds no keyboard events, so it is not an IDFX log")
    return rows


def replay(rows: list[Row], draft: Draft) -> None:
    for row in rows:
        kind, position = row.text(KIND), row.number("position")
        if kind == "replacement":
            start, new = row.number("start") or 0, row.text("newtext")
            deleted = (row.number("end") or 0) - start
            # Selecting text is logged as replacing it with itself.
            if len(new) != deleted or draft.text[start : start + deleted] not in (
                new,
                UNSEEN * len(new),
            ):
                draft.change(row.at_ms, start, deleted, new, "typed" if len(new) == 1 else "pasted")
        elif position is None:
            continue
        elif kind == "insert":
            before = row.text("before")
            draft.change(row.at_ms, position - len(before), 0, before or row.text("after"))
        else:
            _press(row, draft, position)


def _press(row: Row, draft: Draft, position: int) -> None:
    # The length counts a final paragraph mark. Where it jumps, a change was not logged.
    gained = (row.number("documentlength") or len(draft.text) + 1) - 1 - len(draft.text)
    if gained > _LAG:
        draft.change(row.at_ms, len(draft.text) + gained - 1, 0, UNSEEN, "unknown")
    elif gained < -_LAG:
        draft.change(row.at_ms, position, -gained, "")
    state, key = row.text("keyboardstate"), row.text("key")
    if row.text("replay").lower() == "false" or ("CONTROL" in state and "MENU" not in state):
        return
    if key == "VK_DELETE" or (key == "VK_BACK" and position):
        draft.change(row.at_ms, position - (key == "VK_BACK"), 1, "")
    elif value := {"VK_RETURN": "\n", "VK_SPACE": " ", "VK_TAB": "\t"}.get(key, row.text("value")):
        draft.change(row.at_ms, position, 0, value, "typed")
