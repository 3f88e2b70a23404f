"""Calibrate reviews on honest documents: the bundled model's, or a site's own."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from keygait.calibration.fitting import TooFewPeopleError
from keygait.calibration.logistic import fit_logistic
from keygait.keystrokes.quality import fault
from keygait.keystrokes.sample import Device, Sample
from keygait.model.model import Model
from keygait.review.documents import (
    EVIDENCE_TERMS,
    NAME,
    Contrast,
    DeviceCalibration,
    Honest,
    ReviewCalibration,
    Settings,
    Tail,
    evidence_terms,
)
from keygait.review.typists import Joins, known_points, mismatch, piece_points
from keygait.review.writing import RECORDINGS, Recording, Writing
from keygait.scoring.comparison import unit
from keygait.scoring.scorer import Floats

FEWEST_PEOPLE = 25
FEWEST_DOCUMENTS = 100
_RATES = (0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
# Levels aim below each rate, since a few hundred honest documents show their tail only roughly.
_AIM = 0.7
_LENGTHS = (300, 600, 1200, 2400)
_KNOWN = (50, 250, 1200)
_MOST_ESSAYS = {"full": 2000, "no_keys": 600, "no_holds": 600, "presses_only": 600}
_ENOUGH_DOCUMENTS = 400
_FAINTEST = -4.0
_NUISANCES = 12
_DRIFT_PIECES = 12
_PAIRS = 6000
_SHORTEST_PAIRED = 3

Random = np.random.Generator


@dataclass(frozen=True)
class _Essay:
    """A session to cut documents from. `earlier` is another session, or else its own start."""

    person: int
    writing: Writing
    earlier: Sample | None
    points: Floats


def calibrate_review(
    model: Model,
    people: Mapping[str, Sequence[Sample]],
    device: Device = "physical",
    settings: Settings | None = None,
) -> Model:
    """The model with reviews calibrated on each person's sessions, which must be their own work.

    It rests on the network alone, so it outlives a new calibration of the scores. The first
    2,000 long sessions are used.
    """
    settings = settings or Settings()
    sessions = [
        (person, session, own[0] if place else None)
        for person, own in enumerate(people.values())
        for place, session in enumerate(own)
        if len(session) >= _LENGTHS[0] + _KNOWN[0] and not fault(session)
    ][: _MOST_ESSAYS["full"]]
    able = len({person for person, _, _ in sessions})
    if able < FEWEST_PEOPLE:
        raise _too_few()
    random, recordings = np.random.default_rng(0), {}
    for recording in RECORDINGS:
        chosen = sessions[: _MOST_ESSAYS[recording]]
        essays = [_essay(model, *each, recording, settings, random) for each in chosen]
        recordings[recording] = _fit(model, [each for each in essays if each], settings, random)
    fitted = DeviceCalibration(
        model_id=model.id_for(device), people=able, settings=settings, recordings=recordings
    )
    before = model.bundle.document(NAME, ReviewCalibration)
    document = ReviewCalibration(devices={**(before.devices if before else {}), device: fitted})
    return Model(model.bundle.with_document(NAME, document))


def _too_few() -> TooFewPeopleError:
    return TooFewPeopleError(
        f"calibrating reviews needs {FEWEST_PEOPLE} people whose sessions hold "
        f"{FEWEST_DOCUMENTS} documents of {_LENGTHS[0]} keystrokes between them"
    )


def _essay(
    model: Model,
    person: int,
    session: Sample,
    earlier: Sample | None,
    recording: Recording,
    settings: Settings,
    random: Random,
) -> _Essay | None:
    writing = _recorded(Writing.of(_lived(session, random)), recording)
    size = settings.piece_keystrokes
    if len(writing) < _LENGTHS[0]:
        return None
    writing = writing[-min(len(writing) // size * size, _LENGTHS[-1]) :]
    return _Essay(person, writing, earlier, piece_points(model, writing, size))


def _recorded(writing: Writing, recording: Recording) -> Writing:
    """Without key codes, editing keys cannot be told from writing."""
    if RECORDINGS[recording][0]:
        return replace(writing, recording=recording)
    typed = writing.document
    keyless = Sample.from_arrays(typed.press, typed.release, typed.codes * 0, typed.device)
    return replace(Writing.of(keyless), recording=recording)


def _lived(session: Sample, random: Random) -> Sample:
    """Some sessions as if the writer had tired, or had finished on another day."""
    along, chance = np.linspace(0, 1, len(session)), random.random()
    if chance < 0.2:
        slowed = 1 + along ** random.uniform(1, 3) * random.uniform(0, 0.4)
        return _retimed(session, slowed, session.holds * slowed ** random.uniform(0, 0.7))
    if chance < 0.4:
        later = along > random.uniform(0.5, 0.95)
        tempo, hold_ms = _another_day(random)
        return _retimed(session, np.where(later, tempo, 1), session.holds + later * hold_ms)
    return session


def _another_day(random: Random) -> tuple[float, float]:
    """A factor on the gaps, and milliseconds added to the holds."""
    return random.lognormal(0, 0.07), random.normal(0, 6)


def _retimed(sample: Sample, tempo: Floats | float, holds: Floats) -> Sample:
    press = np.cumsum(np.diff(sample.press, prepend=0) * tempo)
    return Sample.from_arrays(press, press + holds, sample.codes, sample.device)


def _fit(model: Model, essays: Sequence[_Essay], settings: Settings, random: Random) -> Honest:
    if len(essays) < FEWEST_PEOPLE:
        raise _too_few()
    contrast, size = _fit_contrast(model, essays, settings, random), settings.piece_keystrokes
    documents = [
        (length, place, first, essays[place].points[first:][: length // size])
        for length in _LENGTHS
        for place, first in _documents(essays, length // size)
    ]
    joined = [Joins.of(points, contrast, settings) for *_, points in documents]
    strongest = defaultdict(list)
    for (length, *_), joins in zip(documents, joined, strict=True):
        strongest[length].append(joins.strongest)
    if (changes := _tail(strongest, rising=True)) is None:
        raise _too_few()

    enrolled = [_enrolled(model, essay, size, random) for essay in essays]
    doubts: dict[int, dict[int, list[float]]] = {amount: defaultdict(list) for amount in _KNOWN}
    for (length, place, first, points), joins in zip(documents, joined, strict=True):
        labels = joins.typists(changes.at(length, settings.suspect_rate, settings.growth))
        parts = [points[labels == label] for label in np.unique(labels)]
        for amount, known in enrolled[place].items():
            if essays[place].earlier or amount <= essays[place].writing.places[first * size]:
                doubts[amount][length].append(max(mismatch(contrast, p, known) for p in parts))
    tails = {n: tail for n, each in doubts.items() if (tail := _tail(each, changes.rates))}
    if not tails:
        raise _too_few()
    return Honest(contrast=contrast, changes=changes, known=[*tails], mismatches=[*tails.values()])


def _documents(essays: Sequence[_Essay], pieces: int) -> Iterator[tuple[int, int]]:
    """An essay and a first piece for each document. Few essays give several, from their ends."""
    most = -(-_ENOUGH_DOCUMENTS // len(essays))
    for place, essay in enumerate(essays):
        yield from (
            (place, first) for first in range(len(essay.points) - pieces, -1, -pieces)[:most]
        )


def _enrolled(
    model: Model, essay: _Essay, size: int, random: Random
) -> dict[int, tuple[Floats, Floats]]:
    """The person as known from each amount of typing, as if it were from another day."""
    source = (essay.earlier or essay.writing.document)[: _KNOWN[-1]]
    tempo, hold_ms = _another_day(random)
    visit = _retimed(source, tempo, source.holds + hold_ms)
    typed = Writing(visit, np.arange(len(visit)), essay.writing.recording)
    return {
        amount: known_points(model, model.raw.enrol([typed[:amount].sample()]), size)
        for amount in _KNOWN
        if amount <= len(typed)
    }


def _tail(
    statistics: Mapping[int, Sequence[float]],
    rates: Sequence[float] | None = None,
    rising: bool = False,
) -> Tail | None:
    """Lengths with too few documents are left out, and so are rates that too few can show."""
    most = max(map(len, statistics.values()), default=0)
    ordered = {
        n: np.sort(each)[::-1]
        for n, each in statistics.items()
        if len(each) >= max(FEWEST_DOCUMENTS, most / 4)
    }
    if not ordered:
        return None
    rates = rates or [rate for rate in _RATES if rate * most >= 3 or rate >= 0.01]
    levels = np.array(
        [
            [each[max(0, int(_AIM * rate * (len(each) + 1)) - 1)] for rate in rates]
            for each in ordered.values()
        ]
    )
    # Clear evidence of one typist never makes a change, however steady these documents were.
    levels = np.maximum.accumulate(levels.clip(_FAINTEST), 0) if rising else levels
    return Tail(lengths=list(ordered), rates=list(rates), levels=levels.round(3).tolist())


def _fit_contrast(
    model: Model, essays: Sequence[_Essay], settings: Settings, random: Random
) -> Contrast:
    directions = _nuisances(model, essays, settings, random)
    contrast = Contrast.of(directions, np.zeros(EVIDENCE_TERMS))
    pairs: dict[bool, list[tuple[float, int, int]]] = {True: [], False: []}
    for _ in range(_PAIRS):
        own, other = (essays[place] for place in random.integers(len(essays), size=2))
        longest = min(len(own.points) // 2, len(other.points))
        first, second = np.exp(random.uniform(*np.log([_SHORTEST_PAIRED, longest + 1]), 2)).astype(
            int
        )
        start = random.integers(len(own.points) - first - second + 1)
        later = random.integers(start + first, len(own.points) - second + 1)
        sums = [
            each.sum(0)
            for each in (
                own.points[start:][:first],
                own.points[later:][:second],
                other.points[:second],
            )
        ]
        anchor, same, different = unit(contrast.steady(np.array(sums)))
        pairs[True].append((anchor @ same, first, second))
        if own.person != other.person:
            pairs[False].append((anchor @ different, first, second))
    different, same = (evidence_terms(*np.array(pairs[alike]).T)[:, 1:] for alike in (False, True))
    weights, offset = fit_logistic(different, same)
    return Contrast.of(directions, np.r_[offset, weights].round(4))


def _nuisances(
    model: Model, essays: Sequence[_Essay], settings: Settings, random: Random
) -> Floats:
    """Directions [nuisance, dimension], scaled so that removing them evens out the drift."""
    drifts, slowings = [], []
    for essay in essays:
        edges = range(0, len(essay.points) + 1, _DRIFT_PIECES)
        means = unit(np.array([essay.points[a:b].sum(0) for a, b in pairwise(edges)]))
        drifts.append(means - means.mean(0))
    for essay in essays[:_ENOUGH_DOCUMENTS]:
        typed = essay.writing[: _DRIFT_PIECES * settings.piece_keystrokes].sample()
        tempo = random.uniform(1.05, 1.35)
        slowed = _retimed(typed, tempo, typed.holds * tempo ** random.uniform(0, 0.7))
        points = piece_points(
            model, Writing(slowed, np.arange(len(slowed))), settings.piece_keystrokes
        )
        slowings.append(unit(points.sum(0)) - unit(essay.points[:_DRIFT_PIECES].sum(0)))
    scatter = sum(
        each.T @ each / len(each) for each in (np.concatenate(drifts), 1.5 * np.array(slowings))
    )
    sizes, directions = (each[..., ::-1] for each in np.linalg.eigh(scatter))
    count = min(_NUISANCES, len(sizes) - 1)
    shrunk = 1 - np.sqrt(sizes[count] / sizes[:count])
    scaled: Floats = (directions[:, :count] * np.sqrt(shrunk)).T
    return scaled
