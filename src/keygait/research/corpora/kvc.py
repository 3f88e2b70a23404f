"""KVC, the Keystroke Verification Challenge: copied sentences, on desktops and on phones.

Its `.npy` files are pickled dicts of sessions. A session's rows are press and release in
milliseconds, and a key code.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import MAX_KEYSTROKES, Device, Sample
from keygait.research.corpora.own_table import UNIX_MS
from keygait.research.corpora.pickles import numbers, read_pickled_dict
from keygait.research.corpora.writing import Tally

_ID = r"""\s*(?:'([^']*)'|"([^"]*)"|(\d+))\s*"""
_PAIR = re.compile(rf"\s*[\[(]{_ID},{_ID}[\])]\s*,?")


def read_kvc(source: Path, tally: Tally) -> Iterator[pl.DataFrame]:
    """A frame for each person in a development set."""
    people = _read(source)
    if not all(isinstance(sessions, dict) for sessions in people.values()):
        raise KeygaitError(
            f"{source} names no users: a table takes a development set, such as "
            "desktop_dev_set.npy, and `keygait submit` takes the test sessions"
        )
    for done, subject in enumerate(sorted(people), 1):
        own = [_rows(source, name, rows) for name, rows in people.pop(subject).items()]
        own = [rows for rows in own if len(rows)]
        if all(rows[0, 0] > UNIX_MS for rows in own):
            own.sort(key=lambda rows: rows[0, 0])
        if own:
            frame = pl.DataFrame(
                np.concatenate(own), ["press_ms", "release_ms", "key"], orient="row"
            )
            sessions = np.repeat(np.arange(len(own)), list(map(len, own)))
            yield frame.with_columns(subject=pl.lit(subject), session=sessions)
        tally.on_progress(done / (done + len(people)))


def read_test_sessions(path: Path, device: Device) -> dict[str, Sample | None]:
    """Each session by its id, or `None` for one without a keystroke."""
    sessions: dict[str, Sample | None] = {}
    for name, value in _read(path).items():
        rows = _rows(path, name, value)
        press, release, key = rows[np.isfinite(rows[:, 0])].T
        key = np.where(np.isin(key, np.arange(256)), key, 0)
        release = np.where(np.isfinite(release), release, np.nan)
        sessions[name] = Sample.from_arrays(press, release, key, device) if len(press) else None
    return sessions


def read_comparisons(path: Path) -> list[tuple[str, str]]:
    """The pairs of session ids in a Python list, which is parsed and never run."""
    text = path.read_text("utf-8-sig", errors="replace").strip()
    # NumPy 2 prints an id as np.str_('a').
    text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", text)
    pairs, at = [], 1
    while match := _PAIR.match(text, at):
        ids = match.groups("")
        pairs.append((sys.intern("".join(ids[:3])), sys.intern("".join(ids[3:]))))
        at = match.end()
    if not pairs or text[:1] + text[at:].strip() != "[]":
        raise KeygaitError(
            f"{path}: expected a list of pairs of sessions, such as [('a', 'b'), ('a', 'c')], "
            f"and pair {len(pairs) + 1:,} is none"
        )
    return pairs


def _read(path: Path) -> dict[str, Any]:
    try:
        found = read_pickled_dict(path)
        if not all(isinstance(name, str | int) for name in found):
            raise KeygaitError("its ids must be text or whole numbers")
    except KeygaitError as error:
        raise KeygaitError(f"{path}: {error}") from None
    return {str(name): value for name, value in found.items()}


def _rows(path: Path, session: object, value: Any) -> NDArray[np.float64]:
    try:
        rows = numbers(value, MAX_KEYSTROKES)
        if rows.size and rows.shape[1] < 3:
            raise KeygaitError("a row must hold a press, a release and a key code")
    except KeygaitError as error:
        name = str(session)[:40] if isinstance(session, str | int) else "?"
        raise KeygaitError(f"{path}: session {name!r}: {error}") from None
    return rows[:, :3] if rows.size else np.zeros((0, 3))
