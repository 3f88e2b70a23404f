"""Group the rows of a keystroke or event log into each person's sessions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from keygait.errors import KeygaitError
from keygait.files import refusals
from keygait.files.cells import is_missing, is_total, label, names_nobody, plain_name, text_of
from keygait.files.columns import Columns
from keygait.files.event_rows import KINDS, NOT_TYPING, pasted_characters, row_events
from keygait.files.key_columns import MOUSE
from keygait.files.layout import ABSENT
from keygait.files.sheet import STRICT, Floats, Mask, RowReport, Rows
from keygait.files.writing_logs import FLEX_KEY_LOGGER, KLICKE, klicke
from keygait.files.writing_logs.draft import Draft, Row
from keygait.keystrokes.edits import Edit
from keygait.keystrokes.events import Kind, pair_events, second_keydowns
from keygait.keystrokes.keycodes import COMPOSING, key_code
from keygait.keystrokes.sample import DEVICES, Device, Paste

_NO_KEY = "the key is neither a browser keyCode nor the name of a key"

Groups = dict[tuple[str, str], Rows]


@dataclass(frozen=True, repr=False)
class Session:
    """Keystrokes in the log's own order and clock. NaN is an unknown release, 0 an unknown key."""

    subject: str
    label: str
    rows: Rows
    press: Floats
    release: Floats
    codes: NDArray[Any]
    device: Device | None
    pastes: Sequence[Paste] = ()
    fixed_text: str | list[str | None] | None = None
    edits: Sequence[Edit] = ()


def is_event_log(columns: Columns) -> bool:
    """Events may carry their keystroke's times too, so rows that go down and up decide."""
    if "type" not in columns or "press" not in columns:
        return "type" in columns
    return {"down", "up"} <= set(map(columns.direction, columns.labels("type")[0]))


def log_sessions(columns: Columns, report: RowReport = STRICT) -> Iterator[Session]:
    """The log's sessions in order of appearance."""
    events = is_event_log(columns)
    start = "change" if "change" in columns else "time" if events else "press"
    if start not in columns:
        problem = "keystrokes need a column press, and events need the columns type and time"
        raise columns.error(problem, {start: "COLUMN"})
    times, bad = columns.times(start)
    if len(bad) > 1 and bad.all():
        problem = f"{columns.name(start)} holds no numbers or ISO 8601 times"
        raise columns.error(problem, {start: "COLUMN"})
    readers = {"change": _inferred_sessions, "time": _event_sessions, "press": _keystroke_sessions}
    return readers[start](columns, times, report)


def _inferred_sessions(columns: Columns, times: Floats, report: RowReport) -> Iterator[Session]:
    """A log of changes alone, whose presses are those that wrote or deleted one character."""
    problems = {f"{columns.name('change')} is not a number": np.isnan(times)}
    for name, rows in _groups(columns, problems, report).items():
        draft = _replayed(columns, times, rows)
        press = np.array([at_ms for at_ms, _ in draft.keys], np.float64)
        codes = np.array([key_code(character) for _, character in draft.keys], np.float64)
        yield Session(*name, rows, press, press * np.nan, codes, None, edits=draft.edits)


def _replayed(columns: Columns, times: Floats, rows: Rows) -> Draft:
    """The text that a writing log's rows make. A row with no time takes that of the one before."""
    draft, sheet = Draft(), columns.sheet.take(rows)
    if columns.log and len(timed := np.flatnonzero(~np.isnan(times[rows]))):
        latest = timed[np.maximum(np.searchsorted(timed, np.arange(len(rows)), "right") - 1, 0)]
        names = [*map(plain_name, sheet.names)]
        plain = (c.tolist() if isinstance(c, np.ndarray) else c for c in sheet.columns)
        cells = (dict(zip(names, row, strict=True)) for row in zip(*plain, strict=True))
        places = map(sheet.place, range(len(rows)))
        columns.log.replay([*map(Row, cells, times[rows][latest].tolist(), places)], draft)
    return draft


def _keystroke_sessions(columns: Columns, press: Floats, report: RowReport) -> Iterator[Session]:
    end = "release" if "release" in columns else "hold"
    release, bad_release = columns.times(end)
    if end == "hold":
        release += press
    keys, mouse = columns.keys(), _mouse_rows(columns, report)
    problems = {
        f"{columns.name('press')} is not a number": np.isnan(press),
        f"{columns.name(end)} is not a number": bad_release,
        _NO_KEY: np.isnan(keys),
    }
    # A paste may come with a click, so the mouse's rows keep their sessions.
    groups = _groups(columns, {why: bad & ~mouse for why, bad in problems.items()}, report)
    typed = {name: rows[~mouse[rows]] for name, rows in groups.items()}
    refusals.check_presses(columns, "press", press, list(typed.values()), report is STRICT)
    refusals.check_holds(columns, end, press[~mouse], release[~mouse])
    repeats = columns.log in (KLICKE, FLEX_KEY_LOGGER) and "key" in columns
    names = columns.labels("key")[1] if repeats else None
    device, texts = _devices(columns), _fixed_texts(columns)
    for name, rows in typed.items():
        draft = _replayed(columns, press, groups[name]) if columns.log else Draft()
        if not len(rows) and not draft.edits:
            continue
        releases, codes = release[rows], keys[rows]
        if names is not None and len(rows):
            starts, releases, codes = klicke.merge_repeats(
                names[rows], press[rows], releases, codes
            )
            report.repair("an auto-repeat, so merged with its press", int((~starts).sum()))
            rows = rows[starts]
        if (codes == COMPOSING).any():
            order = press[rows].argsort(kind="stable")
            order = order[~second_keydowns(press[rows][order], releases[order], codes[order])]
            report.repair(
                "Android's second keydown, so merged with its tap", len(rows) - len(order)
            )
            rows, releases, codes = rows[order], releases[order], codes[order]
        pastes = columns.sheet.pastes.get(name, ())
        labels = texts[rows].tolist() if "fixed_text" in columns else None
        kind = "touch" if draft.is_touch else device(rows)
        yield Session(*name, rows, press[rows], releases, codes, kind, pastes, labels, draft.edits)


def _event_sessions(columns: Columns, times: Floats, report: RowReport) -> Iterator[Session]:
    types = columns.mapped("type", columns.direction, object)
    kinds: dict[str, Kind] = KINDS
    # In a browser, keypress follows keydown. Some loggers have no other word for going down.
    if "down" not in (present := set(types)):
        kinds = {**KINDS, "keypress": "down"}
    strange = {name for name in present if name not in kinds and not name.startswith(NOT_TYPING)}
    is_strange = columns.mapped("type", lambda cell: columns.direction(cell) in strange, bool)
    not_an_event = f"{columns.name('type')} is not an event such as keydown or keyup"
    if 3 * is_strange.sum() > len(types):
        problem = f"{columns.sheet.place(is_strange.argmax())}: {not_an_event}"
        raise columns.error(problem, {}, "--down VALUE --up VALUE")
    if not columns.has_keys and any(kinds.get(name) in ("down", "up") for name in present):
        raise columns.error(
            "events need a key, to pair each release with its press", {"key": "COLUMN"}
        )
    keys = columns.keys()
    types[_mouse_rows(columns, report)] = "mouse"
    row_kinds = [kinds.get(name) for name in types]
    codes = np.nan_to_num(keys).astype(int).tolist()
    events = list(row_events(columns, row_kinds, times.tolist(), codes))
    # A writing log's own reader takes its pastes, and needs its clicks.
    pasted = np.zeros(len(events), np.intp) if columns.log else pasted_characters(columns)
    if (pasted < 0).any():
        place = columns.sheet.place((pasted < 0).argmax())
        report.doubt(f"{place}: text was pasted, but the row has no data to say how much")
    is_used = np.array([bool(event or columns.log) for event in events], bool) | (pasted > 0)
    problems = {
        f"{not_an_event}; --down and --up take other values": is_strange,
        f"{columns.name('time')} is not a number": is_used & np.isnan(times),
        _NO_KEY: np.array([event is not None for event in events], bool) & np.isnan(keys),
    }
    groups = _groups(columns, problems, report, is_used)
    goes_down = np.array([kind == "down" for kind in row_kinds], bool)
    presses = [rows[goes_down[rows]] for rows in groups.values()]
    refusals.check_presses(columns, "time", times, presses, report is STRICT)
    device, texts = _devices(columns), _fixed_texts(columns)
    for name, rows in groups.items():
        used = [event for row in rows.tolist() if (event := events[row])]
        at = rows[pasted[rows] > 0]
        pastes = [*map(Paste, times[at].tolist(), pasted[at].tolist())]
        edits = _replayed(columns, times, rows).edits if columns.log else []
        nothing = np.zeros(0)
        session = Session(*name, rows, nothing, nothing, nothing, device(rows), pastes, None, edits)
        if edits and not goes_down[rows].any():
            yield session
            continue
        try:
            sample = pair_events(used)
            if len(labels := set(texts[rows])) > 1:
                raise KeygaitError("events take one fixed_text label for a whole sample")
        except KeygaitError as error:
            report.reject(columns.sheet.place(rows[0]), str(error), len(rows))
            continue
        start = min(event.time_ms for event in used if event.kind in ("down", "compose"))
        yield replace(
            session,
            press=sample.press + start,
            release=sample.release + start,
            codes=sample.codes,
            device=session.device or ("touch" if sample.device == "touch" else None),
            fixed_text=labels.pop(),
        )


def _mouse_rows(columns: Columns, report: RowReport) -> Mask:
    mouse = columns.mapped("key", lambda cell: bool(MOUSE.search(text_of(cell))), bool)
    if mouse.any():
        report.skip(columns.sheet.place(mouse.argmax()), "a mouse click", int(mouse.sum()))
    return mouse


def _groups(
    columns: Columns, problems: dict[str, Mask], report: RowReport, is_used: Mask | None = None
) -> Groups:
    """The sound rows of each subject and session."""
    keep = np.ones(len(columns.sheet), bool) if is_used is None else is_used.copy()
    (subjects, who), (sessions, when) = found = columns.labels("subject"), columns.labels("session")
    for role, (labels, index) in zip(("subject", "session"), found, strict=True):
        if any(labels):
            empty = np.array([*map(names_nobody, labels)])
            totals = np.array([*map(is_total, labels)]) & (np.bincount(index) == 1)
            problems[f"{columns.name(role)} is empty"] = keep & empty[index]
            problems[f"{columns.name(role)} marks a total, not typing"] = keep & totals[index]
    ends = [text_of(cell) for cell in columns.sheet.columns[0][-2:]]
    if len(ends) == 2 and ends[0].strip().isdigit() and is_total(ends[1]):
        problems["the row is a total, not typing"] = keep & (np.arange(len(keep)) == len(keep) - 1)
    sound = np.ones(len(keep), bool)
    for _, why in sorted(
        ((bad.argmax(), why) for why, bad in problems.items() if bad.any()),
        key=lambda first: first[0],
    ):
        if (bad := problems[why] & sound).any():
            report.reject(columns.sheet.place(bad.argmax()), why, int(bad.sum()))
            sound &= ~bad
    rows, group = np.flatnonzero(keep & sound), who * len(sessions) + when
    rows = rows[group[rows].argsort(kind="stable")]
    parts = np.split(rows, np.flatnonzero(np.diff(group[rows])) + 1) if len(rows) else []
    parts.sort(key=lambda part: part[0])
    return {(subjects[who[part[0]]], sessions[when[part[0]]]): part for part in parts}


def _fixed_texts(columns: Columns) -> NDArray[Any]:
    return columns.mapped("fixed_text", lambda cell: label(cell) or None, object)


def _devices(columns: Columns) -> Callable[[Rows], Device | None]:
    """A function from a session's rows to the kind of device that they name."""
    labels, index = columns.labels("device")

    def device(rows: Rows) -> Device | None:
        named = {labels[at].lower() for at in np.unique(index[rows]) if not is_missing(labels[at])}
        if len(named) > 1 or not named <= set(DEVICES):
            problem = "device must be 'physical' or 'touch' throughout a sample, or be set aside"
            raise columns.error(f"{columns.sheet.place(rows[0])}: {problem}", {"device": ABSENT})
        return cast(Device, named.pop()) if named else None

    return device
