"""Fit a bundle's cohort, calibration and thresholds to a population."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from keygait.calibration import ratios as scoring
from keygait.calibration.conditions import CONDITIONS
from keygait.calibration.logistic import fit_logistic
from keygait.calibration.ratios import Cohort, Compared, Floats
from keygait.calibration.watch import STEP_KEYSTROKES
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Device
from keygait.model.manifest import Calibration, Levels
from keygait.model.model import Model, people_needed
from keygait.scoring.embedding import Embedding, Template, pool
from keygait.scoring.normalisation import Scores, fit_crowd

RATES = (0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001, 0.0005, 0.0002, 0.0001)
USUAL_RATE = 0.01
ALARM_RATES = (30.0, 10.0, 3.0, 1.0, 0.3)
MOST_PEOPLE = 1000
_ENROLMENTS = (1, 2, 3, 5, 10)
_USUAL_ENROLMENT = 5
_PROBES = 5
_CROWD = 10
_LOGISTIC_TRIALS = 300_000


class TooFewPeopleError(KeygaitError):
    """A population is too small to set thresholds on."""

    code = "too_few_people"


@dataclass(frozen=True)
class Group:
    """People who are one another's impostors. `owners` gives each probe's template, or -1."""

    templates: Sequence[Template]
    probes: Sequence[Embedding]
    owners: NDArray[np.intp]
    share: float = 1.0


# Groups recorded under like conditions, whose impostor scores are pooled by their shares.
Setting = Sequence[Group]


def recalibrate(
    model: Model,
    people: Sequence[Sequence[Embedding]],
    device: Device,
    cohort: Cohort | None = None,
) -> Model:
    """The same network, with the calibration for `device` refitted to these people.

    Each person's embeddings come in time order. Without a new `cohort` the bundle's is kept.
    """
    people = [own for own in people if len(own) >= 2][:MOST_PEOPLE]
    if len(people) < people_needed(USUAL_RATE):
        raise TooFewPeopleError(
            f"calibrating needs {people_needed(USUAL_RATE)} people with two or more {device} "
            f"samples each for an FMR of 1%, and {people_needed(0.001)} for 0.1%; "
            f"found {len(people)}"
        )
    if cohort is None:
        cohort = model.cohort(model.nearest_calibrated(device))
    calibration = fit_to_people(model, [people], device, cohort)
    return with_calibration(model, device, calibration, cohort)


def fit_to_people(
    model: Model,
    populations: Sequence[Sequence[Sequence[Embedding]]],
    device: Device,
    cohort: Cohort | None,
) -> Calibration:
    """The model's calibration, adapted to populations whose people meet only their own."""
    prior = model.bundle.calibrations.get(model.nearest_calibrated(device))
    settings = [
        [_group(model, people, size) for people in populations]
        for size in _ENROLMENTS
        if size == 1 or _enough_have(populations, size + 1)
    ]
    # As many people as would give this many pairs.
    people = math.isqrt(sum(len(each) * (len(each) - 1) for each in populations)) + 1
    return fit_calibration(model, settings, people, cohort, prior)


def make_cohort(
    model: Model, members: Sequence[Template], others: Sequence[Sequence[Embedding]]
) -> Cohort:
    """A cohort of `members`, with its levels set on the ordinary samples of other people."""
    comparison = model.comparison
    # Rounded as a bundle stores it.
    points = comparison.points([each.pooled for each in members]).astype("f2").astype("f4")
    enrolled = comparison.points([pool(own[:_USUAL_ENROLMENT]) for own in others])
    probes = comparison.points([probe for own in others for probe in own[-_PROBES:]])
    on_cohort = comparison.between(enrolled, points), comparison.between(points, probes)
    return Cohort(points, fit_crowd(*on_cohort, _CROWD))


def with_calibration(
    model: Model, device: Device, calibration: Calibration, cohort: Cohort | None
) -> Model:
    bundle = model.bundle
    cohorts = {kind: points for kind, points in bundle.cohorts.items() if kind != device}
    if cohort is not None:
        cohorts[device] = cohort.points
    calibrations = {**bundle.calibrations, device: calibration}
    return Model(replace(bundle, calibrations=calibrations, cohorts=cohorts))


def fit_calibration(
    model: Model,
    settings: Sequence[Setting],
    people: int,
    cohort: Cohort | None,
    prior: Calibration | None = None,
) -> Calibration:
    """Fit likelihood ratios, then the levels that impostors reach at each supported rate.

    A `prior` supplies how length and missing data change a score, which a few people's samples
    cannot show; they then set only the scale and the offset.
    """
    compare = partial(scoring.compare, model.comparison, cohort)
    groups = [group for setting in settings for group in setting]
    random = np.random.default_rng(0)
    drawn = [
        _draw(compare(group.templates, group.probes), group, len(settings), random)
        for group in groups
    ]
    genuine, impostor = (np.concatenate(side) for side in zip(*drawn, strict=True))
    basis = np.eye(2 * CONDITIONS) if prior is None else np.c_[prior.slope + prior.offset]
    fitted, constant = fit_logistic(genuine @ basis, impostor @ basis)
    weights = basis @ fitted
    weights[CONDITIONS] += constant

    rates = [rate for rate in RATES if people >= people_needed(rate)]
    terms, levels = [], []
    for setting in settings:
        compared = [compare(group.templates, group.probes) for group in setting]
        levels.append(_impostor_levels([each.scores for each in compared], setting, rates))
        terms.append(compared[0].terms.mean((0, 1)))
    expected = np.zeros(CONDITIONS) if prior is None else np.array(prior.tail)
    coefficients = fit_levels(np.array(terms), np.array(levels), expected)
    return Calibration(
        people=people,
        slope=weights[:CONDITIONS].tolist(),
        offset=weights[CONDITIONS:].tolist(),
        crowd=cohort.crowd if cohort else None,
        tail=coefficients[rates.index(USUAL_RATE)],
        thresholds=Levels(rates=rates, coefficients=coefficients),
        alarms=prior.alarms if prior else _ideal_alarms(),
    )


def fit_levels(terms: Floats, levels: Floats, expected: Floats) -> list[list[float]]:
    """Coefficients [rate][term] for `levels` [setting, rate], under `terms` [setting, term].

    A term that the settings hardly vary keeps its `expected` coefficient.
    """
    penalty = 0.05 * np.diag([0.0] + [1.0] * (CONDITIONS - 1))
    residual = levels - (terms @ expected)[:, None]
    change = np.linalg.solve(terms.T @ terms + penalty, terms.T @ residual)
    coefficients: list[list[float]] = (expected + change.T).tolist()
    return coefficients


def _enough_have(populations: Sequence[Sequence[Sequence[Embedding]]], samples: int) -> bool:
    able = [sum(len(own) >= samples for own in people) for people in populations]
    everyone = sum(map(len, populations))
    return min(able) >= 2 and sum(able) >= max(people_needed(USUAL_RATE), everyone // 4)


def _group(model: Model, people: Sequence[Sequence[Embedding]], size: int) -> Group:
    """Each person's first `size` samples enrol, and their last ones probe."""
    able = [own for own in people if len(own) > size]
    probes = [own[size:][-_PROBES:] for own in able]
    return Group(
        [model.template(own[:size]) for own in able],
        [probe for own in probes for probe in own],
        np.repeat(np.arange(len(able)), [len(own) for own in probes]),
    )


def _draw(
    compared: Compared, group: Group, settings: int, random: np.random.Generator
) -> Iterator[Floats]:
    """The regression's columns for some genuine trials, then for some impostor trials."""
    is_genuine = _is_genuine(group)
    count = int(_LOGISTIC_TRIALS * group.share / settings)
    for chosen in (is_genuine, ~is_genuine):
        rows, columns = np.nonzero(chosen)
        picked = random.choice(len(rows), min(len(rows), count), replace=False)
        scores, terms = (part[rows[picked], columns[picked]] for part in compared)
        yield np.column_stack([terms * scores[:, None], terms])


def _impostor_levels(scores: Sequence[Scores], setting: Setting, rates: Sequence[float]) -> Floats:
    impostor = [each[~_is_genuine(group)] for each, group in zip(scores, setting, strict=True)]
    sizes = [len(each) for each in impostor]
    weights = np.repeat([group.share for group in setting] / np.array(sizes), sizes)
    levels: Floats = np.quantile(
        np.concatenate(impostor), 1 - np.array(rates), weights=weights, method="inverted_cdf"
    )
    return levels


def _is_genuine(group: Group) -> NDArray[np.bool_]:
    is_genuine: NDArray[np.bool_] = group.owners == np.arange(len(group.templates))[:, None]
    return is_genuine


def _ideal_alarms() -> Levels:
    """A cumulative sum of true, independent ratios passes h at most once in e^h steps."""
    limits = np.log(10_000 / STEP_KEYSTROKES / np.array(ALARM_RATES))
    coefficients = [[limit] + [0.0] * (CONDITIONS - 1) for limit in limits.tolist()]
    return Levels(rates=list(ALARM_RATES), coefficients=coefficients)
