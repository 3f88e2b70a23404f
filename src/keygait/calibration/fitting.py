"""Fit a scorer's likelihood ratios and thresholds to trials."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from keygait.calibration.conditions import CONDITIONS, Lengths
from keygait.calibration.documents import Calibration, Levels, people_needed
from keygait.calibration.logistic import fit_logistic
from keygait.calibration.ratios import trial_terms
from keygait.calibration.trials import Group, People, Setting
from keygait.calibration.watch import STEP_KEYSTROKES
from keygait.errors import KeygaitError
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import AnyScorer

RATES = (0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001, 0.0005, 0.0002, 0.0001)
USUAL_RATE = 0.01
ALARM_RATES = (30.0, 10.0, 3.0, 1.0, 0.3)
_ENROLMENTS = (1, 2, 3, 5, 10)
_LOGISTIC_TRIALS = 300_000
_TEMPLATES_AT_ONCE = 100


class TooFewPeopleError(KeygaitError):
    """A population is too small to set thresholds on."""

    code = "too_few_people"


def fit_to_people(
    scorer: AnyScorer, populations: Sequence[People], prior: Calibration | None
) -> Calibration:
    """A calibration for populations whose people meet only their own. Samples are in time order."""
    settings = [
        [Group.in_time_order(scorer, people, size) for people in populations]
        for size in _ENROLMENTS
        if size == 1 or _enough_have(populations, size + 1)
    ]
    return fit_calibration(scorer, settings, list(map(len, populations)), prior)


def fit_calibration(
    scorer: AnyScorer,
    settings: Sequence[Setting],
    people: int | Sequence[int],
    prior: Calibration | None = None,
    lengths: Lengths | None = None,
) -> Calibration:
    """Fit likelihood ratios to a raw scorer, then the levels that impostors reach at each rate.

    `people` is their number, or the sizes of populations that never meet: those make fewer pairs,
    and back fewer rates. Trials with a NaN score are left out. A `prior` supplies how length and
    missing data change a score, which a few people's samples cannot show; they then set only the
    scale and the offset.
    """
    sizes = [people] if isinstance(people, int) else people
    rates = [rate for rate in RATES if rate >= USUAL_RATE or sum(sizes) >= people_needed(rate)]
    lengths = lengths or (prior.lengths if prior else Lengths())
    random = np.random.default_rng(0)
    genuine: list[Floats] = []
    impostor: list[Floats] = []
    terms, levels = [], []
    for setting in settings:
        scores = [scorer.compare(group.templates, group.probes) for group in setting]
        levels.append(_impostor_levels(scores, setting, rates))
        for group, own in zip(setting, scores, strict=True):
            count = int(_LOGISTIC_TRIALS * group.share / len(settings))
            for side, chosen in ((genuine, group.genuine), (impostor, ~group.genuine)):
                trials = np.flatnonzero(chosen & ~np.isnan(own))
                drawn = random.choice(trials, min(len(trials), count), replace=False)
                side.append(_columns(scorer, group, own, np.sort(drawn), lengths))
        terms.append(np.concatenate(impostor[-len(setting) :])[:, CONDITIONS:].mean(0))

    basis = np.eye(2 * CONDITIONS) if prior is None else np.c_[prior.slope + prior.offset]
    fitted, constant = fit_logistic(np.vstack(genuine) @ basis, np.vstack(impostor) @ basis)
    weights = basis @ fitted
    weights[CONDITIONS] += constant
    expected = np.zeros(CONDITIONS) if prior is None else np.array(prior.tail)
    coefficients = fit_levels(np.array(terms), np.array(levels), expected)
    return Calibration(
        people=sum(sizes),
        slope=weights[:CONDITIONS].tolist(),
        offset=weights[CONDITIONS:].tolist(),
        crowd=None,
        tail=coefficients[rates.index(USUAL_RATE)],
        thresholds=Levels(rates=rates, coefficients=coefficients),
        alarms=prior.alarms if prior else ideal_alarms(ALARM_RATES),
        backed_fmr=backed_rate(rates, sum(size * (size - 1) // 2 for size in sizes)),
        lengths=lengths,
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


def backed_rate(rates: Sequence[float], pairs: int) -> float:
    """The lowest rate at which three of these pairs of people are expected to match falsely."""
    return min((rate for rate in rates if pairs * rate > 3 - 1e-9), default=rates[0])


def _enough_have(populations: Sequence[People], samples: int) -> bool:
    able = [sum(len(own) >= samples for own in people) for people in populations]
    everyone = sum(map(len, populations))
    return min(able) >= 2 and sum(able) >= max(
        min(people_needed(USUAL_RATE), everyone), everyone // 4
    )


def _columns(
    scorer: AnyScorer, group: Group, scores: Floats, trials: Any, lengths: Lengths
) -> Floats:
    """The regression's columns for some trials, given as sorted places in the flat `scores`."""
    rows, columns = np.unravel_index(trials, scores.shape)
    terms = np.empty((len(trials), CONDITIONS))
    for start in range(0, len(group.templates), _TEMPLATES_AT_ONCE):
        templates = group.templates[start : start + _TEMPLATES_AT_ONCE]
        some = slice(*np.searchsorted(rows, [start, start + _TEMPLATES_AT_ONCE]))
        block = trial_terms(scorer, templates, group.probes, lengths)
        terms[some] = block[rows[some] - start, columns[some]]
    return np.column_stack([terms * scores[rows, columns, None], terms])


def _impostor_levels(scores: Sequence[Floats], setting: Setting, rates: Sequence[float]) -> Floats:
    impostor = [
        each[~group.genuine & ~np.isnan(each)] for each, group in zip(scores, setting, strict=True)
    ]
    sizes = [len(each) for each in impostor]
    weights = np.repeat([group.share for group in setting] / np.maximum(sizes, 1), sizes)
    levels: Floats = np.quantile(
        np.concatenate(impostor), 1 - np.array(rates), weights=weights, method="inverted_cdf"
    )
    return levels


def ideal_alarms(rates: Sequence[float]) -> Levels:
    """A cumulative sum of true, independent ratios passes h at most once in e^h steps."""
    limits = np.log(10_000 / STEP_KEYSTROKES / np.array(rates))
    coefficients = [[limit] + [0.0] * (CONDITIONS - 1) for limit in limits.tolist()]
    return Levels(rates=list(rates), coefficients=coefficients)
