from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keygait import KeygaitError, Model, Sample, load_model
from keygait.research.corpora.table import read_sessions
from keygait.research.protocols.recording import as_recorded, on_coarse_clock, presses_only
from keygait.research.protocols.scripts import SIMPLE_DELAYS, type_by_script
from keygait.scoring.scripted import has_fixed_delays
from tests.typists import typing


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.mark.parametrize("gap", [0, 0.1, 2, 30, 100, 137, 20_000, 1e5])
@pytest.mark.parametrize("count", [6, 14, 50, 3000])
def test_a_metronome_is_named_at_any_speed_and_length(model, gap, count):
    press = np.arange(count) * gap
    assert model.scripted(Sample(press)) is True
    assert model.scripted(Sample(press, press + gap / 2, [65] * count))


def test_a_metronome_is_named_through_timer_jitter_and_pauses():
    random = np.random.default_rng(0)
    gaps = 100 + random.uniform(-2, 2, 50)
    gaps[[10, 30]] = 2000
    assert has_fixed_delays(Sample(gaps.cumsum()))


def test_a_key_held_down_is_no_script(model):
    assert not model.scripted(Sample(np.arange(60) * 33, keys=[8] * 60))


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_a_person_in_the_wrong_unit_is_no_script(model, scale):
    typed = typing(3, 0)
    assert not model.scripted(Sample(typed.press * scale, typed.release * scale, typed.codes))


@pytest.mark.parametrize("delays", SIMPLE_DELAYS)
def test_simple_scripts_are_caught_in_50_keystrokes(model, delays):
    random = np.random.default_rng(1)
    scripts = [type_by_script(typing(0, n, 50).codes, delays, random) for n in range(300)]
    assert np.mean([model.scripted(each) for each in scripts]) >= 0.98


@pytest.mark.parametrize("recording", [as_recorded, presses_only, on_coarse_clock])
def test_real_people_are_rarely_flagged(model, data, recording):
    people = read_sessions(data / "neuroqwerty" / "all.parquet")
    visits = [visit for own in people.values() for visit in own]
    windows = [each[start : start + 50] for each in visits for start in range(0, 250, 50)]
    assert np.mean([model.scripted(recording(each)) for each in windows]) < 0.01


def test_a_bundle_may_bring_its_own_detector(model):
    script = type_by_script(typing(0, 0, 50).codes, "uniform", np.random.default_rng(2))
    blind = model.script_detector.model_copy(update={"thresholds": ((1e6, 1e6), (1e6, 1e6))})
    assert model.scripted(script)
    assert not Model(replace(model.bundle).with_document("scripted", blind)).scripted(script)


def test_only_a_sample_is_judged(model):
    with pytest.raises(KeygaitError, match="Sample"):
        model.scripted([1, 2, 3])


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.tuples(st.floats(0, 1e9), st.none() | st.floats(0, 1e9)), min_size=1, max_size=70)
)
def test_any_sample_gets_an_answer(model, rows):
    assert model.scripted(Sample(*map(list, zip(*rows, strict=True)))) in (True, False)


@pytest.mark.parametrize("keystrokes", [100, 400, 1200, 5000])
def test_a_long_script_is_caught_like_a_short_one(keystrokes):
    codes, random = typing(0, 0, keystrokes).codes, np.random.default_rng(0)
    scripts = [type_by_script(codes, "uniform", random) for _ in range(20)]
    assert all(map(load_model().scripted, scripts))
