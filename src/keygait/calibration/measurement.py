"""Measure a calibrated scorer's real error rates among a site's own people."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from keygait.calibration.calibrated import CalibratedScorer
from keygait.calibration.trials import PROBES, Group, People
from keygait.scoring.scorer import Floats

_IMPOSTOR_TRIALS = 300_000
_USUAL_ENROLMENT = 5
_RESAMPLES = 400


@dataclass(frozen=True)
class Rate:
    """A share of `trials`, with a 95% interval that allows for one person's trials being alike."""

    value: float
    low: float
    high: float
    trials: int

    @classmethod
    def of(cls, counts: Sequence[tuple[Floats, Floats]]) -> Self | None:
        """From events and trials, by [person] or by [person, person], in some separate groups."""
        random = np.random.default_rng(0)
        events = sum(float(each.sum()) for each, _ in counts)
        trials = sum(float(each.sum()) for _, each in counts)
        if not trials:
            return None
        drawn = np.zeros((2, _RESAMPLES))
        for pair in counts:
            people = len(pair[0])
            weights = random.multinomial(people, np.full(people, 1 / people), _RESAMPLES) * 1.0
            for total, each in zip(drawn, pair, strict=True):
                total += weights @ each if each.ndim == 1 else (weights @ each * weights).sum(1)
        low, high = np.quantile(drawn[0] / np.maximum(drawn[1], 1), [0.025, 0.975])
        # Resampling shows no doubt where nothing, or everything, happened.
        doubt = min(1.0, 3 / sum(np.count_nonzero(each) for _, each in counts))
        return cls(
            events / trials, float(min(low, 1 - doubt)), float(max(high, doubt)), int(trials)
        )


class Tally(NamedTuple):
    """Passes at each asked rate, and trials: of impostors [person, person] and owners [person]."""

    impostor_passes: Floats
    impostor_trials: Floats
    owner_passes: Floats
    owner_trials: Floats

    @classmethod
    def of(cls, scorer: CalibratedScorer, people: People, rates: Sequence[float]) -> Self:
        """Impostors meet each person's whole template. Owners meet it without their last samples.

        Every person needs two samples, in time order.
        """
        each = int(np.clip(_IMPOSTOR_TRIALS // len(people) ** 2, 1, PROBES))
        group = Group.of(scorer, people, [own[-each:] for own in people]).among_comparable()
        scores = group.scores(scorer)
        scores[group.genuine] = np.nan
        thresholds = _thresholds(scorer, group, rates)
        firsts = np.searchsorted(group.owners, np.arange(len(people)))
        passes = [np.add.reduceat((scores >= at[:, None]) * 1.0, firsts, 1) for at in thresholds]
        trials = np.add.reduceat(~np.isnan(scores) * 1.0, firsts, 1)

        cuts = [int(np.clip(len(own) - _USUAL_ENROLMENT, 1, PROBES)) for own in people]
        probes = [own[-cut:] for own, cut in zip(people, cuts, strict=True)]
        earlier = [own[:-cut] for own, cut in zip(people, cuts, strict=True)]
        group = Group.of(scorer, earlier, probes)
        genuine = np.full((len(people), PROBES), np.nan)
        for row, template, own in zip(genuine, group.templates, probes, strict=True):
            row[: len(own)] = scorer.compare([template], own)[0]
        passed = genuine >= _thresholds(scorer, group, rates)[..., None]
        return cls(np.array(passes), trials, passed.sum(2) * 1.0, (~np.isnan(genuine)).sum(1) * 1.0)

    @property
    def pairs(self) -> int:
        """How many pairs of people met."""
        return int(np.count_nonzero(self.impostor_trials)) // 2


def rates_at(tallies: Sequence[Tally], place: int) -> tuple[Rate | None, Rate | None]:
    """The FMR and the share of owners who pass, at one of the asked rates."""
    return (
        Rate.of([(each.impostor_passes[place], each.impostor_trials) for each in tallies]),
        Rate.of([(each.owner_passes[place], each.owner_trials) for each in tallies]),
    )


def _thresholds(scorer: CalibratedScorer, group: Group, rates: Sequence[float]) -> Floats:
    scales = [scorer.scale(template) for template in group.templates]
    return np.array([[scale.threshold(rate) for scale in scales] for rate in rates])
