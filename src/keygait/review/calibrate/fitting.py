"""Calibrate reviews on honest documents: the bundled model's, or a site's own."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keygait.calibration.fitting import TooFewPeopleError
from keygait.calibration.logistic import fit_logistic
from keygait.errors import KeygaitError
from keygait.keystrokes.quality import fault
from keygait.keystrokes.sample import Device, Sample
from keygait.model.model import Model
from keygait.review.calibrate.essays import KNOWN, LENGTHS, Essay, Random
from keygait.review.detect.levels import (
    EVIDENCE_TERMS,
    NAME,
    Contrast,
    DeviceCalibration,
    Honest,
    ReviewCalibration,
    Settings,
    Tail,
    Tails,
    evidence_terms,
)
from keygait.review.detect.typists import Joins, Points, mismatch
from keygait.review.detect.writing import RECORDINGS
from keygait.scoring.comparison import unit
from keygait.scoring.scorer import Floats

FEWEST_PEOPLE = 25
FEWEST_DOCUMENTS = 100
_RATES = (0.1, 0.05, 0.02, 0.01, 0.005, 0.002)
# The share of each rate that a level aims at. With known typing, wholes and parts both flag,
# and often the same documents.
_CHANGES_SHARE, _WHOLES_SHARE, _PARTS_SHARE = 0.95, 0.3, 0.8
# Clear evidence of one typist flags nothing, however steady the calibration documents were.
_FAINTEST = -3.0
_MOST_ESSAYS, _MOST_POORER_ESSAYS = 2000, 600
_ENOUGH_DOCUMENTS = 400
_NUISANCES = 12
_DRIFT_PIECES = 12
_SLOWED_ESSAYS, _SLOWING_WEIGHT = 200, 1.5
_PAIRS = 6000

Statistics = dict[int, list[float]]


class _Document(NamedTuple):
    essay: Essay
    pieces: NDArray[np.intp]
    whole: Points
    known: dict[int, Points]

    @property
    def length(self) -> int:
        return len(self.pieces) * self.essay.size


def calibrate_review(
    model: Model,
    people: Mapping[str, Sequence[Sample]],
    device: Device = "physical",
    most_essays: int = _MOST_ESSAYS,
) -> Model:
    """The model with reviews calibrated on each person's sessions, which must be their own work.

    The first `most_essays` long sessions are used. The result rests on the network alone, so it
    outlives a new calibration of the scores.
    """
    if model.bundle.manifest.length:
        raise KeygaitError("reviews cannot be calibrated for a network of fixed input length")
    sessions = [
        (person, session, own[0] if place else None)
        for person, own in enumerate(people.values())
        for place, session in enumerate(own)
        if len(session) >= LENGTHS[0] and session.device == device and not fault(session)
    ][:most_essays]
    settings, random, recordings = Settings(), np.random.default_rng(0), {}
    for recording in reversed(RECORDINGS):
        chosen = sessions if recording == "full" else sessions[:_MOST_POORER_ESSAYS]
        made = (
            Essay.of(model, settings.piece_keystrokes, *each, recording, random) for each in chosen
        )
        essays = [essay for essay in made if essay]
        # A site that records no key codes or no holds needs no calibration for having them.
        if recording == "presses_only" or len(essays) > len(chosen) / 2:
            recordings[recording] = _fit(essays, settings, random)
    fitted = DeviceCalibration(
        model_id=model.id_for(device),
        people=len({person for person, _, _ in sessions}),
        settings=settings,
        recordings=recordings,
    )
    before = model.bundle.document(NAME, ReviewCalibration)
    document = ReviewCalibration(devices={**(before.devices if before else {}), device: fitted})
    return Model(model.bundle.with_document(NAME, document))


def _too_few() -> TooFewPeopleError:
    return TooFewPeopleError(
        f"calibrating reviews needs {FEWEST_PEOPLE} people whose sessions hold "
        f"{FEWEST_DOCUMENTS} documents of {LENGTHS[0]} keystrokes between them"
    )


def _fit(essays: Sequence[Essay], settings: Settings, random: Random) -> Honest:
    if len({essay.person for essay in essays}) < FEWEST_PEOPLE:
        raise _too_few()
    documents = _documents(essays)
    if sum(bool(each.known) for each in documents) < FEWEST_DOCUMENTS:
        raise _too_few()
    slowings = np.array([e.slowing(_DRIFT_PIECES, random) for e in essays[:_SLOWED_ESSAYS]])
    within, between = _within(essays, slowings, random), _between(documents, slowings, random)

    joined = [Joins.of(each.essay.points[each.pieces], within, settings) for each in documents]
    strongest: Statistics = defaultdict(list)
    for document, joins in zip(documents, joined, strict=True):
        strongest[document.length].append(joins.strongest)
    most = max(map(len, strongest.values()))
    rates = [rate for rate in _RATES if rate * most >= 2.7 or rate >= 0.01]
    if (changes := _tail(strongest, rates, _CHANGES_SHARE, rising=True)) is None:
        raise _too_few()

    wholes, parts = ({amount: Statistics() for amount in KNOWN} for _ in range(2))
    for document, joins in zip(documents, joined, strict=True):
        labels = joins.typists(changes.at(document.length, settings.suspect_rate, 0))
        split = np.unique(labels) if labels.any() else labels[:0]
        embedded = [document.essay.whole(document.pieces[labels == label]) for label in split]
        for amount, known in document.known.items():
            furthest = max((mismatch(between, part, known) for part in embedded), default=-np.inf)
            parts[amount].setdefault(document.length, []).append(furthest + joins.strongest)
            wholes[amount].setdefault(document.length, []).append(
                mismatch(between, document.whole, known)
            )
    return Honest(
        within=within,
        changes=changes,
        between=between,
        wholes=_tails(wholes, rates, _WHOLES_SHARE),
        parts=_tails(parts, rates, _PARTS_SHARE, rising=True),
    )


def _documents(essays: Sequence[Essay]) -> list[_Document]:
    """One of each length from the end of each essay, or several where the essays are few."""
    most, documents = -(-_ENOUGH_DOCUMENTS // len(essays)), []
    for essay in essays:
        for count in (length // essay.size for length in LENGTHS):
            for first in range(len(essay.points) - count, -1, -count)[:most]:
                pieces = np.arange(first, first + count)
                documents.append(
                    _Document(essay, pieces, essay.whole(pieces), essay.known_before(first))
                )
    return documents


def _tail(
    statistics: Statistics, rates: list[float], share: float, rising: bool = False
) -> Tail | None:
    """Lengths with too few documents are left out. `rising` levels never fall with length."""
    fewest = max(FEWEST_DOCUMENTS, max(map(len, statistics.values()), default=0) / 3)
    lengths = sorted(length for length, each in statistics.items() if len(each) >= fewest)
    if not lengths:
        return None
    levels = np.empty((len(lengths), len(rates)))
    for row, length in zip(levels, lengths, strict=True):
        falling = np.sort(statistics[length])[::-1].clip(_FAINTEST)
        # A new honest document exceeds the kth highest of n with probability k / (n + 1).
        row[:] = np.interp(
            share * np.array(rates) * (len(falling) + 1) - 1, range(len(falling)), falling
        )
    levels = np.maximum.accumulate(levels, 0) if rising else levels
    return Tail(lengths=lengths, rates=rates, levels=levels.round(3).tolist())


def _tails(
    statistics: Mapping[int, Statistics], rates: list[float], share: float, rising: bool = False
) -> Tails:
    tails = {
        n: tail for n, each in statistics.items() if (tail := _tail(each, rates, share, rising))
    }
    if not tails:
        raise _too_few()
    return Tails(known=list(tails), tails=list(tails.values()))


def _within(essays: Sequence[Essay], slowings: Floats, random: Random) -> Contrast:
    """Fitted on two runs of pieces from one essay, and on runs from two people's."""
    drifts = []
    for essay in essays:
        edges = range(0, len(essay.points) + 1, _DRIFT_PIECES)
        means = unit(np.array([essay.points[a:b].sum(0) for a, b in pairwise(edges)]))
        drifts.append(means - means.mean(0))
    trials = []
    for own, other in (
        (essays[a], essays[b]) for a, b in random.integers(len(essays), size=(_PAIRS, 2))
    ):
        longest = min(len(own.points) // 2, len(other.points))
        first, second = np.exp(random.uniform(np.log(4), np.log(longest + 1), 2)).astype(int)
        start = random.integers(len(own.points) - first - second + 1)
        later = random.integers(start + first, len(own.points) - second + 1)
        runs = own.points[start:][:first], own.points[later:][:second], other.points[:second]
        if own.person != other.person:
            trials.append(([run.sum(0) for run in runs], first, second))
    return _contrast(np.concatenate(drifts), slowings, trials)


def _between(documents: Sequence[_Document], slowings: Floats, random: Random) -> Contrast:
    """Fitted on documents against their writer's known typing, and against another person's."""
    documents = [each for each in documents if each.known]
    drifts, trials = [], []
    for own, other in (
        (documents[a], documents[b]) for a, b in random.integers(len(documents), size=(_PAIRS, 2))
    ):
        drifts.append(own.whole.vectors[0] - own.known[max(own.known)].vectors[0])
        amount = random.choice(list(own.known))
        if own.essay.person != other.essay.person and amount in other.known:
            sides = own.whole, own.known[amount], other.known[amount]
            trials.append(
                ([side.vectors[0] for side in sides], sides[0].pieces[0], sides[1].pieces[0])
            )
    return _contrast(np.array(drifts), slowings, trials)


def _contrast(
    drifts: Floats, slowings: Floats, trials: Iterable[tuple[list[Floats], float, float]]
) -> Contrast:
    """A trial has three vectors, of which only the third is another person's, and two lengths."""
    scatter = sum(each.T @ each / len(each) for each in (drifts, _SLOWING_WEIGHT * slowings))
    sizes, directions = (each[..., ::-1] for each in np.linalg.eigh(scatter))
    count = min(_NUISANCES, len(sizes) - 1)
    # Each of the widest directions shrinks to the width of the next after them.
    nuisances = (directions[:, :count] * np.sqrt(1 - np.sqrt(sizes[count] / sizes[:count]))).T
    vectors, first, second = (np.array(column, np.float64) for column in zip(*trials, strict=True))
    steadied = unit(Contrast.of(nuisances, np.zeros(EVIDENCE_TERMS)).steady(vectors))
    same, different = (
        evidence_terms((steadied[:, 0] * steadied[:, side]).sum(1), first, second)[:, 1:]
        for side in (1, 2)
    )
    weights, offset = fit_logistic(different, same)
    return Contrast.of(nuisances, np.r_[offset, weights].round(4))
