from itertools import combinations, pairwise

import numpy as np
import pytest

from keygait.review.detect.levels import Settings, Tail
from keygait.review.detect.typists import cut


@pytest.mark.parametrize("seed", range(5))
def test_the_cuts_are_the_best_that_trying_them_all_finds(seed):
    random, settings = np.random.default_rng(seed), Settings(shortest_pieces=2)
    points = random.normal(size=(11, 3)) + np.repeat(random.normal(size=(3, 3)), [3, 5, 3], 0)
    price = settings.cut_penalty * np.median(np.square(np.diff(points, axis=0)).sum(1)) / 2

    def cost(edges):
        parts = [points[start:end] for start, end in pairwise(edges)]
        return sum(np.square(part - part.mean(0)).sum() + price for part in parts)

    choices = [[0, *inner, 11] for n in range(5) for inner in combinations(range(1, 11), n)]
    assert cut(points, settings) == min((c for c in choices if min(np.diff(c)) >= 2), key=cost)


def test_levels_are_interpolated_and_keep_rising_past_the_longest_documents():
    tail = Tail(lengths=[100, 400], rates=[0.1, 0.001], levels=[[0, 4], [2, 6]])
    assert tail.at(200, 0.01, growth=1) == pytest.approx(3)
    assert tail.at(4000, 0.1, growth=1) == pytest.approx(2 + np.log(10))
