"""Find one typist behind several names, at a rate of false links for the whole class."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from keygait.review.detect.attribution import Link
from keygait.review.detect.evidence import Gauge, Runs, distance
from keygait.review.detect.typists import connected
from keygait.review.detect.writers import Voice
from keygait.review.detect.writing import Mask
from keygait.scoring.scorer import Floats

_FEWEST_NAMES = 15
_BLOCK = 500
# The rate is shared between the pairs with no, one and two suspects.
_SHARES = (0.5, 0.25, 0.25)


class Circle(NamedTuple):
    """One typist's voices under one name. A `suspect` one is unlike the rest of that name's."""

    name: str
    voices: list[Voice]
    suspect: bool


def likeness(first: Runs, second: Runs) -> Floats:
    """[first, second]: how much nearer two runs are to each other than to their rivals."""
    return (first.room[:, None] + second.room) / 2 - distance(first.points @ second.points.T)


def links(gauge: Gauge, circles: Sequence[Circle], rate: float) -> list[Link]:
    """Pairs of suspects are few, so they need less likeness. A linked circle becomes a suspect."""
    names = np.unique([each.name for each in circles], return_inverse=True)[1]
    if not names.any():
        return []
    sums = np.array([sum(voice.sums for voice in each.voices) for each in circles])
    runs = gauge.runs(sums, [sum(voice.pieces for voice in each.voices) for each in circles])

    def pairs(first: int) -> tuple[Floats, Mask]:
        rows = slice(first, first + _BLOCK)
        return likeness(runs.take(rows), runs), names[rows, None] != names

    tail = gauge.yardstick.pairs
    if names.max() + 1 >= _FEWEST_NAMES:
        alike, apart = pairs(0)
        tail = tail.moved_to(alike[apart], int(names.max()) + 1)

    def near() -> Iterator[tuple[int, int, float]]:
        for first in range(0, len(circles), _BLOCK):
            alike, apart = pairs(first)
            for row, column in np.argwhere(apart & (alike > tail.level(rate * min(_SHARES)))):
                if first + row < column:
                    yield first + row, column, alike[row, column]

    found = np.array(list(near())).reshape(-1, 3)
    ends, strength = found[:, :2].astype(int), np.full(len(found), -np.inf)
    suspect, seen = np.array([each.suspect for each in circles]), -1
    while (count := int(suspect.sum())) > seen:
        others, seen = len(circles) - count, count
        tests = others * (others - 1) / 2, others * count, count * (count - 1) / 2
        levels = [tail.level(rate * a / max(1, n)) for a, n in zip(_SHARES, tests, strict=True)]
        strength = np.maximum(strength, found[:, 2] - np.take(levels, suspect[ends].sum(1)))
        suspect[ends[strength > 0]] = True
    ends, strength = ends[strength > 0], strength[strength > 0]
    typists = connected(len(circles), ends)
    return [
        _link(
            list(compress(circles, typists == typist)),
            strength[typists[ends[:, 0]] == typist].max(),
        )
        for typist in np.unique(typists[ends])
    ]


def _link(circles: list[Circle], strength: float) -> Link:
    voices = [(each.name, voice) for each in circles for voice in each.voices]
    documents = sorted({(name, voice.document) for name, voice in voices if voice.session})
    known = sorted({name for name, voice in voices if not voice.session})
    return Link(documents, known, float(strength))
