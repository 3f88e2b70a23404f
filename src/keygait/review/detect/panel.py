"""Judge together the writers whose typing can be compared: one kind of device and of recording.

A single review is such a panel of one writer. Its rivals and levels are then the bundle's alone.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from keygait.keystrokes.quality import Fault
from keygait.keystrokes.sample import Device
from keygait.review.detect.attribution import Levels, Link
from keygait.review.detect.drafts import Session
from keygait.review.detect.evidence import AMPLE_PIECES, PIECE_KEYSTROKES, Gauge, sums_of
from keygait.review.detect.known import Enrolment
from keygait.review.detect.links import Circle, links
from keygait.review.detect.tails import Tail
from keygait.review.detect.typists import Suspects, suspects, typists
from keygait.review.detect.writers import Hearing, Voice, Work
from keygait.review.detect.writing import RECORDINGS, Recording
from keygait.review.detect.yardsticks import bundled_model, yardstick_of
from keygait.scoring.scorer import Floats

FEWEST_WRITERS, FEWEST_SESSIONS = 10, 20
# More rivals than this cost time and add nothing.
MOST_RIVALS = 500
# The shares of `false_flags` for a change within a sitting, and for a whole sitting.
_PARTS_SHARE, _WHOLES_SHARE = 0.8, 0.2
# Levels that were measured on other people, or on another kind of device, get a share of the rate.
_LEVELS_SHARE: dict[Levels, float] = {"class": 1, "bundle": 0.2, "borrowed": 0.1}


class Rates(NamedTuple):
    fmr: float
    false_flags: float
    false_links: float


class Writer(NamedTuple):
    """Their known typing, and each of their documents' sessions that can be judged."""

    known: Enrolment
    documents: list[list[Session]]


@dataclass(frozen=True)
class Finding:
    """What a panel found in one session. Its voices are unlike the writer above `level`.

    `change` is how far the evidence of two typists in it lies above its own level.
    """

    voices: dict[Voice, Hearing]
    change: float
    level: float
    work: Work
    classmates: int
    levels: Levels


@dataclass
class Panel:
    device: Device
    recording: Recording
    writers: Mapping[str, Writer]
    rates: Rates
    _suspects: dict[Session, Suspects] = field(default_factory=dict)

    def judge(self, tick: Callable[[], None]) -> tuple[dict[Session, Finding | Fault], list[Link]]:
        model = next(iter(self.writers.values())).known.model
        sessions = [s for own in self.writers.values() for each in own.documents for s in each]
        yardstick = yardstick_of(model, self.device, self.recording)
        # The bundled network finds typists for any bundle, and its levels can be moved or borrowed.
        finder = model if yardstick else bundled_model()
        measured = bool(yardstick) or self.device == "physical"
        yardstick = yardstick or yardstick_of(finder, "physical", self.recording)
        assert yardstick
        if not (measured or self._sets_levels(len(sessions)) or self.device in model.devices):
            message = (
                f"too few people have typed on {self.device} devices to review it: a class needs "
                f"{FEWEST_SESSIONS} such documents by {FEWEST_WRITERS} writers"
            )
            return dict.fromkeys(sessions, Fault("uncalibrated", message)), []
        gauge = Gauge.of(finder, self.recording, yardstick)
        for session in sessions:
            self._suspects[session] = suspects(finder, gauge.embed(session.writing))
            tick()
        people = [self._typical(own) for own in self.writers.values()]
        if len(people) > 1:
            gauge = gauge.among(np.array(people[:: -(-len(people) // MOST_RIVALS)]))
        return self._findings(gauge, len(people) - 1, "bundle" if measured else "borrowed")

    def _findings(
        self, gauge: Gauge, classmates: int, levels: Levels
    ) -> tuple[dict[Session, Finding | Fault], list[Link]]:
        strongest = {session: each.strongest(gauge) for session, each in self._suspects.items()}
        # Twice the typing has twice the chances to stray.
        usual = gauge.yardstick.parts
        growth = {s: usual.spread * np.log(_chances(s)) for s in strongest}
        parts = self._tail(usual, [strongest[each] - growth[each] for each in strongest])
        levels = "class" if parts is not usual else levels
        rate = self.rates.false_flags * _LEVELS_SHARE[levels]

        works, changes = {}, {}
        for name, writer in self.writers.items():
            voices = self._supervised(gauge, writer.known, parts, rate, levels)
            for place, sessions in enumerate(writer.documents):
                for session in sessions:
                    level = self._level(parts, rate * _PARTS_SHARE / len(sessions), growth[session])
                    changes[session] = strongest[session] - level
                    voices += self._voices(gauge, place, session, level, changes[session] > 0)
            works[name] = Work.of(gauge, voices)

        heard = {name: work.hearings(gauge) for name, work in works.items()}
        unsplit = (
            hearing.evidence
            for own in heard.values()
            for voice, hearing in own.items()
            if voice.session and changes[voice.session] <= 0 and hearing.evidence is not None
        )
        wholes = self._tail(gauge.yardstick.wholes, list(unsplit))
        findings: dict[Session, Finding | Fault] = {}
        circles = []
        for name, work in works.items():
            for sessions in self.writers[name].documents:
                for session in sessions:
                    level = self._level(wholes, rate * _WHOLES_SHARE / len(sessions))
                    own = {v: each for v, each in heard[name].items() if v.session is session}
                    findings[session] = Finding(
                        own, changes[session], level, work, classmates, levels
                    )
            level = self._level(wholes, rate * _WHOLES_SHARE)
            unlike = {v for v, each in heard[name].items() if (each.evidence or 0) > level}
            members = map(work.members, np.unique(work.circles))
            circles += [Circle(name, each, not unlike.isdisjoint(each)) for each in members]
        return findings, links(gauge, circles, self.rates.false_links)

    def _level(self, tail: Tail, rate: float, growth: float = 0) -> float:
        """However steady the bulk of honest work is, evidence must speak for another typist.

        It must do so more clearly where a few honest cases stray much further than the rest:
        across sittings, and where editing and filler cannot be left out for lack of key codes.
        A likelihood ratio exceeds 1 / rate for at most that share of honest cases.
        """
        has_keys, _ = RECORDINGS[self.recording]
        caution = 0.5 if tail.statistic == "whole" else 0 if has_keys else 1
        return float(max(tail.level(rate) + growth, -caution * np.log(rate)))

    def _sets_levels(self, cases: int) -> bool:
        return len(self.writers) >= FEWEST_WRITERS and cases >= FEWEST_SESSIONS

    def _tail(self, usual: Tail, values: list[float]) -> Tail:
        finite = np.array([each for each in values if np.isfinite(each)])
        enough = self._sets_levels(len(finite))
        return usual.moved_to(finite, len(finite)) if enough else usual

    def _typical(self, writer: Writer) -> Floats:
        """One point for each writer, so that nobody counts for more by writing more."""
        longest = max((s for each in writer.documents for s in each), key=_chances)
        return self._suspects[longest].whole

    def _voices(
        self, gauge: Gauge, document: int, session: Session, level: float, changes: bool
    ) -> list[Voice]:
        count, found = len(session.writing), self._suspects[session]
        if not changes:
            return [Voice(found.whole, found.pieces, document, session, np.ones(count, bool))]
        # Few sessions come here, and keeping every session's pieces would take gigabytes.
        sums = gauge.embed(session.writing)
        labels = typists(gauge, sums, level)
        each = labels[np.minimum(np.arange(count) // PIECE_KEYSTROKES, len(sums) - 1)]
        return [
            Voice(sums[labels == n].sum(0), (labels == n).sum(), document, session, each == n)
            for n in np.unique(labels)
        ]

    def _supervised(
        self, gauge: Gauge, known: Enrolment, parts: Tail, rate: float, levels: Levels
    ) -> list[Voice]:
        """None where this gauge cannot measure it, which leaves it to its own model's score."""
        if levels == "borrowed" or not known.template:
            return []
        if known.writing:
            sums = gauge.embed(known.writing)
            growth = parts.spread * np.log(len(sums) / AMPLE_PIECES)
            labels = typists(gauge, sums, self._level(parts, rate, growth))
            return [Voice(sums[labels == n].sum(0), (labels == n).sum()) for n in np.unique(labels)]
        if known.recording != self.recording or known.model is not gauge.model:
            return []
        pooled = known.keyboards
        sizes = (each.keystrokes / PIECE_KEYSTROKES for each in pooled)
        return [Voice(*each) for each in zip(sums_of(pooled), sizes, strict=True)]


def _chances(session: Session) -> float:
    return len(session.writing) / (AMPLE_PIECES * PIECE_KEYSTROKES)
