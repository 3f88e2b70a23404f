"""Counts of a site's decisions, for the console.

Decisions are encrypted, so the database cannot count them by kind. Where there are too many to
decrypt at once, the counts are scaled up from a fair sample.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from keygait.model.decision import Decision
from keygait.storage.database import run
from keygait.storage.errors import DamagedStoreError
from keygait.verifier.history.decisions import DAY_SECONDS, History
from keygait.verifier.results import iso_time

MOST_DECRYPTED = 10_000
_WIDEST_MARGIN = 15
_HOURLY_DAYS = 2
_MOST_PERIODS = 400
_UNKNOWN = "SELECT sum(answers) FROM keygait_unknown WHERE expires_at >= ? AND hour >= ?"
# The inner query reads only the index. Without it, SQLite would visit every row before it draws.
_DRAW = (
    "SELECT person, at_us, sealed FROM keygait_decisions WHERE expires_at + 0 >= ? "
    "AND (person, at_us) IN "
    "(SELECT person, at_us FROM keygait_decisions WHERE at_us >= ? AND at_us - at_us / ? * ? = 0)"
)


@dataclass(frozen=True)
class Period:
    """The decisions of one hour or one day, in UTC."""

    start: str
    match: int
    no_match: int
    inconclusive: int


@dataclass(frozen=True)
class Overview:
    """`people` and `decisions` are exact. If `estimated`, the rest are scaled from a sample.

    `margins` counts scores by how far above their threshold they are, rounded down. `outcomes`
    counts what was reported after each kind of decision. `codes` are the causes of inconclusive
    decisions. The `alarms` of watches count as no match. `unknown` counts answers for names that
    nobody has, which are not among the decisions. `damaged` decisions could not be read.
    """

    people: int
    decisions: int
    estimated: bool
    periods: list[Period]
    margins: dict[int, int]
    codes: dict[str, int]
    hints: dict[str, int]
    outcomes: dict[str, dict[str, int]]
    alarms: int
    unknown: int
    damaged: int


def overview(history: History, connection: sa.Connection, days: float) -> Overview:
    now, since = history.live(days)
    ((people,),) = run(connection, "SELECT count(*) FROM keygait_people")
    # Counting in one index is far faster than visiting rows, and expired ones are soon swept.
    ((total,),) = run(connection, "SELECT count(*) FROM keygait_decisions WHERE at_us >= ?", since)
    expired = "SELECT count(*) FROM keygait_decisions WHERE expires_at < ? AND at_us + 0 >= ?"
    total -= run(connection, expired, now, since).fetchall()[0][0]
    # A time's last digits are as good as random. A step with no factor of ten is fair even where
    # the clock counts whole seconds.
    step = math.ceil(total / MOST_DECRYPTED) or 1
    while math.gcd(step, 10) > 1:
        step += 1
    rows = run(connection, _DRAW, now, since, step, step).fetchall()

    width = 3600 if days <= _HOURLY_DAYS else DAY_SECONDS
    counts: defaultdict[str, Counter[Any]] = defaultdict(Counter)
    for row in rows:
        try:
            call, decision, score, threshold, _, _, code, _, hints, *rest = history.fields(*row)
        except DamagedStoreError:
            counts["others"]["damaged"] += 1
            continue
        counts["periods"][row[1] // 10**6 // width, decision] += 1
        counts["hints"].update(hints)
        if call == "watch":
            counts["others"]["alarms"] += 1
        elif code:
            counts["codes"][code] += 1
        if threshold is not None and call != "watch":
            margin = max(-_WIDEST_MARGIN, min(math.floor(score - threshold), _WIDEST_MARGIN))
            counts["margins"][margin] += 1
        if outcome := rest[5]:
            counts[decision][outcome] += 1
    weight = total / len(rows) if step > 1 and rows else 1
    scaled: defaultdict[str, dict[Any, int]] = defaultdict(dict)
    for name, counter in counts.items():
        scaled[name] = {key: round(count * weight) for key, count in sorted(counter.items())}

    last = int(now // width)
    first = max(since // 10**6 // width, last - _MOST_PERIODS)
    first = min([first, *(period for period, _ in scaled["periods"])])
    periods = [
        Period(iso_time(period * width), *(scaled["periods"].get((period, d), 0) for d in Decision))
        for period in range(first, last + 1)
    ]
    outcomes = {str(each): scaled[each] for each in Decision if scaled[each]}
    tallies = scaled["margins"], scaled["codes"], scaled["hints"]
    ((unknown,),) = run(connection, _UNKNOWN, now, since // 10**6 // 3600)
    others = (
        scaled["others"].get("alarms", 0),
        int(unknown or 0),
        scaled["others"].get("damaged", 0),
    )
    return Overview(people, total, step > 1, periods, *tallies, outcomes, *others)
