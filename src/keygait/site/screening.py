"""Set aside the accounts that are not one more person, since they would drag the thresholds.

They show in how their samples scatter, and in where they lie among the others. Every test is
against the site's own medians, which a fifth of the accounts cannot move far.
"""

from collections.abc import Sequence

import numpy as np

from keygait.calibration.rivals import SAME_PERSON, Mask
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import AnyScorer, Kept

# No person's samples scatter as little as a program's.
_TOO_STEADY = 0.3
# Several people's typing under one name scatters widely, and averages out near the site's middle.
_ERRATIC, _SCATTER_OVER_REMOTENESS = 1.35, 3.5
# Scatter falls with this power of the samples' length.
_LENGTH_POWER = 0.6
# Two enrolments of one typist differ by their samples' noise, and seldom by this much more. Twins
# may differ by more where nobody else comes near either.
_NOISE, _ISOLATED_NOISE, _ISOLATION = 1.5, 2.1, 0.5
# On a developer's store, nobody differs from anyone by more than noise.
_ONE_TYPIST = 1.1
# How far the rest are is read a little past the median, which a large set of twins would fill.
_FAR_RANK = 0.6
_IDENTICAL = 1e-5


def screen(scorer: AnyScorer, people: Sequence[Sequence[Kept]]) -> list[int]:
    """The places of the accounts that count. Of one typist's accounts, that is the first."""
    points = [scorer.points(own).astype(np.float64) for own in people]
    means, counts = np.array([own.mean(0) for own in points]), np.array(list(map(len, people)))
    human, noise = np.ones(len(people), bool), np.full(len(people), np.inf)
    if (several := counts > 1).any():
        growth = np.array([np.mean([s.keystrokes for s in own]) for own in people]) ** _LENGTH_POWER
        scatters = growth * [own.var(0, ddof=int(len(own) > 1)).sum() for own in points]
        human = ~several | (scatters >= _TOO_STEADY * np.median(scatters[several]))
        usual = np.median(scatters[several & human])
        scatters = np.where(several, scatters, usual)
        remote = np.square(means - np.median(means[human], 0)).sum(1)
        central = scatters * np.median(remote[human]) > _SCATTER_OVER_REMOTENESS * usual * remote
        human &= ~(central & (scatters > _ERRATIC * usual))
        # Without this limit, an erratic account could be everyone's twin.
        noise = np.minimum(scatters, _ERRATIC * usual) / growth / counts
    places, kept = np.flatnonzero(human), list[int]()
    for place, own in enumerate(_twins(means[places], noise[places])):
        if not own[kept].any():
            kept.append(place)
    counted: list[int] = places[kept].tolist()
    return counted


def _twins(means: Floats, noise: Floats) -> Mask:
    """Which accounts [account, account] are one typist's, or come from one source of junk.

    Where samples are so short that most people are within the noise of each other, twins must
    also be far closer to each other than to the rest.
    """
    squares = (means * means).sum(1)
    distances = squares[:, None] + squares - 2 * means @ means.T
    limit, noise = np.zeros_like(distances), noise[:, None] + noise
    if len(means) > 2:
        # Each row begins with the account itself, and then its nearest.
        ranked = np.sort(distances)[:, [2, int(_FAR_RANK * len(means))]]
        second, far = (np.minimum.outer(column, column) for column in ranked.T)
        all_one_typist = (
            np.isfinite(noise).all() and np.mean(distances < _ONE_TYPIST * noise) > 0.55
        )
        limit = np.maximum(
            np.minimum(_NOISE * noise, np.inf if all_one_typist else SAME_PERSON * far),
            np.minimum(_ISOLATED_NOISE * noise, _ISOLATION * second),
        )
    twins: Mask = distances < np.maximum(limit, _IDENTICAL)
    return twins
