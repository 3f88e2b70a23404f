import numpy as np
import pytest

from keygait.review.detect.tails import Tail
from keygait.review.detect.typists import connected


@pytest.mark.parametrize("seed", range(5))
def test_a_tail_keeps_its_rate_among_dishonest_work(seed):
    random = np.random.default_rng(seed)
    honest, dishonest = random.gumbel(-6, 1.5, 1700), random.uniform(3, 25, 300)
    mixed, fresh = np.r_[honest, dishonest], random.gumbel(-6, 1.5, 100_000)
    bundled = Tail(statistic="part", anchor=-3, spread=1)
    for tail in (Tail.of("part", mixed), bundled.moved_to(mixed, len(mixed))):
        assert 0.005 < (fresh > tail.level(0.01)).mean() < 0.02


def test_few_cases_barely_narrow_a_tail():
    bundled = Tail(statistic="whole", anchor=-20, spread=6)
    moved = bundled.moved_to(np.linspace(-11, -9, 20), 20)
    assert moved.anchor == pytest.approx(-10)
    assert 5 < moved.spread < 6


def test_pairs_connect_through_one_another():
    labels = connected(6, [(4, 1), (0, 2), (2, 4)])
    assert [np.flatnonzero(labels == each).tolist() for each in labels[[0, 3, 5]]] == [
        [0, 1, 2, 4],
        [3],
        [5],
    ]
