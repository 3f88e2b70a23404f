"""Measure a calibrated scorer's real error rates among a site's own people."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from keygait.calibration.calibrated import CalibratedScorer
from keygait.calibration.trials import PROBES, Group, People
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import Pooled
from keygait.site.same_text import comparable

_IMPOSTOR_TRIALS = 300_000
_USUAL_ENROLMENT = 5
_RESAMPLES = 400
_FOLDS = 10


@dataclass(frozen=True)
class Rate:
    """A share of `trials`, with a 95% interval that allows for one person's trials being alike."""

    value: float
    low: float
    high: float
    trials: int

    @classmethod
    def of(cls, happened: ArrayLike, *people: ArrayLike) -> Self | None:
        """From whether it `happened` in each trial, and the places of its one or two `people`."""
        if not (events := np.asarray(happened, np.float64)).size:
            return None
        places = np.array(people, np.intp)
        size = int(places.max()) + 1
        cells = np.ravel_multi_index(tuple(places), shape := [size] * len(people))
        counts = [
            np.bincount(cells, each, np.prod(shape)).reshape(shape) for each in (events, None)
        ]
        weights = np.random.default_rng(0).multinomial(size, [1 / size] * size, _RESAMPLES) * 1.0
        passes, trials = (
            weights @ each if each.ndim == 1 else (weights @ each * weights).sum(1)
            for each in counts
        )
        low, high = np.quantile(passes / np.maximum(trials, 1), [0.025, 0.975])
        # Resampling shows no doubt where nothing, or everything, happened.
        doubt = min(1.0, 3 / np.count_nonzero(counts[1]))
        limits = float(min(low, 1 - doubt)), float(max(high, doubt))
        return cls(float(events.mean()), *limits, len(events))


@dataclass(frozen=True)
class ErrorRates:
    """The shares of impostors and of owners who pass."""

    fmr: Rate | None
    owners: Rate | None


NOT_MEASURED = ErrorRates(None, None)


class Tally(NamedTuple):
    """For each trial, whether it passed at each asked rate [trial, rate], and who was in it."""

    passed: NDArray[np.bool_]
    victim: NDArray[np.intp]
    typist: NDArray[np.intp]

    @classmethod
    def of(cls, scorer: CalibratedScorer, people: People, rates: Sequence[float]) -> "Tally":
        """Impostors meet each person's whole template. Owners meet it without their last samples.

        Where there are rivals, each typist is taken out of them, as a stranger would be.
        """
        each = int(np.clip(_IMPOSTOR_TRIALS // len(people) ** 2, 1, PROBES))
        templates = [scorer.pool(own) for own in people]
        met, device, found = comparable(templates), templates[0].device, []
        folds = min(_FOLDS, len(people)) if device in scorer.rivals else 1
        for fold in np.array_split(np.arange(len(people)), folds):
            typists, among = [people[place] for place in fold], scorer
            if rivals := scorer.rivals.get(device):
                own = [scorer.raw.pool(samples) for samples in typists]
                among = scorer.among({device: rivals.without(scorer.raw, own)})
            probes = Group.of(among, [], [samples[-each:] for samples in typists])
            scores = among.compare(templates, probes.probes)
            rows, columns = np.nonzero(met[:, fold[probes.owners]] & ~np.isnan(scores))
            passed = scores[rows, columns, None] >= _thresholds(among, templates, rates)[rows]
            found.append((passed, rows, fold[probes.owners[columns]]))
            for place, samples in zip(fold, typists, strict=True):
                if len(samples) > 1:
                    cut = int(np.clip(len(samples) - _USUAL_ENROLMENT, 1, PROBES))
                    earlier = [among.pool(samples[:-cut])]
                    scores = among.compare(earlier, samples[-cut:]).T
                    passed = scores >= _thresholds(among, earlier, rates)
                    found.append((passed, np.full(cut, place), np.full(cut, place)))
        return cls(*map(np.concatenate, zip(*found, strict=True)))

    @property
    def pairs(self) -> int:
        """How many pairs of people met."""
        ahead = self.victim < self.typist
        return len(np.unique(self.victim[ahead] * len(self.victim) + self.typist[ahead]))

    def at(self, place: int) -> ErrorRates:
        """The rates at one of those that were asked."""
        passed, own = self.passed[:, place], self.victim == self.typist
        return ErrorRates(
            Rate.of(passed[~own], self.victim[~own], self.typist[~own]),
            Rate.of(passed[own], self.victim[own]),
        )


def _thresholds(
    scorer: CalibratedScorer, templates: Sequence[Pooled], rates: Sequence[float]
) -> Floats:
    scales = [scorer.scale(template) for template in templates]
    return np.array([[scale.threshold(rate) for rate in rates] for scale in scales])
