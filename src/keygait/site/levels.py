"""From a site's trials to its calibration, with the bundle supplying what they cannot show."""

from collections.abc import Sequence

import numpy as np

from keygait.calibration.documents import Calibration, Levels
from keygait.calibration.fitting import USUAL_RATE, fit_levels, ideal_alarms
from keygait.calibration.logistic import fit_logistic
from keygait.calibration.rivals import Weights
from keygait.scoring.scorer import Floats
from keygait.site.trials import HeldOut, Meeting

# With this many pairs of people expected beyond a level, it is half measured and half carried over.
_PAIRS_TO_TRUST = 2.5
# A level that is too low lets in more than one as much too high keeps out, so few people aim lower.
_CAUTION = 1.0
# A thief may be newer to a text, or more practised at it, than anyone whose entries are stored.
_FIXED_TEXT_AIM = 0.75
_MAIN_SETTING_WEIGHT = 10
_LOGISTIC_TRIALS = 20_000


def impostor_levels(scores: Floats, people: int, rates: Sequence[float], shape: Floats) -> Floats:
    """The levels that strangers reach at each rate, from the scores among a few `people`.

    Each level is measured as far as there are pairs to measure it. For the rest, it rises from the
    level before by the step of the bundle's `shape`, scaled to the site's own spread.
    """
    levels = np.quantile(scores, 1 - np.array(rates) * np.exp(-_CAUTION / people))
    for rung in range(3, len(rates)):
        first = max(1, rung - 4)
        spread = (levels[rung - 1] - levels[first]) / max(shape[rung - 1] - shape[first], 1e-9)
        carried = levels[rung - 1] + spread * (shape[rung] - shape[rung - 1])
        pairs = rates[rung] * people * (people - 1) / 2
        trust = pairs**2 / (pairs**2 + _PAIRS_TO_TRUST**2)
        levels[rung] = trust * levels[rung] + (1 - trust) * carried
    return np.maximum.accumulate(levels)


def rises(trials: HeldOut, weights: Weights | None, meeting: Meeting) -> Floats:
    """How far the site's levels [setting, rate] lie above the bundle's."""
    prior, people, found = meeting.prior, len(meeting.people), []
    aim = _FIXED_TEXT_AIM if meeting.fixed_text else 1
    rates = [aim * rate for rate in prior.thresholds.rates]
    for impostors, terms in zip(trials.impostors, trials.terms, strict=True):
        shape = np.maximum.accumulate(np.array(prior.thresholds.coefficients) @ terms)
        shape -= terms @ prior.tail
        found.append(impostor_levels(impostors.beyond_tail(weights), people, rates, shape) - shape)
    return np.array(found)


def raised(prior: Calibration, by: Floats | float) -> Calibration:
    """The same calibration, with the level of each rate raised whatever the conditions."""
    change = np.zeros(np.shape(prior.thresholds.coefficients))
    change[:, 0] = by
    return _changed(prior, change)


def refitted(prior: Calibration, terms: Floats, rises: Floats, expected: Floats) -> Calibration:
    """With levels that follow the `rises` [setting, rate] under each setting's `terms`."""
    rows = [0] * _MAIN_SETTING_WEIGHT + list(range(1, len(terms)))
    return _changed(prior, np.array(fit_levels(terms[rows], rises[rows], expected)))


def with_ratios(
    calibration: Calibration, rise: float, trials: HeldOut, weights: Weights | None, people: int
) -> Calibration:
    """With likelihood ratios for scores that lie `rise` higher, scaled by the owners' trials."""
    scale, offset = 1.0, 0.0
    if trials.owners is not None:
        owners, impostors = (
            each.lines[:, 0] * (each.scores(weights) - rise) + each.lines[:, 1]
            for each in (trials.owners, trials.impostors[0])
        )
        step = -(-len(impostors) // _LOGISTIC_TRIALS)
        # A few people from one sitting part too cleanly, which the ridge allows for.
        (scale,), offset = fit_logistic(owners, impostors[::step], ridge=0.05 / people)
        scale = float(np.clip(scale, 0.05, 3))
    slope = scale * np.array(calibration.slope)
    offsets = scale * np.array(calibration.offset) - rise * slope
    offsets[0] += offset
    changes = {"slope": slope.tolist(), "offset": offsets.tolist(), "alarms": _alarms(calibration)}
    return calibration.model_copy(update=changes)


def _alarms(calibration: Calibration) -> Levels:
    """The bundle's lowest limits suit strong evidence only. These hold for any true ratios."""
    rates, coefficients = calibration.alarms.rates, np.array(calibration.alarms.coefficients)
    ideal = np.array(ideal_alarms(rates).coefficients)
    higher = np.where(coefficients[:, :1] < ideal[:, :1], ideal, coefficients)
    return Levels(rates=rates, coefficients=higher.tolist())


def usual_rung(calibration: Calibration) -> int:
    return calibration.thresholds.rates.index(USUAL_RATE)


def tenfold(calibration: Calibration) -> float:
    """The rise that lets a tenth as many impostors in, which means the same under any network."""
    thresholds = calibration.thresholds
    usual, lax = (thresholds.rates.index(rate) for rate in (USUAL_RATE, 0.1))
    return max(thresholds.coefficients[usual][0] - thresholds.coefficients[lax][0], 1e-9)


def _changed(prior: Calibration, change: Floats) -> Calibration:
    coefficients = (prior.thresholds.coefficients + change).tolist()
    thresholds = Levels(rates=prior.thresholds.rates, coefficients=coefficients)
    tail = (prior.tail + change[usual_rung(prior)]).tolist()
    return prior.model_copy(update={"thresholds": thresholds, "tail": tail})
