"""Refuse a log that is not understood, and work out which options to show.

What is guessed here only ever goes into an error message. Nothing is read on a guess.
"""

import shlex
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from keygait.errors import KeygaitError
from keygait.files.columns import Columns, unix_ms
from keygait.files.event_rows import KINDS, NOT_TYPING
from keygait.files.key_columns import key_codes
from keygait.files.layout import ABSENT, MILLISECONDS
from keygait.files.sheet import Floats, Rows, Sheet
from keygait.keystrokes.quality import fault
from keygait.keystrokes.sample import Sample, Unit

_ROWS_TO_JUDGE = 1000
_SESSIONS_TO_JUDGE = 200
_FEWEST_TO_JUDGE = 8
_USUAL_INTERVAL_MS = 130
_LONGEST_HOLD_MS = 3000
_LARGE_TIME = 1e8
_COMMON_KEYS = [8, 13, 16, 32, *range(48, 58), *range(65, 91), *range(186, 193), 222, 229]


def refuse(columns: Columns, problem: str, lacking: str = "") -> KeygaitError:
    """The error for a log that lacks a role. `lacking` is one that it could do without."""
    sheet, likely = _top(columns.sheet), likely_roles(columns)
    places, roles = columns.places | likely, dict[str, int | str](likely)
    start, flags = "press", ""
    if "type" in places and _is_type(columns, sheet, places["type"]):
        start, flags = "time", _direction_flags(columns, sheet, places["type"])
        if not columns.has_keys and "key" not in roles:
            # The values may then be keys, which no message shows.
            roles["key"], flags = "COLUMN", flags and "--down VALUE --up VALUE"
    if start not in places or np.isnan(times := _values(sheet, places[start])).all():
        roles[start] = "COLUMN"
    elif start in likely or not columns.stated_unit(start):
        unit = _likely_unit(np.diff(times))
        flags += f" --unit {unit}" * (unit not in (None, columns.layout.unit))
    if not roles and (lacking or not flags):
        roles = {lacking: ABSENT} if lacking else {"type": "COLUMN"}
    return columns.error(problem, roles, flags)


def likely_roles(columns: Columns) -> dict[str, int]:
    """The roles that the unknown columns seem to have, by their first rows."""
    sheet = _top(columns.sheet)
    named = [columns.places[role] for role in ("time", "press") if role in columns]
    clocks = [at for at in named if not np.isnan(_values(sheet, at)).all()]
    free = [at for at in named if at not in clocks] + columns.unknown
    roles: dict[str, int] = {}
    if "type" in columns and _is_type(columns, sheet, columns.places["type"]):
        roles["type"] = columns.places["type"]
    for at in (at for at in free if _varies(sheet, at)):
        values, keys = _values(sheet, at), key_codes(*sheet.distinct(at))
        if _is_type(columns, sheet, at):
            # Keystrokes may have a column of two values too, such as the hand.
            if "press" not in columns or columns.places["press"] not in clocks:
                roles.setdefault("type", at)
        elif np.mean(np.diff(values) > 0) > 0.75:
            # Row numbers rise too.
            clocks += [at] * bool(np.median(np.diff(values)) != 1)
        elif keys and np.isin(keys[0], _COMMON_KEYS).mean() > 0.7 and not columns.has_keys:
            roles.setdefault("key", at)
        elif np.mean(values > 0) > 0.9:
            roles.setdefault("hold", at)
    if "type" in roles:
        clocks.sort(key=lambda at: at == columns.places.get("press"))
    else:
        clocks.sort(key=lambda at: (at not in named, np.nanmedian(_values(sheet, at))))
    wanted = ["time"] if "type" in roles else ["press"] + ["release"] * ("hold" not in columns)
    roles |= {
        role: columns.places.get(role, at) if role == "release" else at
        for role, at in zip(wanted, clocks, strict=False)
    }
    if {"type", "release"} & set(roles) or "release" in columns or "hold" in columns:
        roles.pop("hold", None)
    return {role: at for role, at in roles.items() if columns.places.get(role) != at}


def _varies(sheet: Sheet, index: int) -> bool:
    rows = sheet.distinct(index)[1]
    return len(rows) > 1 and bool(np.mean(rows[1:] != rows[:-1]) > 0.4)


def _is_type(columns: Columns, sheet: Sheet, index: int) -> bool:
    ways = sheet.mapped(index, columns.direction, object)
    if len(ways) and np.mean([way in KINDS or way.startswith(NOT_TYPING) for way in ways]) > 0.7:
        return True
    return len(sheet.labels(index)[0]) <= 3 < len(sheet) and _varies(sheet, index)


def _direction_flags(columns: Columns, sheet: Sheet, index: int) -> str:
    """`--down` and `--up` for a column of two or three unknown values. The first goes down."""
    values, rows = sheet.labels(index)
    if len(values) not in (2, 3) or {"keypress", "down"} & set(map(columns.direction, values)):
        return ""
    first, *others = (values[at] for at in dict.fromkeys(rows.tolist()))
    up, *repeats = sorted(others)
    return shlex.join(["--down", ",".join([first, *repeats]), "--up", up])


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
        problem, at = f"most times in {name} come before their presses", columns.places[end]
        stated = release / MILLISECONDS[columns.stated_unit(end) or columns.layout.unit]
        readings: list[tuple[Floats, dict[str, int]]] = [
            *((stated * ms - press, {f"{end}_{unit}": at}) for unit, ms in MILLISECONDS.items()),
            (press - release, {"press": at, end: columns.places["press"]}),
            *((stated * ms, {f"hold_{unit}": at}) for unit, ms in MILLISECONDS.items()),
        ]
        likely = (roles for each, roles in readings if 10 < np.nanmedian(each) < 500)
        raise columns.error(problem, next(likely, {end: ABSENT}))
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
    names = {
        "s": "seconds",
        "ms": "milliseconds",
        "us": "microseconds",
        "100ns": "ticks of 100 ns",
        "ns": "nanoseconds",
    }
    problem = f"the times in {columns.name(role)} look like {names[unit]}"
    if role == "hold" or stated:
        roles = [role] if role == "hold" else {role, "release", "hold"} & set(columns.places)
        return columns.error(problem, {f"{r}_{unit}": columns.places[r] for r in sorted(roles)})
    return columns.error(problem, {}, f"--unit {unit}")


def _likely_unit(intervals: Floats) -> Unit | None:
    if not len(positive := intervals[intervals > 0]):
        return None
    usual = np.median(positive) / _USUAL_INTERVAL_MS
    miss, unit = min((abs(np.log10(usual * ms)), unit) for unit, ms in MILLISECONDS.items())
    return unit if miss < 1 else None


def _top(sheet: Sheet) -> Sheet:
    return sheet.take(np.arange(min(len(sheet), _ROWS_TO_JUDGE)))


def _values(sheet: Sheet, index: int) -> Floats:
    with suppress(KeygaitError):
        if not np.isnan(values := sheet.numbers(index)[0]).all():
            return np.where(np.isinf(values), np.nan, values)
    return sheet.mapped(index, unix_ms, np.float64)
