"""Where charts put their bars and labels, in percent of the plot from its top left."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from keygait.verifier import PastDecision, Period

DECISIONS = {"match": "Match", "no_match": "No match", "inconclusive": "Inconclusive"}
_WIDEST_MARGIN = 15


class Bar(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    decision: str
    title: str


@dataclass
class Chart:
    """Columns of equal width between the values `low` and `high`."""

    columns: int
    low: float
    high: float
    bars: list[Bar] = field(default_factory=list)
    x_labels: list[tuple[float, str]] = field(default_factory=list)
    threshold_x: float | None = None
    threshold_y: float | None = None

    def __post_init__(self) -> None:
        step = _round_step((self.high - self.low) / 4)
        first, last = math.floor(self.low / step), math.ceil(max(self.high, 1) / step)
        self.low, self.high = first * step, last * step
        self.y_labels = [(self.y(n * step), n * step) for n in range(first, last + 1)]

    def x(self, column: float) -> float:
        return round(100 * column / self.columns, 2)

    def y(self, value: float) -> float:
        return round(100 * (self.high - value) / (self.high - self.low), 2)

    def add(self, column: int, ends: Iterable[float], decision: str, title: str) -> None:
        top, bottom = sorted(map(self.y, ends))
        bar = Bar(self.x(column + 0.12), top, self.x(0.76), round(bottom - top, 2), decision, title)
        self.bars.append(bar)


def over_time(periods: Sequence[Period], *, hourly: bool) -> Chart:
    """A stack of decisions for each period."""
    totals = (sum(getattr(period, decision) for decision in DECISIONS) for period in periods)
    chart = Chart(len(periods), 0, max(totals, default=0))
    for column, period in enumerate(periods):
        start, below = datetime.fromisoformat(period.start), 0
        label = f"{start:%H:%M}" if hourly else _day(start)
        for decision, wording in DECISIONS.items():
            if count := getattr(period, decision):
                title = f"{label}: {count:,} {wording.lower()}"
                chart.add(column, (below, below + count), decision, title)
                below += count
        if _is_labelled(column, len(periods)):
            chart.x_labels.append((chart.x(column + 0.5), label))
    return chart


def margins(counts: Mapping[int, int]) -> Chart:
    """How many scores fell each whole number above or below their threshold."""
    chart = Chart(2 * _WIDEST_MARGIN + 1, 0, max(counts.values(), default=0))
    for margin, count in sorted(counts.items()):
        span = {-_WIDEST_MARGIN: f"below {margin + 1}", _WIDEST_MARGIN: f"{margin} or more"}
        title = f"{span.get(margin, f'{margin} to {margin + 1}')}: {count:,}"
        chart.add(margin + _WIDEST_MARGIN, (0, count), "no_match" if margin < 0 else "match", title)
    for margin in range(-_WIDEST_MARGIN, _WIDEST_MARGIN + 1, 5):
        label = f"{margin:+}".replace("-", "\N{MINUS SIGN}") if margin else "0"
        chart.x_labels.append((chart.x(margin + _WIDEST_MARGIN), label))
    chart.threshold_x = chart.x(_WIDEST_MARGIN)
    return chart


def one_person(history: Sequence[PastDecision]) -> Chart | None:
    """Each score's distance from its threshold, oldest first."""
    scored = [
        (each, each.score - each.threshold)
        for each in reversed(history)
        if each.score is not None and each.threshold is not None and each.call != "watch"
    ]
    if not scored:
        return None
    distances = [distance for _, distance in scored]
    chart = Chart(max(len(scored), 30), min(*distances, -1), max(*distances, 1))
    for column, (each, distance) in enumerate(scored):
        time = datetime.fromisoformat(each.time)
        title = f"{_day(time)} {time:%H:%M}: {distance:+.1f}"
        chart.add(column, (0, distance), each.decision, title)
        if _is_labelled(column, chart.columns):
            chart.x_labels.append((chart.x(column + 0.5), _day(time)))
    chart.threshold_y = chart.y(0)
    return chart


def _round_step(rough: float) -> int:
    power = 10 ** math.floor(math.log10(max(rough, 1)))
    return int(next(each * power for each in (1, 2, 5, 10) if each * power >= rough))


def _is_labelled(column: int, columns: int) -> bool:
    return column % math.ceil(columns / 5) == 0


def _day(time: datetime) -> str:
    return f"{time.day} {time:%b}"
