"""Intervals and tests in which a person, not a trial, is the unit of evidence.

One person's trials are alike, and each person is both a claimed identity and an impostor. The
jackknife allows for both: it leaves out one person at a time, in both roles. That gives every
person a pseudo-value, whose mean is the error rate and whose spread feeds Student's t.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, ndtr, stdtr, stdtrit

from keygait.metrics import Interval
from keygait.scoring.scorer import Floats

LEVEL = 0.05


class Errors(NamedTuple):
    """Each person's pseudo-value of the false acceptance and the false rejection rate."""

    far: Floats
    frr: Floats

    @classmethod
    def at(
        cls, threshold: float, genuine: Floats, impostor: Floats, impostors: NDArray[np.intp]
    ) -> Self:
        """Scores have a row a person. `impostors` says whose probe each impostor trial used."""
        accepted, people = impostor >= threshold, len(impostor)
        as_impostor = np.bincount(impostors[accepted], minlength=people) / impostor.shape[1]
        rate = accepted.mean()
        excess = accepted.mean(axis=1) + as_impostor - 2 * rate
        far = rate + excess * (people - 1) / max(people - 2, 1)
        return cls(far, (genuine < threshold).mean(axis=1))

    @property
    def hter(self) -> Floats:
        return (self.far + self.frr) / 2


class Estimate(NamedTuple):
    """A rate, or the difference of two, with its standard error and degrees of freedom."""

    value: float
    error: float
    freedom: float
    people: int

    @classmethod
    def of(cls, rates: Floats, less: Floats | None = None) -> Self:
        """The mean of pseudo-values [seed, person], less that of another system's."""
        systems = [np.atleast_2d(rates)] + ([] if less is None else [-np.atleast_2d(less)])
        each = np.sum([own.mean(axis=0) for own in systems], axis=0)
        parts = [(each.var(ddof=1) / len(each), len(each) - 1)]
        parts += [(_variance_of_seeds(own), len(own) - 1) for own in systems if len(own) > 1]
        variance = sum(part for part, _ in parts)
        # Welch and Satterthwaite's rule. With nothing to weigh, any number will do.
        spread = sum((part / variance) ** 2 / freedom for part, freedom in parts) if variance else 1
        return cls(float(each.mean()), float(np.sqrt(variance)), float(1 / spread), len(each))

    def interval(self, lowest: float = 0.0) -> Interval:
        """The 95% interval, kept between `lowest` and 1."""
        margin = self.error * float(stdtrit(self.freedom, 1 - LEVEL / 2))
        return Interval(self.value, max(self.value - margin, lowest), min(self.value + margin, 1.0))

    @property
    def p_value(self) -> float:
        """The chance of a difference this large between equally good systems."""
        if abs(self.value) < 1e-12:
            return 1.0
        chance = 2 * stdtr(self.freedom, -abs(self.value) / self.error) if self.error else 0.0
        return max(float(chance), least_p_value(self.people))


def never_certain(rate: Interval, *trials: int) -> Interval:
    """Widen an interval to what independent trials would give, as few people may agree by chance.

    That is Clopper and Pearson's interval. An EER or HTER has two numbers of trials.
    """
    counts = np.array(trials)
    errors = np.clip(rate.value, 0, 1) * counts
    low = np.nan_to_num(betaincinv(errors, counts - errors + 1, LEVEL / 2), nan=0) * (errors > 0)
    high = np.nan_to_num(betaincinv(errors + 1, counts - errors, 1 - LEVEL / 2), nan=1)
    return rate._replace(
        low=min(rate.low, float(low.mean())), high=max(rate.high, float(high.mean()))
    )


def change_interval(change: Estimate, trials: int) -> Interval:
    """The interval of a difference, which holds zero whenever its test cannot rule zero out.

    Systems that never disagreed in some trials still may: the rule of three bounds how often.
    """
    value, low, high = change.interval(lowest=-1.0)
    ends = [low, high, value - 3 / trials, value + 3 / trials, *[0.0] * (change.p_value > LEVEL)]
    return Interval(value, max(min(ends), -1.0), min(max(ends), 1.0))


def least_p_value(people: int) -> float:
    """The chance that everyone favours the same system by luck. No result is surer than that."""
    return 2.0 ** (1 - people)


def people_needed(pairs: int) -> int:
    """The fewest people who can support a verdict when this many pairs are tested."""
    return int(np.ceil(1 + np.log2(max(pairs, 1) / LEVEL)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected so that, at `LEVEL`, the chance of even one false difference is `LEVEL`."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    scaled = np.sort(p_values) * np.arange(len(p_values), 0, -1)
    corrected[order] = np.maximum.accumulate(scaled).clip(max=1)
    return [float(value) for value in corrected]


def bootstrap_confidence(people: int) -> float:
    """What to ask of a percentile bootstrap for 95%, since few people make it too narrow."""
    stretch = np.sqrt(people / (people - 1)) * stdtrit(people - 1, 1 - LEVEL / 2)
    return min(float(2 * ndtr(stretch) - 1), 0.9999)


def _variance_of_seeds(rates: Floats) -> float:
    """What the seeds add to the mean's variance, beyond the noise that the people already show."""
    seeds, people = rates.shape
    noise = (rates - rates.mean(axis=0)).var(axis=1, ddof=1).sum() / (seeds - 1) / people
    return max(float((rates.mean(axis=1).var(ddof=1) - noise) / seeds), 0.0)
