"""Tell typing that can carry a decision from a recording that cannot.

These checks bar enrolment too. Those that bar only a decision are in `familiarity.py`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from keygait.keystrokes.keycodes import CANONICAL, UNKNOWN
from keygait.keystrokes.sample import Sample

MIN_KEYSTROKES = 15
MIN_FIXED_KEYSTROKES = 8
# Fewer keystrokes than this fall on a coarse grid, or on one key, by chance.
_ENOUGH_TO_JUDGE = 8
_COARSE_STEP_MS = 50
_ROUNDING_MS = 1.5
_FASTEST_GAP_MS = 10
_SLOWEST_GAP_MS = 10_000
_LONGEST_HOLD_MS = 3_000
_NANOSECOND_GAP = 1e7
# Keyboards repeat every 30 to 90 ms. Fingers are neither that fast nor that steady for long.
_FAST_REPEAT_MS = 55
_SLOW_REPEAT_MS = 100
_REPEAT_JITTER_MS = 3
# On physical keyboards, one sample in 10,000 has a shorter median hold. A phone's is about 20 ms.
TOUCH_HOLD_MS = 35
_ENOUGH_HOLDS = 5


class Fault(NamedTuple):
    """Why a sample is unusable. `code` is stable between releases; `message` is not."""

    code: str
    message: str


_HELD_DOWN = Fault("key_held_down", "the sample is mostly one key, held down or repeated")


def fault(sample: Sample, min_keystrokes: int = MIN_KEYSTROKES) -> Fault | None:
    """What keeps a sample from being enrolled or decided, or `None` for ordinary typing.

    The codes are `too_short`, `wrong_unit`, `coarse_clock` and `key_held_down`.

    >>> fault(Sample(press_ms=[0, 140, 310])).code
    'too_short'
    """
    if len(sample) < min_keystrokes:
        message = f"too few keystrokes: {len(sample)}, and {min_keystrokes} are needed"
        return Fault("too_short", message)
    if len(sample) < _ENOUGH_TO_JUDGE:
        return None
    gaps = sample.press[1:] - sample.press[:-1]
    codes = CANONICAL[sample.codes]
    return (
        _wrong_unit(sample, gaps)
        or _one_key(codes)
        or _coarse_clock(sample)
        or _auto_repeat(codes, gaps)
    )


def has_touch_holds(holds: ArrayLike) -> bool:
    """Whether keys come up sooner than fingers lift, as on a phone. NaN is an unknown hold."""
    known = np.asarray(holds, np.float64)
    known = known[~np.isnan(known)]
    return len(known) >= _ENOUGH_HOLDS and quantile(known, 0.5) < TOUCH_HOLD_MS


def quantile(values: NDArray[np.float64], share: float) -> float:
    # `np.quantile` alone would take longer than all the checks together.
    rank = int(share * len(values))
    return float(np.partition(values, rank)[rank])


def _wrong_unit(sample: Sample, gaps: NDArray[np.float64]) -> Fault | None:
    usual = quantile(gaps, 0.5)
    if usual > _SLOWEST_GAP_MS:
        unit = "nanoseconds" if usual > _NANOSECOND_GAP else "microseconds"
        return Fault("wrong_unit", f"the times look like {unit}; they must be milliseconds")
    if 0 < quantile(gaps, 0.75) < _FASTEST_GAP_MS:
        return Fault(
            "wrong_unit",
            "too fast for a person: the times look like seconds; they must be milliseconds",
        )
    if np.count_nonzero(sample.holds > _LONGEST_HOLD_MS) > len(sample) / 2:
        return Fault(
            "wrong_unit",
            "most keys are held down for seconds: release_ms needs the clock and unit of press_ms",
        )
    return None


def _coarse_clock(sample: Sample) -> Fault | None:
    times = np.sort(np.concatenate([sample.press, sample.release[~np.isnan(sample.release)]]))
    steps = times[1:] - times[:-1]
    steps = steps[steps > 1]
    shortest, long = (steps.min(), quantile(steps, 0.75)) if len(steps) else (0.0, 0.0)
    # Rounding leaves the number of ticks in a long pause in doubt.
    steps = steps[steps <= max(16 * shortest, long)]
    # The shortest interval is one tick or a few. A tick need not be whole milliseconds.
    for ticks in range(1, min(int((shortest + 1) / _COARSE_STEP_MS), 8) + 1):
        counts = (steps * ticks / shortest).round()
        tick = steps.sum() / counts.sum()
        if np.abs(steps - counts * tick).max() <= _ROUNDING_MS:
            return Fault(
                "coarse_clock",
                f"the clock is too coarse: it moves in steps of {tick:.0f} ms, "
                f"and typing needs steps under {_COARSE_STEP_MS} ms",
            )
    if np.count_nonzero(sample.press[1:] != sample.press[:-1]) < len(sample) / 4:
        return Fault(
            "coarse_clock", "the clock is too coarse or stopped: most presses share a time"
        )
    return None


def _one_key(codes: NDArray[np.uint8]) -> Fault | None:
    counts = np.bincount(codes)
    counts[UNKNOWN] = 0
    return _HELD_DOWN if counts.max() >= 0.9 * len(codes) else None


def _auto_repeat(codes: NDArray[np.uint8], gaps: NDArray[np.float64]) -> Fault | None:
    """Judged by rhythm, since the keys may be unknown."""
    steady = (np.abs(gaps - quantile(gaps, 0.5)) <= _REPEAT_JITTER_MS) & (gaps < _SLOW_REPEAT_MS)
    repeats = (codes[1:] == codes[:-1]) & (steady | (gaps < _FAST_REPEAT_MS))
    return _HELD_DOWN if np.count_nonzero(repeats) > 0.7 * len(gaps) else None
