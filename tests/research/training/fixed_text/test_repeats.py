import numpy as np
import pytest
import torch

from keygait import KeygaitError, Sample
from keygait.research.networks.fixed_text import FixedTextNetwork
from keygait.research.training.fixed_text.learn import to_onnx
from keygait.research.training.fixed_text.practice import as_logins
from keygait.research.training.fixed_text.repeats import Repeats
from keygait.scoring.embedder import open_network
from tests.typists import typing


def telling(person):
    """Its holds give the person and the place, and its gaps the pair of keys."""
    codes = typing(person, 0, 900).codes.astype(float)
    press = np.cumsum(np.roll(codes, 1) * 10 + codes / 10)
    return Sample(press, press + 1000 * (person + 1) + np.arange(900), codes)


@pytest.fixture(scope="module")
def repeats():
    return Repeats({str(person): [telling(person)] for person in range(12)})


@pytest.mark.parametrize("seed", range(5))
def test_everyone_types_the_same_keys_and_no_keystroke_is_used_twice(repeats, seed):
    holds, gaps = repeats.draw(6, 4, 11, np.random.default_rng(seed)).transpose(3, 0, 1, 2)
    np.testing.assert_allclose(gaps, np.broadcast_to(gaps[0, 0], (6, 4, 11)), atol=0.01)
    assert len(np.unique(holds)) == holds.size
    assert np.unique((holds // 1000).reshape(6, -1), axis=1).shape == (6, 1)


def test_too_little_prose_is_named(repeats):
    with pytest.raises(KeygaitError, match="too little prose"):
        repeats.draw(6, 200, 11, np.random.default_rng(0))
    with pytest.raises(KeygaitError, match="key codes"):
        Repeats({"a": [Sample(np.arange(100) * 150)]})


def test_no_person_has_a_clock_of_their_own():
    times, coarse = np.full((8, 4, 10, 2), 150, np.float32), []
    for seed in range(30):
        ticks = as_logins(times, 2, np.random.default_rng(seed))[..., 1] / (1000 / 60)
        coarse.append(np.isclose(ticks, ticks.round(), atol=1e-3).all((1, 2)))
    assert np.any(coarse)
    assert (np.any(coarse, 1) == np.all(coarse, 1)).all()


@torch.no_grad()
def test_the_exported_network_computes_what_training_computes():
    network, random = FixedTextNetwork(8, 8, 1), np.random.default_rng(0)
    session = open_network(to_onnx(network))
    for entries, length in ((1, 8), (4, 11), (20, 40)):
        times = random.lognormal(5, 0.5, (1, entries + 2, length, 2)).astype(np.float32)
        times[random.random(times.shape) < 0.2] = np.nan
        feed = {"enrolled": times[:, :entries], "probes": times[:, entries:]}
        expected = network(*map(torch.from_numpy, feed.values()))
        assert expected.isfinite().all()
        np.testing.assert_allclose(session.run(None, feed)[0], expected, atol=1e-4)
