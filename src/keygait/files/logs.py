"""Group the rows of a keystroke or event log into each person's sessions."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from keygait.errors import KeygaitError
from keygait.files.columns import Columns
from keygait.files.sheet import Reject, is_missing, is_total, number, plain_name
from keygait.keystrokes.events import Event, Kind, pair_events
from keygait.keystrokes.sample import DEVICES, Device

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("keydown", "down", "press", "pressed", "d", "p"), "down"),
    **dict.fromkeys(("keyup", "up", "release", "released", "keyrelease", "u", "r"), "up"),
    **dict.fromkeys(("compose", "compositionupdate"), "compose"),
    "beforeinput": "input",
    "compositionstart": "composition_start",
    "blur": "blur",
}
_NOT_TYPING = (
    *("click", "change", "composition", "copy", "cut", "dblclick", "focus", "input", "keypress"),
    *("mouse", "paste", "pointer", "scroll", "select", "submit", "textinput", "touch", "wheel"),
)
_ON_SCREEN_KEYS = ("unidentified", "unknown", "process")
_FLAGS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_NO_KEY = "is neither a browser keyCode nor the name of a key"


@dataclass(frozen=True, repr=False)
class Session:
    """Keystrokes in the log's own order and clock. NaN is an unknown release, 0 an unknown key."""

    subject: str
    label: str
    rows: list[int]
    press: NDArray[np.float64]
    release: NDArray[np.float64]
    codes: NDArray[Any]
    device: Device | None


def log_sessions(columns: Columns, reject: Reject) -> Iterator[Session]:
    """The log's sessions in order of appearance. An unreadable row goes to `reject`."""
    read = _keystroke_sessions if "press" in columns else _event_sessions
    return read(columns, reject)


def _keystroke_sessions(columns: Columns, reject: Reject) -> Iterator[Session]:
    end = "release" if "release" in columns else "hold"
    press, _ = columns.times("press")
    release, bad_release = columns.times(end)
    if end == "hold":
        release += press
    keys = np.array(columns.keys(), np.float64)
    problems = {
        f"{columns.name('press')} is not a number": np.isnan(press),
        f"{columns.name(end) if end in columns else end} is not a number": bad_release,
        f"the key {_NO_KEY}": np.isnan(keys),
    }
    for (subject, label), rows in _groups(columns, problems, reject).items():
        device = _device(columns, rows)
        yield Session(subject, label, rows, press[rows], release[rows], keys[rows], device)


def _event_sessions(columns: Columns, reject: Reject) -> Iterator[Session]:
    times, _ = columns.times("time")
    keys = columns.keys()
    types = [plain_name(label) for label in columns.labels("type")]
    # In a browser, keypress follows keydown. Some loggers have no other word for going down.
    kinds: dict[str, Kind] = _KINDS if "keydown" in types else {**_KINDS, "keypress": "down"}
    if not columns.has_keys and any(kinds.get(name) in ("down", "up") for name in types):
        raise KeygaitError(
            "events need a key, keyCode or code, to pair each release with its press"
        )
    events = list(_events(columns, [kinds.get(name) for name in types], times.tolist(), keys))
    is_used = np.array([event is not None for event in events], bool)
    problems = {
        f"{columns.name('type')} is not an event such as keydown or keyup": np.array(
            [name not in kinds and not name.startswith(_NOT_TYPING) for name in types], bool
        ),
        f"{columns.name('time')} is not a number": is_used & np.isnan(times),
        f"the key {_NO_KEY}": is_used & np.array([key is None for key in keys], bool),
    }
    for (subject, label), rows in _groups(columns, problems, reject, is_used).items():
        used = [event for row in rows if (event := events[row])]
        try:
            sample = pair_events(used)
        except KeygaitError as error:
            for row in rows:
                reject(columns.sheet.place(row), str(error))
            continue
        start = min(event.time_ms for event in used if event.kind in ("down", "compose"))
        device = _device(columns, rows) or ("touch" if sample.device == "touch" else None)
        press, release = sample.press + start, sample.release + start
        yield Session(subject, label, rows, press, release, sample.codes, device)


def _events(
    columns: Columns, kinds: list[Kind | None], times: list[float], keys: list[int | None]
) -> Iterator[Event | None]:
    """An event for each row, or `None` where the row is not typing."""
    cells = zip(*map(columns.cells, ("keycode", "key", "code", "text")), strict=True)
    labels = zip(*map(columns.labels, ("repeat", "trusted", "input_type")), strict=True)
    for kind, time, key, (*names, data), (repeat, trusted, change) in zip(
        kinds, times, keys, cells, labels, strict=True
    ):
        keycode, name, code = ("" if cell is None else str(cell) for cell in names)
        # Scripts make untrusted events, and autofill makes key events that name no key.
        is_nameless = kind in ("down", "up") and not (key or keycode or name or code)
        if kind is None or is_nameless or _FLAGS.get(trusted.lower()) is False:
            yield None
            continue
        text = name if data is None else str(data)
        if change == "insertCompositionText":
            kind = "compose"
        elif change not in ("", "insertText"):
            text = "\b" if change == "deleteContentBackward" else ""
        # Without `code`, a named key that has no keyCode is its own place.
        place = code.strip() if number(code) is None and code != "Unidentified" else ""
        place = place or (name.lower() if not key and _is_named(name) else "")
        yield Event(kind, time, key or 0, place, _FLAGS.get(repeat.lower()), text)


def _is_named(key: str) -> bool:
    return len(key) == 1 or (number(key) is None and plain_name(key) not in _ON_SCREEN_KEYS)


def _groups(
    columns: Columns,
    problems: dict[str, NDArray[np.bool_]],
    reject: Reject,
    is_used: NDArray[np.bool_] | None = None,
) -> dict[tuple[str, str], list[int]]:
    """The sound rows of each subject and session."""
    keep = np.ones(len(columns.sheet.rows), bool) if is_used is None else is_used.copy()
    subjects, sessions = columns.labels("subject"), columns.labels("session")
    for role, labels in (("subject", subjects), ("session", sessions)):
        counts = Counter(labels)
        if any(counts):
            # Someone may be called NA, but no session is.
            empty = {x for x in counts if not x or (role == "session" and is_missing(x))}
            totals = {x for x, count in counts.items() if count == 1 and is_total(x)}
            for why, bad in (("is empty", empty), ("marks a total, not typing", totals)):
                if bad:
                    problems[f"{columns.name(role)} {why}"] = keep & [x in bad for x in labels]
    for row in np.flatnonzero(np.any(list(problems.values()), axis=0)).tolist():
        reject(columns.sheet.place(row), next(why for why, bad in problems.items() if bad[row]))
        keep[row] = False
    groups: dict[tuple[str, str], list[int]] = {}
    for row in np.flatnonzero(keep).tolist():
        groups.setdefault((subjects[row], sessions[row]), []).append(row)
    return groups


def _device(columns: Columns, rows: list[int]) -> Device | None:
    if "device" not in columns:
        return None
    cells = columns.cells("device")
    named = {str(cells[row]).strip().lower() for row in rows}
    named = {name for name in named if not is_missing(name)}
    if len(named) > 1 or not named <= set(DEVICES):
        place = columns.sheet.place(rows[0])
        raise KeygaitError(f"{place}: device must be 'physical' or 'touch' throughout a sample")
    return cast(Device, named.pop()) if named else None
