"""Recognise keystrokes that a program sent with fixed or simply random delays.

People hesitate now and then, take longer over some pairs of keys than others, and roll one key
into the next. A script that draws its delays from a uniform or Gaussian distribution does none of
that. A careful forger who imitates those habits, or replays a recording, is not caught here.
"""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from keygait.keystrokes.keycodes import BACKSPACE, SHIFT, UNKNOWN
from keygait.keystrokes.sample import Sample
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import Document

WINDOW_KEYSTROKES = 50
# With fewer, a practised password looks as even as a script with random delays.
FEWEST_KEYSTROKES = 25
FEATURES = 46
_MOST_WINDOWS = 8

# Letters, the space, Backspace and Shift each have a slot. Slot 0 is for unknown keys.
SLOTS = np.ones(256, np.intp)
SLOTS[[UNKNOWN, 229]] = 0
SLOTS[[32, BACKSPACE, SHIFT, *range(65, 91)]] = np.arange(2, 31)
SLOT_COUNT = 31

_GAP_RANKS = np.array([0, 0.05, 0.1, 0.25, 0.5, 0.75, 0.85, 0.9, 0.95, 1])
_HOLD_RANKS = np.array([0, 0.1, 0.25, 0.5, 0.75, 0.9, 1])
_CORRELATED = np.array([0, 0, 0, 3, 3]), np.array([1, 2, 3, 4, 5])

# These say what "fixed" means, for every bundle: a timer wavers by a few milliseconds.
_FEWEST_FIXED = 6
_TIMER_JITTER_MS = 3.0
_TIMER_JITTER_SHARE = 0.03
_FASTEST_HUMAN_MS = 20.0
_SLOWEST_HUMAN_MS = 10_000.0
_SLOWEST_REPEAT_MS = 100.0
_COARSE_STEP_MS = 45.0


def has_fixed_delays(sample: Sample) -> bool:
    """Whether the keys come like the ticks of a metronome, however fast or slow.

    >>> has_fixed_delays(Sample(press_ms=range(0, 2000, 100)))
    True
    """
    if len(sample) < _FEWEST_FIXED:
        return False
    gaps = sample.press[1:] - sample.press[:-1]
    usual = np.sort(gaps)[len(gaps) // 2]
    if usual >= _FASTEST_HUMAN_MS:
        jitter = max(_TIMER_JITTER_MS, _TIMER_JITTER_SHARE * usual)
    else:
        # People's typing that was recorded in seconds is this fast too, but it is uneven.
        jitter = _TIMER_JITTER_MS if usual >= 1 else _TIMER_JITTER_SHARE * usual
    steady = np.abs(gaps - usual) <= jitter
    # On a coarse clock, a short run of a person's gaps can be nearly all alike.
    share = 1.0 if len(gaps) < 14 else 0.9 if len(gaps) < 30 else 0.8
    if np.count_nonzero(steady) < share * len(gaps):
        return False
    if 1 <= usual < _FASTEST_HUMAN_MS / 4 and np.count_nonzero(gaps < 0.6 * usual) > len(gaps) / 4:
        return False
    return not (_is_auto_repeat(sample, usual) or _is_coarse_clock(sample, gaps, steady, usual))


def _is_auto_repeat(sample: Sample, usual: float) -> bool:
    """A key that is held down repeats without ever coming up."""
    if not _FASTEST_HUMAN_MS <= usual < _SLOWEST_REPEAT_MS:
        return False
    same = (sample.codes[1:] == sample.codes[:-1]) & (SLOTS[sample.codes[1:]] > 0)
    came_up = sample.release[:-1] < sample.press[1:] - 1
    return bool(np.count_nonzero(same & ~came_up) > len(same) / 2)


def _is_coarse_clock(sample: Sample, gaps: Floats, steady: NDArray[np.bool_], usual: float) -> bool:
    """A slow clock makes a person's gaps alike, but some are then a whole tick out."""
    if usual == 0:
        return not steady.all()
    holds = sample.holds[sample.holds >= 0]
    uneven_holds = len(gaps) < 14 and len(holds) and np.ptp(holds) > usual / 3 + _TIMER_JITTER_MS
    return bool(uneven_holds or (gaps == 0).any() & (usual >= _FASTEST_HUMAN_MS))


def habits(sample: Sample, window: slice, usual_gaps: Floats, usual_holds: Floats) -> Floats:
    """The shape of a window's gaps and holds, and how closely they follow people's usual ones.

    The last two values say whether it has key codes and whether it has holds.
    """
    press, slots = sample.press[window], SLOTS[sample.codes[window]]
    gaps = press[1:] - press[:-1]
    holds = (sample.release[window] - press)[:-1]
    held = holds >= 0
    count, known = len(gaps), np.count_nonzero(held)
    has_holds = known > count / 2

    values = np.zeros(FEATURES)
    levels = np.sort(gaps)[(_GAP_RANKS * (count - 0.5)).astype(np.intp)]
    values[:10] = np.log(levels + 20) - 5
    values[10:20] = np.arcsinh((levels - levels[4]) / (levels[7] - levels[2] + 5) * 2)
    # Rows: log gaps, their usual values, their predecessors; the same for holds; plain gaps.
    rows = np.zeros((7, count))
    rows[0] = np.log(np.minimum(gaps, 3 * levels[4]) + 20)
    rows[1] = usual_gaps[slots[:-1], slots[1:]]
    rows[2, 1:], rows[2, 0] = rows[0, :-1], rows[0, -1]
    rows[6] = np.minimum(gaps, 5 * levels[4])
    if has_holds:
        levels = np.sort(holds)[(_HOLD_RANKS * (known - 0.5)).astype(np.intp)]
        values[20:27] = np.log(levels + 20) - 4.5
        values[27:34] = np.arcsinh((levels - levels[3]) / (levels[5] - levels[1] + 5) * 2)
        # The median's own place would always hold zero.
        values[30] = np.count_nonzero(holds > gaps) / count
        rows[3] = np.where(held, np.minimum(holds, 2 * levels[3]), levels[3])
        rows[4] = usual_holds[slots[:-1]]
        rows[5, 1:], rows[5, 0] = rows[3, :-1], rows[3, -1]
    rows -= rows.sum(1, keepdims=True) / count
    rows /= np.sqrt((rows * rows).sum(1, keepdims=True)) + 1e-6
    values[34:39] = (rows @ rows.T)[_CORRELATED]
    skewed = rows[::3]
    values[39:42] = (skewed * skewed * skewed).sum(1) * count**0.5
    # People hold each key for a time of its own.
    by_key = np.bincount(slots[:-1], rows[3])[2:]
    values[42] = by_key @ by_key
    values[43:] = count / WINDOW_KEYSTROKES, np.count_nonzero(slots) > count / 2, has_holds
    return values


class ScriptDetector(Document):
    """A bundle's `scripted` document: a network with one hidden layer over `habits`.

    `thresholds[has key codes][has holds]` is the output above which typing counts as scripted.
    It is higher by `caution` for half a window, and by three times that on a touch screen or for
    a fixed text, where people are more even.
    """

    usual_gaps: list[list[float]]
    usual_holds: list[float]
    hidden: list[list[float]]
    bias: list[float]
    output: Annotated[list[float], Field(min_length=1)]
    thresholds: tuple[tuple[float, float], tuple[float, float]]
    caution: float

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        units = len(self.output)
        expected = [(SLOT_COUNT, SLOT_COUNT), (SLOT_COUNT,), (FEATURES, units), (units,), (units,)]
        if [array.shape for array in self._arrays] != expected:
            raise ValueError("its tables have the wrong sizes")
        return self

    @classmethod
    def default(cls) -> Self:
        """The detector for bundles that have none. It depends on no network."""
        return cls.model_validate_json(Path(__file__).with_suffix(".json").read_bytes())

    @cached_property
    def _arrays(self) -> list[Floats]:
        tables = (self.usual_gaps, self.usual_holds, self.hidden, self.bias, self.output)
        return [np.array(table) for table in tables]

    def margin(self, sample: Sample, window: slice) -> float:
        """Above zero where a window looks like a script with random delays."""
        usual_gaps, usual_holds, hidden, bias, output = self._arrays
        values = habits(sample, window, usual_gaps, usual_holds)
        threshold = self.thresholds[int(values[-2])][int(values[-1])]
        threshold += self.caution * max(0, 1 - values[-3]) * 2
        if sample.device == "touch" or isinstance(sample.fixed_text, str):
            threshold += 3 * self.caution
        return float(np.maximum(values @ hidden + bias, 0) @ output) - threshold

    def scripted(self, sample: Sample) -> bool:
        """Whether the sample has fixed delays, or most of it looks like a script's."""
        if has_fixed_delays(sample):
            return True
        if len(sample) < FEWEST_KEYSTROKES or not _shows_habits(sample):
            return False
        count = min(max(1, len(sample) // WINDOW_KEYSTROKES), _MOST_WINDOWS)
        step = len(sample) // count
        size = min(step, 2 * WINDOW_KEYSTROKES)
        windows = (slice(place * step, place * step + size) for place in range(count))
        return bool(sum(self.margin(sample, window) > 0 for window in windows) > count / 2)


def _shows_habits(sample: Sample) -> bool:
    """Times in the wrong unit, or on a very coarse clock, hide what the detector looks for."""
    # Many more gaps would lie so close together that no step between them showed.
    gaps = np.sort(np.diff(sample.press[:WINDOW_KEYSTROKES]))
    steps = gaps[1:] - gaps[:-1]
    fine = np.count_nonzero((steps > 1.5) & (steps < _COARSE_STEP_MS))
    return bool(fine and _FASTEST_HUMAN_MS / 2 < gaps[len(gaps) // 2] < _SLOWEST_HUMAN_MS)
