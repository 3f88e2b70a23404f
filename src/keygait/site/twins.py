"""Find the accounts that repeat another one, which would pass for easy impostors.

One person under many names, a copy of someone's typing, and a batch of scripted or random accounts
all show the same way: their samples lie as close to another account's as to one another.
"""

from collections.abc import Sequence

import numpy as np

from keygait.calibration.rivals import SAME_PERSON
from keygait.scoring.stored import Points

# Two enrolments of one typist differ by their samples' noise, and seldom by this much more.
_NOISE = 1.5
# No account counts as noisier than this many times the usual, or it could be everyone's twin.
_ERRATIC = 1.3


def distinct(people: Sequence[Points]) -> list[int]:
    """The places of the accounts that remain, when each keeps out its later twins.

    Where samples are so short that most people are within the noise of each other, twins must
    also be far closer than is usual.
    """
    if len(people) < 2:
        return list(range(len(people)))
    means, counts = np.array([own.mean(0) for own in people]), np.array(list(map(len, people)))
    squares = (means * means).sum(1)
    distances = squares[:, None] + squares - 2 * means @ means.T
    limit = SAME_PERSON * np.median(distances[np.triu_indices(len(people), 1)])
    scatters = np.array([own.var(0, ddof=1).sum() if len(own) > 1 else np.inf for own in people])
    if (counts > 1).any():
        noise = np.minimum(scatters, _ERRATIC * np.median(scatters[counts > 1])) / counts
        limit = np.minimum(limit, _NOISE * (noise[:, None] + noise))
    twins, kept = distances <= np.maximum(limit, 1e-5), list[int]()
    for place, own in enumerate(twins):
        if not own[kept].any():
            kept.append(place)
    return kept
