"""Refuse a log that would be misread, and name the option that says what it means."""

from collections.abc import Sequence

import numpy as np

from keygait.errors import KeygaitError
from keygait.files.columns import Columns
from keygait.files.layout import MILLISECONDS
from keygait.files.sheet import Floats, Rows
from keygait.keystrokes.quality import fault
from keygait.keystrokes.sample import Sample, Unit

_ROWS_TO_JUDGE = 1000
_SESSIONS_TO_JUDGE = 200
_FEWEST_TO_JUDGE = 8
_USUAL_INTERVAL_MS = 130
_LONGEST_HOLD_MS = 3000
_LARGE_TIME = 1e8
_UNIT_NAMES: dict[Unit, str] = {
    "s": "seconds",
    "ms": "milliseconds",
    "us": "microseconds",
    "100ns": "ticks of 100 ns",
    "ns": "nanoseconds",
}


def unread_role(columns: Columns) -> KeygaitError | None:
    """Further columns are welcome, unless one may be the releases or keys under another name."""
    present = {"release": "release" in columns or "hold" in columns, "key": columns.has_keys}
    lacking = [role for role, found in present.items() if not (found or role in columns.settled)]
    unread = [at for at in columns.unknown if lacking and _varies(columns, at)]
    if columns.log or not unread:
        return None
    problem = (
        f"unknown field {columns.sheet.names[unread[0]][:40]!r}, and no column "
        f"{' or '.join(lacking)}; in place of a COLUMN, none says that there is none"
    )
    return columns.error(problem, dict.fromkeys(lacking, "COLUMN"))


def _varies(columns: Columns, index: int) -> bool:
    """Whether a column changes from row to row, and is not the rows' numbers."""
    cells = columns.sheet.columns[index][:_ROWS_TO_JUDGE]
    pairs = list(zip(map(str, cells), map(str, cells[1:]), strict=False))
    steps = [a != b and not (a.isdecimal() and b == str(int(a[:18]) + 1)) for a, b in pairs]
    return not steps or sum(steps) > 0.4 * len(steps)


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
    usual = np.median(holds)
    if end == "release" and usual < 0:
        problem = (
            f"most times in {columns.name(end)} come before their presses: they may be holds, or "
            "in another unit, or the two columns may be swapped"
        )
        raise columns.error(problem, {"hold": columns.places[end]})
    if end == "hold" and not columns.stated_unit(end) and not 1 <= usual <= _LONGEST_HOLD_MS:
        raise _wrong_unit(columns, end, holds)


def _wrong_unit(columns: Columns, role: str, intervals_ms: Floats) -> KeygaitError:
    stated = columns.stated_unit(role)
    unit = _nearest_unit(intervals_ms / MILLISECONDS[stated or columns.layout.unit])
    if unit is None:
        return KeygaitError(
            f"the times in {columns.name(role)} are not those of typing in any unit that --unit "
            f"takes ({', '.join(MILLISECONDS)}). {columns.sheet.describe()}"
        )
    problem = f"the times in {columns.name(role)} look like {_UNIT_NAMES[unit]}"
    if role == "hold" or stated:
        roles = [role] if role == "hold" else {role, "release", "hold"} & set(columns.places)
        return columns.error(problem, {f"{r}_{unit}": columns.places[r] for r in sorted(roles)})
    return columns.error(problem, {}, f"--unit {unit}")


def _nearest_unit(intervals: Floats) -> Unit | None:
    if not len(positive := intervals[intervals > 0]):
        return None
    usual = np.median(positive) / _USUAL_INTERVAL_MS
    miss, unit = min((abs(np.log10(usual * ms)), unit) for unit, ms in MILLISECONDS.items())
    return unit if miss < 1 else None
