"""Calibrate reviews on people's own work: the bundled model's, or a site's."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from keygait.calibration.fitting import TooFewPeopleError
from keygait.calibration.logistic import fit_logistic
from keygait.keystrokes.quality import fault
from keygait.keystrokes.sample import Device, Sample
from keygait.model.model import Model
from keygait.review.calibrate.essays import FEWEST_KEYSTROKES, Essay, Random
from keygait.review.detect.evidence import AMPLE_PIECES, Gauge, Runs, Sums, directions, terms
from keygait.review.detect.links import likeness
from keygait.review.detect.tails import Tail
from keygait.review.detect.typists import SHORTEST_PIECES, suspects
from keygait.review.detect.writing import RECORDINGS, Recording
from keygait.review.detect.yardsticks import (
    EVIDENCE_TERMS,
    NAME,
    DeviceCalibration,
    Matrix,
    ReviewCalibration,
    Yardstick,
)
from keygait.scoring.scorer import Floats

FEWEST_PEOPLE = 25
_MOST_ESSAYS, _MOST_STRANGERS = 400, 200
_NUISANCES, _DRIFT_PIECES = 24, 12
# The weight of one person's drift against a sphere, in whitening it. More blurs people together.
_WHITENING = 0.2
_TRIALS = 3000
# A session that is this rare among honest ones, and speaks clearly for another typist, is not used.
_DISHONEST_RATE, _CLEARLY = 0.005, 2.0

Side = tuple[Sums, int]


def calibrate_review(
    model: Model, people: Mapping[str, Sequence[Sample]], device: Device = "physical"
) -> Model:
    """The model with reviews calibrated on each person's sessions, most of which must be their own.

    The result rests on the network alone, so it outlives a new calibration of the scores.
    """
    usable = [
        [s for s in own if len(s) >= FEWEST_KEYSTROKES and s.device == device and not fault(s)]
        for own in people.values()
    ]
    turns = zip_longest(*([(n, own, at) for at in range(len(own))] for n, own in enumerate(usable)))
    sessions = [
        (person, own[place], own[place - 1] if own[1:] else None)
        for turn in turns
        for person, own, place in filter(None, turn)
    ][:_MOST_ESSAYS]
    random = np.random.default_rng(0)
    recordings: dict[Recording, Yardstick] = {}
    dishonest: set[Sample] = set()
    for recording in RECORDINGS:
        made = (Essay.of(model, *each, recording, random) for each in sessions)
        essays = [essay for essay in made if essay]
        # A site that records no key codes or no holds needs no calibration for having them.
        if len({essay.person for essay in essays}) >= FEWEST_PEOPLE:
            if not recordings:
                dishonest = _dishonest(model, recording, essays, random)
            honest = [essay for essay in essays if essay.session not in dishonest]
            recordings[recording] = _fit(model, recording, honest, random).yardstick
    if not recordings:
        raise TooFewPeopleError(
            f"calibrating reviews needs {FEWEST_PEOPLE} people who each have a session of "
            f"{FEWEST_KEYSTROKES} keystrokes"
        )
    fitted = DeviceCalibration(
        model_id=model.id_for(device),
        people=len({person for person, _, _ in sessions}),
        sessions_left_out=len(dishonest),
        recordings=recordings,
    )
    before = model.bundle.document(NAME, ReviewCalibration)
    document = ReviewCalibration(devices={**(before.devices if before else {}), device: fitted})
    return Model(model.bundle.with_document(NAME, document))


def sessions_left_out(model: Model, device: Device) -> int:
    """How many sessions `calibrate_review` took for dishonest, in making this model."""
    fitted = model.bundle.document(NAME, ReviewCalibration)
    return fitted.devices[device].sessions_left_out if fitted else 0


def _fit(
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


def _dishonest(
    model: Model, recording: Recording, essays: Sequence[Essay], random: Random
) -> set[Sample]:
    """Found without whitening, which would learn to overlook the very changes that are sought."""
    gauge = _fit(model, recording, essays, random, whitening=0)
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
