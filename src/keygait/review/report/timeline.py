"""Lay a report out along two axes, the clock and the keystrokes, for the page to draw."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from keygait.review.report.findings import Findings, Pasted

LEFT, RIGHT = 52.0, 688.0
# A night's break would otherwise squeeze all the typing into a sliver.
_LONG_SILENCE_MS = 600_000
_MOST_BREAKS = 6
_BREAK_SHARE = 0.05
_TICKS = 7
_TICKS_APART = 52
_PASTES_APART = 44
_CLOCK_STEPS_MS = 1000 * np.array([1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600])


@dataclass(frozen=True)
class Axis:
    """Places `values` at `positions`, and everything else in proportion between them."""

    values: Sequence[float]
    positions: Sequence[float]
    steps: Sequence[float]
    breaks: Sequence[tuple[float, float]] = ()

    @classmethod
    def of_keystrokes(
        cls, report: Findings, start: float = LEFT, end: float = RIGHT, ticks: int = _TICKS
    ) -> Self:
        step = _round_step(report.keystrokes / ticks)
        return cls(
            [0, report.keystrokes], [start, end], np.arange(0, report.keystrokes + 1, step).tolist()
        )

    @classmethod
    def of_clock(cls, report: Findings) -> Self:
        times = [0.0, report.duration_ms, *(paste.at_ms for paste in report.pastes)]
        first, last = min(times), max(*times, 1000.0)
        quiet = [*silences(report), (first, 0.0), (report.duration_ms, last)]
        longest = sorted(quiet, key=lambda silence: silence[0] - silence[1])[:_MOST_BREAKS]
        breaks = sorted(
            (a, b) for a, b in longest if b - a > max(_LONG_SILENCE_MS, 0.1 * (last - first))
        )
        values = [first, *(edge for silence in breaks for edge in silence), last]
        widths = np.diff(values)
        typing = max(widths[::2].sum(), 1000)
        widths[1::2] = _BREAK_SHARE * typing
        positions = LEFT + (RIGHT - LEFT) * np.r_[0, widths.cumsum()] / widths.sum()
        fitting = _CLOCK_STEPS_MS[typing / _TICKS <= _CLOCK_STEPS_MS]
        step = fitting[0] if len(fitting) else 3.6e6 * _round_step(typing / _TICKS / 3.6e6)
        shown = list(pairwise(values))[::2]
        steps = [t for a, b in shown for t in np.arange(np.ceil(a / step), b // step + 1) * step]
        return cls(values, positions.tolist(), steps, breaks)

    def __call__(self, value: float) -> float:
        return round(float(np.interp(value, self.values, self.positions)), 1)

    def ticks(self) -> list[float]:
        """The round values whose labels have room."""
        kept: list[float] = []
        for value in self.steps:
            if not kept or self(value) - self(kept[-1]) >= _TICKS_APART:
                kept.append(value)
        return kept

    def pastes(self, pastes: Iterable[Pasted], field: str) -> list[tuple[float, int]]:
        """Each marker's position and characters. Pastes too close to label apart share one."""
        markers: Counter[float] = Counter()
        latest = -np.inf
        for paste in pastes:
            if (position := self(getattr(paste, field))) - latest >= _PASTES_APART:
                latest = position
            markers[latest] += paste.characters
        return list(markers.items())

    def spans(self, spans: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
        """Each span's position and width, joined where they touch on the page."""
        joined: list[list[float]] = []
        for start, end in spans:
            left, right = self(start), max(self(end), self(start) + 1.5)
            if joined and left <= joined[-1][1]:
                joined[-1][1] = right
            else:
                joined.append([left, right])
        return [(left, round(right - left, 1)) for left, right in joined]


def silences(report: Findings) -> list[tuple[float, float]]:
    return [(pause.at_ms, pause.at_ms + pause.duration_ms) for pause in report.pauses]


def curve(report: Findings, across: Axis, up: Axis) -> str:
    """The keystrokes so far against the clock, flat through each pause, as SVG points."""
    points = list(report.progress)
    for pause in report.pauses:
        points += [(pause.at_ms + later, pause.keystroke) for later in (0, pause.duration_ms)]
    placed = (f"{across(time):.0f},{up(count):.0f}" for time, count in sorted(points))
    return " ".join(dict.fromkeys(placed))


def _round_step(least: float) -> float:
    """The smallest whole step of 1, 2 or 5 times a power of ten that is at least this."""
    power = 10 ** np.floor(np.log10(max(least, 1)))
    return float(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least))
