"""Make repeated runs from one essay look like logins over weeks.

Every array is [person, entry, position]. Gaps and holds are changed as logarithms. An effect is
drawn once for the text, for each person, for each day or for each entry.
"""

import numpy as np
from numpy.typing import NDArray

from keygait.keystrokes.features import SHORTEST_HOLD_MS
from keygait.research.training.fixed_text.repeats import Times

Floats = NDArray[np.float64]
Random = np.random.Generator

# Keeps the logarithm of a very short gap from swamping the rest.
_FLOOR_MS = 30
_TICK_MS = 1000 / 60


def as_logins(times: Times, enrolled: int, random: Random, one_keyboard: bool = False) -> Times:
    """Times [person, entry, position, 2], of which the entries after `enrolled` come later."""
    holds, gaps = np.log(np.nan_to_num(times, nan=100) + _FLOOR_MS).transpose(3, 0, 1, 2)
    # Practice and odd texts both set people further apart than they really were.
    invention = max(0, random.uniform(-0.3, 1))
    holds = _practised(holds, 1 - 0.25 * invention, random)
    gaps = _practised(gaps, 1 - 0.6 * invention, random)
    if one_keyboard:
        holds = _alike(holds, random.uniform(0.1, 0.5))
    gaps = _alike(gaps, random.uniform(0, 0.5))
    gaps = _another_text(gaps, invention, random)
    gaps = gaps + _learning(gaps, enrolled, random)
    holds = holds + _days(holds.shape, enrolled, 0.045, 0.04, random)
    gaps = gaps + _days(gaps.shape, enrolled, 0.055, 0.06, random)
    gaps = np.exp(gaps) - _FLOOR_MS + _stumbles(gaps.shape, random)
    changed = np.stack(_clocked(np.exp(holds) - _FLOOR_MS, gaps.clip(0), random), 3)
    changed[..., 0][changed[..., 0] < SHORTEST_HOLD_MS] = np.nan
    return np.where(np.isnan(times), np.nan, changed).astype(np.float32)


def _practised(logs: Floats, steadiest: float, random: Random) -> Floats:
    """A text typed by heart varies less than the same letters in many words."""
    usual = np.median(logs, 1, keepdims=True)
    steadied: Floats = usual + (logs - usual) * random.uniform(steadiest, 1, (len(logs), 1, 1))
    return steadied


def _alike(logs: Floats, share: float) -> Floats:
    """Take away a share of the differences between people's means."""
    alike: Floats = logs - share * (logs.mean((1, 2), keepdims=True) - logs.mean())
    return alike


def _another_text(gaps: Floats, oddness: float, random: Random) -> Floats:
    """Digits, capitals and glass slow everyone at the same places, and each in their own way."""
    people, _, length = gaps.shape
    hard = (random.random(length) < 0.3 * oddness) * random.uniform(50, 350, length)
    search = (random.random() < 0.3) * random.uniform(0, 200) * random.lognormal(0, 0.3, length)
    added = hard * random.lognormal(0, 0.5, (people, 1, length))
    added = added + search * random.lognormal(0, 0.35, (people, 1, 1))
    added = added * random.lognormal(0, 0.25, gaps.shape)
    habits = random.normal(0, 0.2 * oddness, (people, 1, length))
    changed: Floats = np.log(np.exp(gaps) + added) + habits
    return changed


def _learning(gaps: Floats, enrolled: int, random: Random) -> Floats:
    """A new text is typed faster each time, most of all where it was slow."""
    people, entries, length = gaps.shape
    turns = np.arange(entries, dtype=float)[:, None]
    turns = turns + (turns >= enrolled) * random.exponential(4, (people, 1, 1))
    newness = (1 + turns / random.uniform(2, 15, (people, 1, 1))) ** -0.7
    slowness = (gaps.mean(1, keepdims=True) - gaps.mean((1, 2), keepdims=True)).clip(-0.3, 0.7)
    room = (0.4 + slowness) * random.lognormal(0, 0.5, (people, 1, length))
    extent = (random.random() < 0.5) * random.uniform(0, 1.2, (people, 1, 1))
    learning: Floats = extent * room * newness
    return learning


def _days(
    shape: tuple[int, ...], enrolled: int, overall: float, by_key: float, random: Random
) -> Floats:
    """Another day shifts all of an entry's times, and each a little by itself.

    Some people enrol in one sitting. Every later entry has a day of its own.
    """
    people, entries, _ = shape
    shifts = overall * random.standard_t(5, (people, entries, 1)) + random.normal(0, by_key, shape)
    one_sitting = random.random(people) < 0.5
    shifts[one_sitting, :enrolled] = shifts[one_sitting, :1]
    each_entry = random.normal(0, overall / 2, (people, entries, 1))
    days: Floats = shifts * random.uniform(0.4, 1.4, (people, 1, 1)) + each_entry
    return days


def _stumbles(shape: tuple[int, ...], random: Random) -> Floats:
    """Hesitations, and the long gap that a corrected typo leaves."""
    hesitates = random.random(shape) < random.uniform(0, 0.05, (shape[0], 1, 1))
    corrects = random.random(shape) < 0.005
    pauses: Floats = (200 * hesitates + 1200 * corrects) * random.lognormal(0, 0.7, shape)
    return pauses


def _clocked(holds: Floats, gaps: Floats, random: Random) -> tuple[Floats, Floats]:
    """Some browsers' clocks tick only 60 times a second.

    Everyone has the same clock, or the network would take a shared clock for a shared typist.
    """
    presses = np.cumsum(gaps, 2) - gaps + random.uniform(0, _TICK_MS, (*gaps.shape[:2], 1))
    tick = random.choice([1, _TICK_MS / 2, _TICK_MS], p=[0.7, 0.1, 0.2])
    press, release, following = (
        np.floor(times / tick) * tick for times in (presses, presses + holds, presses + gaps)
    )
    return release - press, following - press
