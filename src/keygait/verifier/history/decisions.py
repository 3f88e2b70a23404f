"""The decisions made about each person, kept encrypted until they expire."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.model.decision import Decision
from keygait.storage.database import run
from keygait.storage.errors import DamagedStoreError
from keygait.verifier.errors import UnknownDecisionError
from keygait.verifier.results import PastDecision, Result, iso_time
from keygait.verifier.store.record import Record, name_of
from keygait.verifier.store.schema import decisions
from keygait.verifier.store.sealed import Store

OUTCOMES = ("passed", "failed", "abandoned", "fraud")
DAY_SECONDS = 86_400
_ID = re.compile("[0-7][0-9a-f]{13}[0-9a-f]{8}")
_TIME_DIGITS = 14
_INSERT = (
    "INSERT INTO keygait_decisions (person, at_us, expires_at, sealed) VALUES (?, ?, ?, ?) "
    "ON CONFLICT DO NOTHING"
)
_COUNT_UNKNOWN = (
    "INSERT INTO keygait_unknown (hour, answers, expires_at) VALUES (?, 1, ?) "
    "ON CONFLICT (hour) DO UPDATE SET answers = keygait_unknown.answers + 1"
)
# The sum keeps the database from choosing the index of expiry times, which nearly all rows pass.
_ROWS = (
    "SELECT person, at_us, sealed FROM keygait_decisions WHERE expires_at + 0 >= ? AND at_us >= ?"
)


@dataclass(frozen=True)
class History:
    """New decisions are kept for `days`. A later setting may shorten that, but not lengthen it."""

    store: Store
    days: float | None

    def add(
        self, record: Record, call: str, sample: Sample, result: Result, model_id: str
    ) -> str | None:
        """Keep a decision, if history is on, and return its id."""
        if not self.days:
            return None
        labels = sample.fixed_text if isinstance(sample.fixed_text, tuple) else [sample.fixed_text]
        # A row is a JSON list in this order. Later releases may only add to its end.
        fields = (
            *(call, result.decision, result.score, result.threshold, result.fmr, model_id),
            *(result.code, result.reason, result.hints, sample.device),
            *([label for label in dict.fromkeys(labels) if label], len(sample)),
            *(result.scripted, result.shadow, None, None, result.fit),
        )
        content, expires_at = json.dumps(fields).encode(), record.now + self.days * DAY_SECONDS
        at_us = int(record.now * 1e6)
        while True:
            sealed = record.seal(decisions, {"at_us": at_us}, content)["sealed"]
            if run(record.connection, _INSERT, record.person, at_us, expires_at, sealed).rowcount:
                return self._id(record.person, at_us)
            at_us += 1

    def count_unknown(self) -> None:
        """Count an answer for a name that nobody has. The name itself is not kept."""
        if self.days:
            now = self.store.now()
            with self.store.transaction(write=True, flush=False) as connection:
                run(connection, _COUNT_UNKNOWN, int(now // 3600), now + self.days * DAY_SECONDS)

    def shorten(self, days: float) -> None:
        """Make every decision expire within `days`, and delete those for which that has passed."""
        # The margin is for rounding. Rows of a longer setting are the oldest or the last to
        # expire, so two look-ups spare each opening of the store a scan.
        span = days * DAY_SECONDS
        end = sa.cast(decisions.c.at_us, sa.Double) / 1e6 + span
        late = decisions.c.expires_at > end + 1
        with self.store.transaction(write=False) as connection:
            ends = (decisions.c.at_us, decisions.c.expires_at.desc())
            if not any(connection.scalar(sa.select(late).order_by(by).limit(1)) for by in ends):
                return
        with self.store.transaction(write=True) as connection:
            connection.execute(decisions.delete().where(end < self.store.now()))
            connection.execute(decisions.update().where(late).values(expires_at=end))
        self.store.database.checkpoint(empty=True)

    def of(self, record: Record, limit: int | None, before: str | None) -> list[PastDecision]:
        """Newest first."""
        end = 2**62 if before is None else self._time_of(record, before)
        select = f"{_ROWS} AND person = ? AND at_us < ? ORDER BY at_us DESC LIMIT ?"
        most = min(limit or 2**62, 2**62)
        rows = run(record.connection, select, *self.live(), record.person, end, most).fetchall()
        return [self._decision(*row) for row in rows]

    def report(self, record: Record, decision_id: str, outcome: str) -> PastDecision:
        if not isinstance(outcome, str) or outcome not in OUTCOMES:
            raise KeygaitError(f"the outcome must be one of {', '.join(OUTCOMES)}")
        place = record.person, self._time_of(record, decision_id)
        where = "person = ? AND at_us = ?"
        if not (
            rows := run(record.connection, f"{_ROWS} AND {where}", *self.live(), *place).fetchall()
        ):
            raise UnknownDecisionError
        fields = self.fields(*rows[0])
        if fields[14] == outcome:
            return self._decision(*rows[0])
        fields[14:16] = outcome, iso_time(record.now)
        sealed = record.seal(decisions, {"at_us": place[1]}, json.dumps(fields).encode())["sealed"]
        update = f"UPDATE keygait_decisions SET sealed = ? WHERE {where}"
        run(record.connection, update, sealed, *place)
        return self._decision(*place, sealed)

    def latest(self, connection: sa.Connection, limit: int) -> list[tuple[str, PastDecision]]:
        rows = run(
            connection, f"{_ROWS} ORDER BY at_us DESC LIMIT ?", *self.live(), limit
        ).fetchall()
        found = []
        for row in rows:
            # The overview counts damaged decisions, and the list of people shows damaged names.
            with suppress(DamagedStoreError):
                found.append((name_of(self.store, connection, row[0]), self._decision(*row)))
        return found

    def everyones(self, people: int | None) -> Iterator[list[PastDecision]]:
        """A few people at a time, so that no transaction stays open while the caller works."""
        last, left = b"", people or 2**62
        while left > 0:
            with self.store.transaction(write=False) as connection:
                select = "SELECT person FROM keygait_people WHERE person > ? ORDER BY 1 LIMIT 200"
                if not (page := run(connection, select, last).fetchall()):
                    return
                select = f"{_ROWS} AND person > ? AND person <= ? ORDER BY person, at_us"
                rows = run(connection, select, *self.live(), last, page[-1][0]).fetchall()
            (last,) = page[-1]
            for _, own in groupby(rows, key=lambda row: row[0]):
                if (left := left - 1) >= 0:
                    yield [self._decision(*row) for row in own][::-1]

    def live(self, days: float | None = None) -> tuple[float, int]:
        """The time now, and that of the oldest decision to show under today's setting."""
        now, spans = self.store.now(), [span for span in (days, self.days) if span]
        return now, int(max(0, now - min(spans) * DAY_SECONDS) * 1e6) if spans else 0

    def fields(self, person: bytes, at_us: int, sealed: bytes) -> list[Any]:
        row = {"person": person, "at_us": at_us, "sealed": sealed}
        fields: list[Any] = json.loads(self.store.open(decisions, row).decode())
        return fields

    def _decision(self, person: bytes, at_us: int, sealed: bytes) -> PastDecision:
        fields = self.fields(person, at_us, sealed)
        fields[1], fields[8], fields[10] = Decision(fields[1]), tuple(fields[8]), tuple(fields[10])
        return PastDecision(self._id(person, at_us), iso_time(at_us / 1e6), *fields[:17])

    def _id(self, person: bytes, at_us: int) -> str:
        moment = f"{at_us:0{_TIME_DIGITS}x}"
        return moment + self.store.digest(b"decision", person, moment.encode())[:4].hex()

    def _time_of(self, record: Record, decision_id: object) -> int:
        if isinstance(decision_id, str) and _ID.fullmatch(decision_id):
            at_us = int(decision_id[:_TIME_DIGITS], 16)
            if self._id(record.person, at_us) == decision_id:
                return at_us
        raise UnknownDecisionError
