"""Simulate the programs that people use to fake typing."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from keygait.keystrokes.sample import Sample

Delays = Literal["fixed", "uniform", "gaussian", "log-normal"]
DELAYS: tuple[Delays, ...] = get_args(Delays)
# The kinds that the detector learns, and promises to catch.
SIMPLE_DELAYS = DELAYS[:3]


def type_by_script(codes: NDArray[np.uint8], delays: Delays, random: np.random.Generator) -> Sample:
    """These keys as one script, with settings drawn at random, would send them.

    Its delay runs either from press to press or from each release to the next press. It holds
    keys for no time, for a fixed time or for a random one.
    """
    count = len(codes)
    hold_delays = delays if random.random() < 0.8 else "fixed"
    hold_ms = random.uniform(0, 4) if random.random() < 0.15 else random.uniform(30, 130)
    holds = _draw(hold_delays, hold_ms, count, random)
    gaps = _draw(delays, float(np.exp(random.triangular(*np.log([40, 140, 500])))), count, random)
    if random.random() < 0.4:
        gaps += np.roll(holds, 1)
    timer = random.exponential(random.choice([0, 0.5, 1]), (2, count))
    press = np.cumsum(gaps + timer[0])
    return Sample(press.round(), (press + holds + timer[1]).round(), codes)


def _draw(
    delays: Delays, mean: float, count: int, random: np.random.Generator
) -> NDArray[np.float64]:
    if delays == "uniform":
        return mean * (1 + random.uniform(0.1, 0.9) * random.uniform(-1, 1, count))
    if delays == "gaussian":
        drawn = random.normal(1, random.triangular(0.03, 0.3, 0.45), count)
        return mean * np.maximum(drawn, random.uniform(0, 0.3))
    if delays == "log-normal":
        return mean * random.lognormal(0, random.uniform(0.2, 0.6), count)
    return np.full(count, mean)
