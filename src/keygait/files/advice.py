"""Refuse a log that is not understood, and work out which options to show.

What is guessed here only ever goes into an error message. Nothing is read on a guess.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from keygait.errors import KeygaitError
from keygait.files.columns import Columns, unix_ms
from keygait.files.key_columns import key_codes
from keygait.files.layout import ABSENT, MILLISECONDS, words
from keygait.files.sheet import Floats, Rows, Sheet
from keygait.keystrokes.quality import fault
from keygait.keystrokes.sample import Sample, Unit

_ROWS_TO_JUDGE = 1000
_SESSIONS_TO_JUDGE = 200
_FEWEST_TO_JUDGE = 8
_USUAL_INTERVAL_MS = 150
_LONGEST_HOLD_MS = 3000
_LARGE_TIME = 1e8
_COMMON_KEYS = [8, 13, 16, 32, *range(48, 58), *range(65, 91), *range(186, 193), 222, 229]


def refuse(columns: Columns, problem: str, lacking: str = "") -> KeygaitError:
    """The error for a log that lacks a role. `lacking` is one that it could do without."""
    roles: dict[str, int | str] = dict(likely_roles(columns))
    places = columns.places | {role: at for role, at in roles.items() if isinstance(at, int)}
    flags = ""
    if "press" in roles or "type" not in places:
        start = "press"
    else:
        start = "time"
        flags = direction_flags(columns, places["type"])
        if not columns.has_keys and "key" not in roles:
            roles["key"] = "COLUMN"
    if start not in places:
        roles[start] = "COLUMN"
    elif start not in columns or not columns.stated_unit(start):
        unit = _likely_unit(np.diff(_values(_top(columns.sheet), places[start])))
        flags += f" --unit {unit}" * (unit not in (None, columns.layout.unit))
    return columns.error(
        problem, roles or {lacking or start: places.get(lacking or start, ABSENT)}, flags
    )


def direction_flags(columns: Columns, index: int) -> str:
    """`--down` and `--up` for a column of two or three unknown values. The first goes down."""
    values, rows = _top(columns.sheet).labels(index)
    values = [values[at] for at in dict.fromkeys(rows.tolist())]
    if {"down", "keypress"} & set(map(columns.direction, values)) and not columns.layout.down:
        return ""
    # More values than these might be keys, which no message shows.
    if not (
        2 <= len(values) <= 3 and all(value.isidentifier() or value.isdecimal() for value in values)
    ):
        return "--down VALUE --up VALUE"
    up = values[1] if len(values) == 2 else min(values[1:])
    return f"--down {','.join(value for value in values if value != up)} --up {up}"


def likely_roles(columns: Columns) -> dict[str, int]:
    """The roles that the unknown columns seem to have, by their first rows."""
    sheet = _top(columns.sheet)
    roles: dict[str, int] = {}
    clocks = [at for role, at in columns.places.items() if role in ("press", "time")]
    free = [at for at in clocks if np.isnan(_values(sheet, at)).all()] + columns.unknown
    clocks, holds = [at for at in clocks if at not in free], []
    for at in free if len(sheet) else ():
        values, (names, rows) = _values(sheet, at), sheet.labels(at)
        varies = len(sheet) > 1 and np.mean(rows[1:] != rows[:-1]) > 0.4
        steps = np.diff(values) if varies else np.zeros(1)
        is_type = {"down", "up"} <= set(map(columns.direction, names)) and len(names) < 8
        if (is_type or (varies and len(names) <= 3 < len(sheet))) and "type" not in columns:
            roles.setdefault("type", at)
        elif np.mean(steps > 0) > 0.75:
            clocks += [at] * bool(np.median(steps) != 1)
        elif (
            (keys := key_codes(*sheet.distinct(at)))
            and varies
            and np.isin(keys[0], _COMMON_KEYS).mean() > 0.7
        ):
            roles |= {} if columns.has_keys or "key" in roles else {"key": at}
        elif varies and np.mean(values > 0) > 0.9:
            holds.append(at)
    if "press" in columns and columns.places["press"] in clocks:
        clocks.sort(key=lambda at: at != columns.places["press"])
        roles.pop("type", None)
    elif len(clocks) > 1 and np.mean(_values(sheet, clocks[0]) > _values(sheet, clocks[1])) > 0.5:
        clocks[:2] = clocks[1::-1]
    if "type" in roles or _has_directions(columns):
        roles |= dict(zip(["time"], clocks, strict=False))
    else:
        roles |= dict(zip(["press", "release"], clocks, strict=False))
        if holds and not {"release", "hold"} & {*roles, *columns.places}:
            roles["hold"] = holds[0]
    return {role: at for role, at in roles.items() if columns.places.get(role) != at}


def _has_directions(columns: Columns) -> bool:
    return "type" in columns and ("press" not in columns or bool(words(columns.layout.down)))


def check_presses(
    columns: Columns, role: str, times: Floats, sessions: Sequence[Rows], trust_names: bool
) -> None:
    """Refuse presses that were rounded, or are in another unit than they were read in."""
    some = sessions[:: len(sessions) // _SESSIONS_TO_JUDGE + 1]
    runs = [np.sort(times[rows[:_ROWS_TO_JUDGE]]) for rows in some if len(rows) > 2]
    if not runs:
        return
    gaps, name = np.concatenate([np.diff(run) for run in runs]), columns.name(role)
    if np.mean(gaps == 0) > 0.6 and runs[0][0] > _LARGE_TIME:
        raise KeygaitError(
            f"most times in {name} are equal, so they were rounded, as a spreadsheet rounds Unix "
            "times to 1.71230E+12. No option can undo that: use the logger's own file, or save "
            "the times with all their digits"
        )
    faults = [fault(Sample(run), 1) for run in runs]
    wrong = [found for found in faults if found and found.code == "wrong_unit"]
    stated = columns.stated_unit(role)
    if len(wrong) > len(runs) / 2 and not (stated and trust_names):
        raise _wrong_unit(columns, role, gaps)


def check_holds(columns: Columns, end: str, press: Floats, release: Floats) -> None:
    """Refuse releases or holds that are not on the presses' clock."""
    holds = (release - press)[(release > 0) & (release != press)]
    if len(holds) < _FEWEST_TO_JUDGE:
        return
    usual, name = np.median(holds), columns.name(end)
    if end == "release" and usual < 0:
        problem = f"most times in {name} come before their presses"
        if np.median(release[release > 0]) < _LONGEST_HOLD_MS:
            raise columns.error(f"{problem}, as holds would", {"hold": columns.places[end]})
        raise columns.error(problem, {"press": columns.places[end], end: columns.places["press"]})
    if end == "hold" and not columns.stated_unit(end) and not 1 <= usual <= _LONGEST_HOLD_MS:
        raise _wrong_unit(columns, end, holds)


def _wrong_unit(columns: Columns, role: str, intervals_ms: Floats) -> KeygaitError:
    stated = columns.stated_unit(role)
    unit = _likely_unit(intervals_ms / MILLISECONDS[stated or columns.layout.unit])
    if unit is None:
        return KeygaitError(
            f"the times in {columns.name(role)} are not those of typing in any unit that --unit "
            f"takes ({', '.join(MILLISECONDS)}). {columns.sheet.describe()}"
        )
    names = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
    problem = f"the times in {columns.name(role)} look like {names[unit]}"
    if role == "hold" or stated:
        roles = [role] if role == "hold" else {role, "release", "hold"} & set(columns.places)
        return columns.error(problem, {f"{r}_{unit}": columns.places[r] for r in sorted(roles)})
    return columns.error(problem, {}, f"--unit {unit}")


def _likely_unit(intervals: Floats) -> Unit | None:
    if len(positive := intervals[intervals > 0]):
        for unit, milliseconds in MILLISECONDS.items():
            if 1 / 7 < np.median(positive) * milliseconds / _USUAL_INTERVAL_MS < 7:
                return unit
    return None


def _top(sheet: Sheet) -> Sheet:
    return sheet.take(np.arange(min(len(sheet), _ROWS_TO_JUDGE)))


def _values(sheet: Sheet, index: int) -> Floats:
    with suppress(KeygaitError):
        if not np.isnan(values := sheet.numbers(index)[0]).all():
            return np.where(np.isinf(values), np.nan, values)
    return sheet.mapped(index, unix_ms, np.float64)
