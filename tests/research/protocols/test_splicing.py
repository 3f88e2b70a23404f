import numpy as np
import pytest

from keygait import Sample, load_model
from keygait.calibration.watch import WatchState
from keygait.research.protocols.splicing import Splices
from tests.typists import typing


def test_alarms_and_delays_follow_the_cumulative_sum():
    own = np.array([[1.0] * 9 + [-1], [-2.0] * 5 + [np.nan] * 5])
    splices = Splices([], own, intruders=np.array([[[-1.0, -1, -1]], [[5.0, -1, np.nan]]]))
    assert splices.genuine_keystrokes == 15 * 20
    assert splices.false_alarms(3) == 10_000 * 2 / 300
    assert splices.false_alarms(splices.limit_for(0)) == 0
    assert splices.delays(np.array([3.0, 3.0])).tolist() == [[40], [np.inf]]


def test_it_sums_what_a_watch_sums_and_skips_what_a_watch_skips():
    model, essay = load_model(), typing(1, 0, 800)
    held_down = Sample(np.arange(40) * 33, keys=[65] * 40)
    first = typing(0, 0, 500), typing(0, 1, 200), held_down
    splices = Splices.of(model, {"first": first, "second": [essay]})
    state = WatchState()
    for step in model.embed([essay[500:520], essay[520:540]]):
        state = model.watch(splices.templates[0], state, step)
    assert 0 < state.evidence == pytest.approx(-splices.intruders[0, 0, :2].sum(), abs=1e-3)
    assert splices.own[0, 10:12].tolist() == [0, 0]
