"""Find the keystrokes of a document that repeat known typing."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from keygait.keystrokes.sample import Sample
from keygait.review.detect.writing import Mask
from keygait.scoring.scorer import Floats

# No hand repeats this many gaps to within the tolerance, and a replay's timer does.
_RUN = 20
_TOLERANCE_MS = 12
_FASTEST_GAP_MS = 55


def copied_from(document: Sample, known: Sequence[Sample]) -> Mask:
    """Marks copies that were cut, joined, shifted in time, stripped of keys or lightly blurred.

    Runs are looked up by which of their gaps rise and fall, and then compared in full.
    """
    copied = np.zeros(len(document), bool)
    # The NaN after each sample keeps a run from spanning two.
    earlier = np.concatenate([np.diff(sample.press, append=np.nan) for sample in known])
    gaps = np.diff(document.press)
    if min(len(gaps), len(earlier)) < _RUN:
        return copied
    shapes, firsts = np.unique(_shapes(earlier), return_index=True)
    own = _shapes(gaps)
    places = np.searchsorted(shapes, own).clip(0, len(shapes) - 1)
    # A few dozen runs are found even in a blurred copy. Each gives an offset to try all along.
    starts = np.flatnonzero(shapes[places] == own)
    offsets = firsts[places[starts]] - starts
    alike = _alike(
        sliding_window_view(gaps, _RUN)[starts],
        sliding_window_view(earlier, _RUN)[starts + offsets],
    )
    for start, offset in zip(starts[alike].tolist(), offsets[alike].tolist(), strict=True):
        if not copied[start + _RUN]:
            first, last = start, start + _RUN
            while min(first, first + offset) > 0 and _close(
                gaps[first - 1], earlier[first - 1 + offset]
            ):
                first -= 1
            while last < len(gaps) and _close(gaps[last], earlier[last + offset]):
                last += 1
            copied[first : last + 1] = True
    return copied


def _shapes(gaps: Floats) -> NDArray[np.int64]:
    """One number for each run, with a bit for each gap that exceeds the one or two before it."""
    rises = sliding_window_view(gaps[1:] > gaps[:-1], _RUN - 1)
    climbs = sliding_window_view(gaps[2:] > gaps[:-2], _RUN - 2)
    packed = np.zeros((len(rises), 8), np.uint8)
    packed[:, :5] = np.packbits(np.concatenate([rises, climbs], 1), axis=1)
    return packed.view(np.int64)[:, 0]


def _alike(runs: Floats, earlier: Floats) -> Mask:
    """A key that is held down repeats alike every time, so such runs are no copies."""
    close = (np.abs(runs - earlier) <= _TOLERANCE_MS).all(1)
    alike: Mask = (
        close
        & ((runs < _FASTEST_GAP_MS).mean(1) < 0.5)
        & (np.ptp(runs, axis=1) > 4 * _TOLERANCE_MS)
    )
    return alike


def _close(gap: float, earlier: float) -> bool:
    return abs(gap - earlier) <= _TOLERANCE_MS
