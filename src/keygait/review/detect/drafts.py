"""A document cut into the sittings that are judged apart, since a day or a keyboard may differ."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Self

import numpy as np

from keygait.keystrokes.familiarity import unfamiliar, with_detected_device
from keygait.keystrokes.quality import Fault, fault
from keygait.keystrokes.sample import Device, Sample
from keygait.review.detect.evidence import PIECE_KEYSTROKES
from keygait.review.detect.typists import SHORTEST_PIECES
from keygait.review.detect.writing import Mask, Writing, runs
from keygait.scoring.keys import Alphabet

SHORTEST_PASSAGE = SHORTEST_PIECES * PIECE_KEYSTROKES
_FEWEST_KEYSTROKES = 200
# A shorter sitting shows too little by itself, and goes with the one beside it.
_SHORTEST_SITTING = 2 * SHORTEST_PASSAGE
_SHORTEST_COPY = 20


@dataclass(frozen=True, eq=False)
class Session:
    """One sitting or a few short ones, from keystroke `start` on. A `fault` bars judging it."""

    start: int
    writing: Writing
    fault: Fault | None

    @property
    def end(self) -> int:
        return self.start + len(self.writing.document)

    @property
    def device(self) -> Device:
        return self.writing.document.device


@dataclass(frozen=True, eq=False)
class Draft:
    """`copies` are the runs that repeat known typing. They are no part of any session's writing."""

    document: Sample
    sessions: list[Session]
    copies: list[tuple[int, int]]

    @classmethod
    def of(
        cls, document: Sample, alphabet: Alphabet | None, copied: Callable[[Sample], Mask] | None
    ) -> Self:
        shortest = min(_SHORTEST_COPY, len(document))
        copies = runs(copied(document), shortest) if copied and len(document) else []
        left_out = np.zeros(len(document), bool)
        for start, end in copies:
            left_out[start:end] = True
        sessions = []
        for start, typed in device_runs(document, _SHORTEST_SITTING):
            writing = Writing.of(typed, alphabet, left_out[start : start + len(typed)])
            sessions.append(Session(start, writing, fault(typed, 1)))
        total = sum(len(each.writing) for each in sessions)
        sessions = [replace(each, fault=each.fault or _obstacle(each, total)) for each in sessions]
        return cls(document, sessions, copies)


def device_runs(document: Sample, shortest: float = np.inf) -> Iterator[tuple[int, Sample]]:
    """The start and typing of each run on one kind of device, cut at sittings of `shortest`."""

    def typed(start: int, end: int, device: Device) -> Sample:
        part = document[start:end]
        return Sample.from_arrays(part.press, part.release, part.codes, device, part.fixed_text)

    sittings = (each for each in document.by_sitting() if each.end > each.start)
    for device, group in groupby(
        sittings, lambda each: with_detected_device(typed(each.start, each.end, each.device)).device
    ):
        first, *later = group
        edges, end = [first.start], (later or [first])[-1].end
        for sitting in later:
            if min(sitting.start - edges[-1], end - sitting.start) >= shortest:
                edges.append(sitting.start)
        for start, stop in pairwise([*edges, end]):
            part = typed(start, stop, first.device)
            yield start, with_detected_device(part) if part.device != device else part


def too_short(keystrokes: int, needed: int = _FEWEST_KEYSTROKES) -> Fault:
    return Fault(
        "too_short",
        f"too little typing: {keystrokes} keystrokes without editing keys and filler, and "
        f"{needed} are needed",
    )


def _obstacle(session: Session, total: int) -> Fault | None:
    if total < _FEWEST_KEYSTROKES:
        return too_short(total)
    if len(session.writing) < SHORTEST_PASSAGE:
        return too_short(len(session.writing), SHORTEST_PASSAGE)
    return unfamiliar(session.writing.sample())
