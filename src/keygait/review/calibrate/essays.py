"""Honest sessions, embedded for calibration to cut documents from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from keygait.keystrokes.familiarity import unfamiliar
from keygait.keystrokes.features import SHORTEST_HOLD_MS
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.review.detect.evidence import Sums, embed_pieces
from keygait.review.detect.writing import AUTO_REPEAT_MS, Recording, Writing, poorest
from keygait.scoring.scorer import Floats

Random = np.random.Generator

FEWEST_KEYSTROKES = 300
_MOST_KEYSTROKES = 3000
_TIRED_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Essay:
    """The `pieces` of a session, and those of the same person on `another_day`.

    That is another of their sessions if they have one. Otherwise it is the first half of this one
    with its timing altered, and only the `later` half is compared with it.
    """

    person: int
    session: Sample
    pieces: Sums
    later: Sums
    another_day: Sums

    @classmethod
    def of(
        cls,
        model: Model,
        person: int,
        session: Sample,
        other: Sample | None,
        recording: Recording,
        random: Random,
    ) -> Self | None:
        """`None` where a review would not judge the session as this kind of recording."""
        lived = _tired(session, random) if random.random() < _TIRED_SHARE else session
        writing = _writing(model, lived, recording)
        elsewhere = _writing(model, other or _another_day(session, random), recording)
        if not writing or not elsewhere:
            return None
        pieces = embed_pieces(model, writing)
        if other:
            return cls(person, session, pieces, pieces, embed_pieces(model, elsewhere))
        first_half = embed_pieces(model, elsewhere[: len(elsewhere) // 2])
        return cls(person, session, pieces, pieces[len(first_half) :], first_half)


def _writing(model: Model, session: Sample, recording: Recording) -> Writing | None:
    writing = Writing.of(session, model.alphabet)[:_MOST_KEYSTROKES]
    if len(writing) < FEWEST_KEYSTROKES or poorest([writing.recording, recording]) != recording:
        return None
    writing = replace(writing, recording=recording)
    return None if unfamiliar(writing.sample()) else writing


def _tired(session: Sample, random: Random) -> Sample:
    along = np.linspace(0, 1, len(session))
    slowed = 1 + along ** random.uniform(1, 3) * random.uniform(0, 0.3)
    return _retimed(session, slowed, session.holds * slowed ** random.uniform(0, 0.5))


def _another_day(session: Sample, random: Random) -> Sample:
    """Every gap changes by one factor, and every hold by the same milliseconds."""
    return _retimed(session, random.lognormal(0, 0.08), session.holds + random.normal(0, 6))


def _retimed(sample: Sample, tempo: Floats | float, holds: Floats) -> Sample:
    """Auto-repeat and keys that are pressed together keep their pace."""
    gaps = np.diff(sample.press, prepend=0)
    press = np.cumsum(np.where(gaps < AUTO_REPEAT_MS, gaps, gaps * tempo))
    holds = np.where(
        sample.holds >= SHORTEST_HOLD_MS, np.maximum(holds, SHORTEST_HOLD_MS), sample.holds
    )
    return Sample.from_arrays(press, press + holds, sample.codes, sample.device)
