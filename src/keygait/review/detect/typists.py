"""Find who typed which pieces of one sitting, knowing nobody.

The run that stands out most from the rest is taken out, if it stands out further than the runs of
honest work do. That is repeated on both parts. Parts that are alike are then joined again,
neighbours or not, so any number of typists can remain.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keygait.model.model import Model
from keygait.review.detect.evidence import Gauge, Runs, Sums, directions

Labels = NDArray[np.intp]

SHORTEST_PIECES = 3
_LENGTHS = np.unique((SHORTEST_PIECES * 1.32 ** np.arange(32)).round().astype(int))
# A run moves along by this share of its length, which keeps the search linear in time.
_STRIDE = 1 / 8
_MOST_PARTS = 200


class Suspects(NamedTuple):
    """For each of some lengths, the run that is least like the rest of its sitting."""

    starts: NDArray[np.intp]
    lengths: NDArray[np.intp]
    runs: Sums
    whole: Sums
    pieces: int

    def sides(self, gauge: Gauge) -> tuple[Runs, Runs]:
        rests = gauge.runs(self.whole - self.runs, self.pieces - self.lengths)
        return gauge.runs(self.runs, self.lengths), rests

    def evidence(self, gauge: Gauge) -> NDArray[np.float64]:
        return gauge.within(*self.sides(gauge))

    def strongest(self, gauge: Gauge) -> float:
        return float(self.evidence(gauge).max(initial=-np.inf))


def suspects(model: Model, sums: Sums) -> Suspects:
    totals = np.concatenate([np.zeros_like(sums[:1]), sums.cumsum(0)])
    lengths = _LENGTHS[len(sums) / 2 >= _LENGTHS]
    chosen = np.zeros_like(lengths)
    for place, length in enumerate(lengths):
        last = len(sums) - length
        starts = np.r_[0 : last : max(1, int(length * _STRIDE)), last]
        runs = totals[starts + length] - totals[starts]
        alike = (directions(model, runs) * directions(model, totals[-1] - runs)).sum(1)
        chosen[place] = starts[alike.argmin()]
    runs = totals[chosen + lengths] - totals[chosen]
    return Suspects(chosen, lengths, runs, totals[-1].copy(), len(sums))


def typists(gauge: Gauge, sums: Sums, level: float) -> Labels:
    """A label for each piece, where typists differ by more evidence than `level`."""
    parts: list[NDArray[np.intp]] = []
    waiting = [np.arange(len(sums))]
    while waiting and len(parts) + len(waiting) < _MOST_PARTS:
        found = suspects(gauge.model, sums[part := waiting.pop(0)])
        if (evidence := found.evidence(gauge)).max(initial=-np.inf) > level:
            start, length = found.starts[evidence.argmax()], found.lengths[evidence.argmax()]
            waiting += [part[start : start + length], np.r_[part[:start], part[start + length :]]]
        else:
            parts.append(part)
    return _placed(gauge, sums, _joined(gauge, sums, parts + waiting, level))


def _joined(
    gauge: Gauge, sums: Sums, parts: list[NDArray[np.intp]], level: float
) -> list[NDArray[np.intp]]:
    while len(parts) > 1:
        runs = gauge.runs(np.array([sums[part].sum(0) for part in parts]), list(map(len, parts)))
        apart = gauge.within(runs, runs, every_pair=True)
        np.fill_diagonal(apart, np.inf)
        if apart.min() > level:
            break
        kept, joined = sorted(divmod(int(apart.argmin()), len(parts)))
        parts[kept] = np.r_[parts[kept], parts.pop(joined)]
    return parts


def _placed(gauge: Gauge, sums: Sums, parts: list[NDArray[np.intp]]) -> Labels:
    """Only some lengths were tried, so move each change to where it fits both typists best."""
    labels = np.empty(len(sums), np.intp)
    for label, part in enumerate(parts):
        labels[part] = label
    fits = gauge.points(sums) @ gauge.points(np.array([sums[part].sum(0) for part in parts])).T
    # Crumbs that the cuts have left go to the run before them.
    runs = pairwise([0, *np.flatnonzero(np.diff(labels)) + 1, len(labels)])
    starts = [start for start, end in runs if end - start >= SHORTEST_PIECES] or [0]
    labels = np.repeat(labels[starts], np.diff([0, *starts[1:], len(labels)]))
    edges = [0, *np.flatnonzero(np.diff(labels)) + 1, len(labels)]
    for place in range(1, len(edges) - 1):
        start, end = edges[place - 1], edges[place + 1]
        before, after = labels[start], labels[end - 1]
        gains = (fits[start:end, before] - fits[start:end, after]).cumsum()
        allowed = gains[SHORTEST_PIECES - 1 : -SHORTEST_PIECES]
        edges[place] = start + SHORTEST_PIECES + allowed.argmax()
        labels[start : edges[place]], labels[edges[place] : end] = before, after
    return labels


def connected(count: int, pairs: Iterable[Iterable[int]]) -> Labels:
    """A label for each of `count` things, which is shared by those that some `pairs` connect."""
    labels = np.arange(count)
    for first, second in pairs:
        if labels[first] != labels[second]:
            labels[labels == labels[second]] = labels[first]
    return labels
