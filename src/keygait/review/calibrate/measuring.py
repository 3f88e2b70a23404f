"""Measure what honest essays look like in one kind of recording."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from keygait.calibration.logistic import fit_logistic
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.review.calibrate.essays import Essay, Random
from keygait.review.detect.evidence import AMPLE_PIECES, Gauge, Runs, Sums, directions, terms
from keygait.review.detect.links import likeness
from keygait.review.detect.tails import Tail
from keygait.review.detect.typists import SHORTEST_PIECES, suspects
from keygait.review.detect.writing import Recording
from keygait.review.detect.yardsticks import (
    EVIDENCE_TERMS,
    Matrix,
    Yardstick,
)
from keygait.scoring.scorer import Floats

_MOST_STRANGERS = 200
_NUISANCES, _DRIFT_PIECES = 24, 12
# The weight of one person's drift against a sphere, in whitening it. More blurs people together.
_WHITENING = 0.2
_TRIALS = 3000
# A session that is this rare among honest ones, and speaks clearly for another typist, is not used.
_DISHONEST_RATE, _CLEARLY = 0.005, 2.0

Side = tuple[Sums, int]


def fit_gauge(
    model: Model,
    recording: Recording,
    essays: Sequence[Essay],
    random: Random,
    whitening: float = _WHITENING,
) -> Gauge:
    """Each step measures with what the steps before it have fitted."""
    people = np.array(
        list({e.person: e.pieces[:AMPLE_PIECES].sum(0) for e in reversed(essays)}.values())
    )
    unset, no_weights = Tail(statistic="part", anchor=0, spread=1), [0.0] * EVIDENCE_TERMS
    yardstick = Yardstick(
        nuisances=Matrix.of(_nuisances(model, essays, whitening)),
        strangers=Matrix.of(directions(model, people[:_MOST_STRANGERS])),
        within=no_weights,
        between=no_weights,
        parts=unset,
        wholes=unset,
        pairs=unset,
    )
    gauge = Gauge.of(model, recording, yardstick)

    def updated(**fitted: object) -> Gauge:
        return replace(gauge, yardstick=gauge.yardstick.model_copy(update=fitted))

    documents = [
        suspects(model, each.pieces[start : start + length])
        for each in essays
        for length in (AMPLE_PIECES // 4, AMPLE_PIECES, 2 * AMPLE_PIECES)
        for start in [random.integers(max(1, len(each.pieces) - length))]
    ]
    drawn = [(essays[a], essays[b]) for a, b in random.integers(len(essays), size=(_TRIALS, 2))]
    drawn = [(own, other) for own, other in drawn if own.person != other.person]
    typed = _runs(gauge, (_run(own.later, random) for own, _ in drawn))
    same, different = (
        _runs(gauge, (_run(pair[side].another_day, random, 2) for pair in drawn)) for side in (0, 1)
    )
    guests = [_run(other.pieces[: len(own.pieces) // 2], random) for own, other in drawn]
    hosts = (_run(own.pieces, random, n) for (own, _), (_, n) in zip(drawn, guests, strict=True))
    gauge = updated(
        within=_weights(
            [terms(_runs(gauge, guests), _runs(gauge, hosts))],
            [terms(*each.sides(gauge)) for each in documents],
        ),
        between=_weights([terms(typed, different)], [terms(typed, same)]),
    )

    ample = [each.strongest(gauge) for each in documents[1::3]]
    everyone = gauge.runs(people, [AMPLE_PIECES] * len(people))
    return updated(
        parts=Tail.of("part", np.array(ample)),
        wholes=Tail.of("whole", _wholes(gauge, essays)),
        pairs=Tail.of("pair", likeness(everyone, everyone)[np.triu_indices(len(people), 1)]),
    )


def dishonest_sessions(
    model: Model, recording: Recording, essays: Sequence[Essay], random: Random
) -> set[Sample]:
    """Found without whitening, which would learn to overlook the very changes that are sought."""
    gauge = fit_gauge(model, recording, essays, random, whitening=0)
    parts, wholes = (
        max(tail.level(_DISHONEST_RATE), _CLEARLY)
        for tail in (gauge.yardstick.parts, gauge.yardstick.wholes)
    )
    return {
        essay.session
        for essay, evidence in zip(essays, _wholes(gauge, essays), strict=True)
        if evidence > wholes or suspects(model, essay.pieces).strongest(gauge) > parts
    }


def _wholes(gauge: Gauge, essays: Sequence[Essay]) -> Floats:
    typed = _runs(gauge, ((each.later.sum(0), len(each.later)) for each in essays))
    known = _runs(gauge, ((each.another_day.sum(0), len(each.another_day)) for each in essays))
    return gauge.between(typed, known)


def _nuisances(model: Model, essays: Sequence[Essay], whitening: float) -> Floats:
    """Scaled so that taking them out whitens the drift within sessions and between days."""
    drifts = []
    for essay in essays:
        blocks = [
            block.sum(0)
            for pieces in (essay.later, essay.another_day)
            for block in np.array_split(pieces, max(1, len(pieces) // _DRIFT_PIECES))
        ]
        points = directions(model, np.array(blocks))
        drifts.append(points - points.mean(0))
    _, sizes, axes = np.linalg.svd(np.concatenate(drifts), full_matrices=False)
    shares = sizes[:_NUISANCES] ** 2 / np.sum(sizes**2) * axes.shape[1]
    kept = (1 + shares * whitening / (1 - whitening)) ** -0.5
    nuisances: Floats = axes[:_NUISANCES] * np.sqrt(1 - kept)[:, None]
    return nuisances


def _run(pieces: Sums, random: Random, shortest: int = SHORTEST_PIECES) -> Side:
    """Short runs are drawn more often, since evidence changes most among them."""
    length = int(
        np.exp(random.uniform(np.log(min(shortest, len(pieces))), np.log(len(pieces) + 1)))
    )
    start = random.integers(len(pieces) - length + 1)
    return pieces[start : start + length].sum(0), length


def _runs(gauge: Gauge, sides: Iterable[Side]) -> Runs:
    sums, lengths = zip(*sides, strict=True)
    return gauge.runs(np.array(sums), lengths)


def _weights(different: list[list[Floats]], same: list[list[Floats]]) -> list[float]:
    """The first term is the constant one."""
    two, one = (np.concatenate(each, 1).T[:, 1:] for each in (different, same))
    weights, offset = fit_logistic(two, one)
    return [round(float(each), 4) for each in (offset, *weights)]
