"""Recognise timings unlike any that thresholds were set on.

Whatever gives everyone the same timings makes everyone alike, and then most impostors match.
"""

import numpy as np
from numpy.typing import NDArray

from keygait.keystrokes.features import SHORTEST_HOLD_MS
from keygait.keystrokes.quality import MIN_FIXED_KEYSTROKES, Fault, has_touch_holds, quantile
from keygait.keystrokes.sample import Sample

Times = NDArray[np.float64]

# Nobody in the calibration corpora has a median outside these.
_LONGEST_HOLD_MS = 300
_GAPS_MS = (45, 3000)
_STEADY_MS = 12
_AT_ONCE_MS = 4
_SOON_MS = 50
_PASSAGE_KEYSTROKES = 100

_CONSTANT_HOLDS = Fault(
    "constant_holds",
    "every key is held for the same time, which no finger does: a remote desktop, a key remapper "
    "or a script may be making up the releases",
)
_CONSTANT_GAPS = Fault(
    "constant_gaps",
    "the keys follow one another at a constant pace: a script or a slow link may be setting it",
)
_BURSTS = Fault(
    "bursts",
    "the key events arrive in bursts, as over a remote desktop or on a busy page, so their times "
    "are not those of the fingers",
)
_UNUSUAL_PACE = Fault(
    "unusual_pace",
    "the typing is far faster or slower than any that the thresholds were set on",
)


def with_detected_device(sample: Sample) -> Sample:
    """The sample, or its touch form if it claims a physical keyboard but has a phone's holds.

    Where holds are nearly all too short to use, as in a script's passage, they already count as
    missing and say nothing about the device.
    """
    holds = sample.holds
    if sample.device == "touch" or not has_touch_holds(holds):
        return sample
    passages = np.array_split(holds, max(1, len(holds) // _PASSAGE_KEYSTROKES))
    telling = [passage for passage in passages if not _hardly_any(passage)]
    if not telling or not has_touch_holds(np.concatenate(telling)):
        return sample
    return Sample(sample.press, None, sample.codes, "touch", sample.fixed_text, sample.pastes)


def unfamiliar(sample: Sample) -> Fault | None:
    """Why typing on a physical keyboard cannot be decided, though it is a valid recording."""
    if sample.device == "touch" or len(sample) < MIN_FIXED_KEYSTROKES:
        return None
    gaps, holds, releases = sample.press[1:] - sample.press[:-1], sample.holds, sample.release
    if _hardly_any(holds):
        holds = releases = holds[:0]
    holds = holds[holds >= SHORTEST_HOLD_MS]
    if _is_constant(holds):
        return _CONSTANT_HOLDS
    if _in_bursts(np.concatenate([sample.press, releases[~np.isnan(releases)]])):
        return _BURSTS
    if _is_constant(gaps):
        return _CONSTANT_GAPS
    held_long = len(holds) and quantile(holds, 0.5) > _LONGEST_HOLD_MS
    ordinary = _GAPS_MS[0] <= quantile(gaps, 0.5) <= _GAPS_MS[1]
    return None if ordinary and not held_long else _UNUSUAL_PACE


def _hardly_any(holds: Times) -> bool:
    return bool(np.count_nonzero(holds >= SHORTEST_HOLD_MS) <= 0.1 * len(holds))


def _is_constant(times: Times) -> bool:
    if len(times) < MIN_FIXED_KEYSTROKES - 1:
        return False
    ordered, outliers = np.sort(times), len(times) // 20
    # The fewer the times, the likelier a steady hand keeps them close by chance.
    return bool(ordered[-1 - outliers] - ordered[outliers] <= min(_STEADY_MS, len(times) / 3))


def _in_bursts(events: Times) -> bool:
    """Fingers make two events a moment apart far more often than two at once."""
    events.sort()
    steps = events[1:] - events[:-1]
    at_once = int(np.count_nonzero(steps < _AT_ONCE_MS))
    soon = int(np.count_nonzero(steps < _SOON_MS)) - at_once
    return at_once > max(0.1 * len(steps), soon, 3)
