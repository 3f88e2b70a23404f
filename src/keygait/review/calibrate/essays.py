"""Honest sessions, prepared for calibration to cut documents from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from keygait.keystrokes.familiarity import unfamiliar
from keygait.keystrokes.features import SHORTEST_HOLD_MS
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.review.detect.typists import Points, piece_points
from keygait.review.detect.writing import AUTO_REPEAT_MS, RECORDINGS, Recording, Writing
from keygait.scoring.scorer import Floats

Random = np.random.Generator

LENGTHS = (300, 600, 1200, 2400)
KNOWN = (50, 250, 1000)


@dataclass(frozen=True)
class Essay:
    """The end of a session, with the person as `known` from each amount of earlier typing.

    That typing is another session if they have one, and otherwise the start of this one.
    """

    model: Model
    size: int
    person: int
    writing: Writing
    points: Floats
    known: dict[int, Points]
    one_session: bool

    @classmethod
    def of(
        cls,
        model: Model,
        size: int,
        person: int,
        session: Sample,
        earlier: Sample | None,
        recording: Recording,
        random: Random,
    ) -> Self | None:
        """`None` where a review would not judge the session as this kind of recording."""
        has_keys, has_holds = RECORDINGS[recording]
        typed = _lived(session, random)
        writing = Writing.of(
            Sample.from_arrays(typed.press, typed.release, typed.codes * has_keys, typed.device)
        )
        keys, holds = RECORDINGS[writing.recording]
        if len(writing) < LENGTHS[0] or keys < has_keys or holds < has_holds:
            return None
        writing = replace(writing, recording=recording)[
            -min(len(writing) // size * size, LENGTHS[-1]) :
        ]
        if unfamiliar(writing.sample()):
            return None
        source = (earlier or session)[: KNOWN[-1]]
        tempo, hold_ms = _another_day(random)
        visit = Writing(
            _retimed(source, tempo, source.holds + hold_ms), np.arange(len(source)), recording
        )
        amounts = [amount for amount in KNOWN if amount <= len(visit)]
        known = {amount: _whole(model, visit[:amount], size) for amount in amounts}
        points = piece_points(model, writing, size)
        return cls(model, size, person, writing, points, known, earlier is None)

    def whole(self, pieces: NDArray[np.intp]) -> Points:
        """Some of the pieces, embedded as one sample."""
        chosen = np.zeros(len(self.points), bool)
        chosen[pieces] = True
        return _whole(self.model, self.writing[chosen.repeat(self.size)], self.size)

    def known_before(self, piece: int) -> dict[int, Points]:
        """The amounts of known typing that end before this piece begins."""
        start = self.writing.places[piece * self.size] if self.one_session else KNOWN[-1]
        return {amount: points for amount, points in self.known.items() if amount <= start}

    def slowing(self, pieces: int, random: Random) -> Floats:
        """How the first pieces' mean vector moves when they are typed more slowly."""
        typed, tempo = self.writing[: pieces * self.size].sample(), random.uniform(1.05, 1.35)
        slowed = _retimed(typed, tempo, typed.holds * tempo ** random.uniform(0, 0.7))
        before, after = (
            _whole(self.model, Writing(each, np.arange(len(each))), self.size)
            for each in (typed, slowed)
        )
        moved: Floats = after.vectors[0] - before.vectors[0]
        return moved


def _whole(model: Model, writing: Writing, size: int) -> Points:
    return Points.of(model, model.embed([writing.sample()]), size)


def _lived(session: Sample, random: Random) -> Sample:
    """Some sessions as if the writer had tired, or had finished on another day."""
    along, chance = np.linspace(0, 1, len(session)), random.random()
    if chance < 0.15:
        slowed = 1 + along ** random.uniform(1, 3) * random.uniform(0, 0.3)
        return _retimed(session, slowed, session.holds * slowed ** random.uniform(0, 0.5))
    if chance < 0.25:
        later = along > random.uniform(0.5, 0.95)
        tempo, hold_ms = _another_day(random)
        return _retimed(session, np.where(later, tempo, 1), session.holds + later * hold_ms)
    return session


def _another_day(random: Random) -> tuple[float, float]:
    """A factor on the gaps, and milliseconds added to the holds."""
    return random.lognormal(0, 0.05), random.normal(0, 4)


def _retimed(sample: Sample, tempo: Floats | float, holds: Floats) -> Sample:
    """Auto-repeat and keys that are pressed together keep their pace."""
    gaps = np.diff(sample.press, prepend=0)
    press = np.cumsum(np.where(gaps < AUTO_REPEAT_MS, gaps, gaps * tempo))
    holds = np.where(
        sample.holds >= SHORTEST_HOLD_MS, np.maximum(holds, SHORTEST_HOLD_MS), sample.holds
    )
    return Sample.from_arrays(press, press + holds, sample.codes, sample.device)
