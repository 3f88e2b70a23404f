"""Lay a report out along the clock, in percent of the page's width, so that it fits any screen."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from keygait.review.detect.attribution import Span
from keygait.review.report.findings import Findings

# A night's break would otherwise squeeze all the typing into a sliver.
_LONG_SILENCE_MS = 600_000
_MOST_BREAKS = 6
_BREAK_SHARE = 0.05
_TICKS = 5
# Labels this far apart do not touch on a phone.
_LABELS_APART = 17
_STEPS_MS = 1000 * np.array([1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600])


class Clock:
    """Places times from 0 to 100, with the longest silences shortened."""

    def __init__(self, report: Findings) -> None:
        self._report = report
        times = [0.0, report.duration_ms, *(paste.at_ms for paste in report.pastes)]
        first, last = min(times), max(*times, 1000.0)
        self._silences = [(each.at_ms, each.at_ms + each.duration_ms) for each in report.pauses]
        quiet = [*self._silences, (first, 0.0), (report.duration_ms, last)]
        longest = sorted(quiet, key=lambda silence: silence[0] - silence[1])[:_MOST_BREAKS]
        self.breaks = sorted((a, b) for a, b in longest if b - a > _LONG_SILENCE_MS)
        self._times = [first, *(edge for silence in self.breaks for edge in silence), last]
        widths = np.diff(self._times)
        self._shown_ms = max(widths[::2].sum(), 1000)
        widths[1::2] = _BREAK_SHARE * self._shown_ms
        self._places = 100 * np.r_[0, widths.cumsum()] / widths.sum()

    def __call__(self, time: float) -> float:
        return round(float(np.interp(time, self._times, self._places)), 2)

    def ticks(self) -> list[float]:
        """The round times whose labels have room."""
        least = self._shown_ms / _TICKS
        step = next((step for step in _STEPS_MS.tolist() if step >= least), least)
        kept: list[float] = []
        for start, end in list(pairwise(self._times))[::2]:
            for time in (np.arange(np.ceil(start / step), end // step + 1) * step).tolist():
                if not kept or self(time) - self(kept[-1]) >= _LABELS_APART:
                    kept.append(time)
        return kept

    def pastes(self) -> list[tuple[float, int]]:
        """Each marker's place and characters. Pastes too close to label apart share one."""
        markers: Counter[float] = Counter()
        latest = -np.inf
        for paste in sorted(self._report.pastes, key=lambda paste: paste.at_ms):
            if (place := self(paste.at_ms)) - latest >= _LABELS_APART:
                latest = place
            markers[latest] += paste.characters
        return list(markers.items())

    def pauses(self) -> list[tuple[float, float]]:
        return self._bars(self._silences)

    def spans(self, spans: Iterable[Span]) -> list[tuple[float, float]]:
        return self._bars((span.start_ms, span.end_ms) for span in spans)

    def curve(self) -> str:
        """The keystrokes so far, flat through each pause, as SVG points in a box of 100 by 100."""
        report, points = self._report, list(self._report.progress)
        for pause in report.pauses:
            points += [(pause.at_ms + later, pause.keystroke) for later in (0, pause.duration_ms)]
        placed = (
            f"{self(time):.1f},{100 - 100 * count / report.keystrokes:.0f}"
            for time, count in sorted(points)
        )
        return " ".join(dict.fromkeys(placed))

    def _bars(self, spans: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
        """Each span's place and width, joined where they touch on the page."""
        joined: list[list[float]] = []
        for start, end in spans:
            left, right = self(start), max(self(end), self(start) + 0.25)
            if joined and left <= joined[-1][1]:
                joined[-1][1] = right
            else:
                joined.append([left, right])
        return [(left, round(right - left, 2)) for left, right in joined]
