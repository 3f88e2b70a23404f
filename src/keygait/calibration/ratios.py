"""From raw scores to log-likelihood ratios and thresholds, under one calibration."""

from collections.abc import Sequence

import numpy as np

from keygait.calibration.conditions import Lengths, conditions
from keygait.calibration.documents import Calibration, Levels
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import AnyScorer, Kept, Pooled

_LEAST_SLOPE = 0.1


def trial_terms(
    scorer: AnyScorer,
    templates: Sequence[Pooled],
    probes: Sequence[Kept],
    lengths: Lengths,
) -> Floats:
    """Conditions [template, probe + 1, term].

    The last probe is the one that thresholds are stated for: of the usual length, and recorded as
    the template's own samples were.
    """
    enrolled = np.array([(*each.extent, each.keystrokes / each.count) for each in templates])
    probed = np.empty((len(templates), len(probes) + 1, 3))
    probed[:, :-1] = np.reshape([probe.extent for probe in probes], (-1, 3))
    probed[:, -1] = enrolled[:, :3]
    probed[:, -1, 0] = [scorer.usual_keystrokes(each) or lengths.usual for each in templates]
    return conditions(enrolled[:, None], probed, lengths)


class Ladder:
    """The levels that give some falling error rates."""

    def __init__(self, levels: Levels) -> None:
        self.rates = levels.rates
        self._coefficients, self._rungs = np.array(levels.coefficients), -np.log(levels.rates)

    def levels(self, terms: Floats) -> Floats:
        """A stricter rate never gets a lower level, whatever noise the fit holds."""
        return np.maximum.accumulate(self._coefficients @ terms)

    def at(self, rate: float, levels: Floats) -> float:
        return float(np.interp(-np.log(rate), self._rungs, levels))


class Ratios:
    """A calibration, ready for arithmetic."""

    def __init__(self, calibration: Calibration) -> None:
        self.calibration = calibration
        self.thresholds, self.alarms = Ladder(calibration.thresholds), Ladder(calibration.alarms)
        self._lines = np.array([calibration.slope, calibration.offset, calibration.tail]).T

    def likelihood_ratios(self, scores: Floats, terms: Floats) -> Floats:
        lines = self._lines_at(terms)
        ratios: Floats = lines[..., 0] * scores + lines[..., 1]
        return ratios

    def decision_scores(self, scores: Floats, terms: Floats) -> Floats:
        """The ratios, shifted so that impostors pass as rarely with any probe as with a usual one.

        A fixed ratio lets more impostors through on short or partial probes, and a threshold may
        not depend on the probe. `terms` are those of `trial_terms`.
        """
        lines = self._lines_at(terms)
        slope, tail, usual = lines[:, :-1, 0], lines[:, :-1, 2], lines[:, -1:]
        shifted: Floats = slope * (scores - tail) + usual[..., 0] * usual[..., 2] + usual[..., 1]
        return shifted

    def threshold_levels(self, usual: Floats) -> Floats:
        """The decision scores that impostors reach at each of `thresholds.rates`."""
        return self.likelihood_ratios(self.thresholds.levels(usual), usual)

    def _lines_at(self, terms: Floats) -> Floats:
        """Slope, offset and tail [..., 3]."""
        lines: Floats = terms @ self._lines
        # Far from what was fitted a slope may turn negative, which would prefer impostors.
        lines[..., 0] = np.maximum(lines[..., 0], _LEAST_SLOPE * abs(self._lines[0, 0]))
        return lines
