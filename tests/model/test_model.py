import numpy as np
import pytest

from keygait import KeygaitError, Sample, load_model
from keygait.calibration.documents import people_needed
from keygait.calibration.watch import STEP_KEYSTROKES, WatchState
from keygait.model.model import BUNDLED
from keygait.scoring.embedding import Embedding, pool
from tests.typists import typing


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.fixture(scope="module")
def template(model):
    return model.enrol([typing(0, number) for number in range(5)])


def test_the_bundled_model_is_small_and_credits_its_data(model):
    assert sum(path.stat().st_size for path in BUNDLED.iterdir()) < 3_000_000
    assert all(name in model.bundle.card for name in ("KLiCKe", "CC BY 4.0", "neuroQWERTY"))
    assert model.devices == ("physical",)


def test_the_matrix_holds_the_single_scores(model, template):
    templates = [template, model.enrol([typing(1, 0, 15)])]
    probes = [typing(0, 9, 40), typing(1, 9, 200), typing(2, 9, 40)]
    singles = [[model.score(each, probe) for probe in probes] for each in templates]
    np.testing.assert_allclose(model.score_matrix(templates, probes), singles, atol=1e-3)
    assert model.score_matrix(templates, []).shape == (2, 0)
    assert model.score_matrix([], probes).shape == (0, 3)


@pytest.mark.parametrize(
    "sample",
    [
        Sample([0]),
        Sample([5, 5, 5], [5, 5, 5], [16, 16, 16]),
        Sample([0, 1e15], [1e15, 2e15]),
        Sample(typing(0, 9).press),
    ],
)
def test_any_valid_sample_enrols_and_scores(model, template, sample):
    assert np.isfinite(model.score_matrix([template, model.enrol([sample])], [sample])).all()


def test_unix_times_out_of_order_give_the_same_score(model, template):
    clean = typing(0, 9)
    moved = Sample(clean.press[::-1] + 1.7e12, clean.release[::-1] + 1.7e12, clean.codes[::-1])
    assert model.score(template, moved) == model.score(template, clean)


def test_all_of_a_long_sample_counts(model):
    sample = typing(0, 9, 3000)
    (whole,) = model.embed([sample])
    thirds = pool(model.embed([sample[start : start + 1000] for start in (0, 1000, 2000)]))
    assert whole.keystrokes == 3000
    np.testing.assert_allclose(whole.vector, thirds.vector, atol=1e-5)


def test_stricter_rates_have_higher_thresholds(model, template):
    levels = [model.threshold(template, fmr) for fmr in (0.5, 0.1, 0.03, 0.01, 0.001)]
    assert np.all(np.diff(levels) > 0)
    assert model.alarm_limit(template, 0.3) > model.alarm_limit(template, 10)


@pytest.mark.parametrize("fmr", [0, 1, -0.1, 0.9, 1e-6, float("nan"), "0.01", True, None])
def test_a_rate_that_the_data_cannot_back_is_refused(model, template, fmr):
    with pytest.raises(KeygaitError, match="fmr"):
        model.threshold(template, fmr)


def test_people_needed():
    assert [people_needed(fmr) for fmr in (0.01, 0.001)] == [25, 78]


def test_touch_is_scored_but_has_no_threshold_and_never_meets_physical(model, template):
    touch = model.enrol([typing(0, 0, device="touch")])
    assert np.isfinite(model.score(touch, typing(0, 1, device="touch")))
    with pytest.raises(KeygaitError, match="calibrate"):
        model.threshold(touch)
    with pytest.raises(KeygaitError, match="never mixed"):
        model.score(template, typing(0, 1, device="touch"))


@pytest.mark.parametrize("samples", [[], None, typing(0, 0), [{"press_ms": [0]}]])
def test_enrolling_needs_a_list_of_samples(model, samples):
    with pytest.raises(KeygaitError, match="sample"):
        model.enrol(samples)


def test_pooling_weighs_each_value_by_its_evidence(model):
    (like,) = model.embed([typing(0, 0)])
    one = Embedding(np.float32([1, 1]), np.float32([3, 1]), like.extent, "physical")
    other = Embedding(np.float32([5, 5]), np.float32([1, 3]), like.extent, "physical")
    pooled = Embedding.from_bytes(pool([one, other]).to_bytes())
    assert (pooled.vector.tolist(), pooled.weights.tolist()) == ([2, 4], [4, 4])
    assert pooled.keystrokes == 2 * like.keystrokes


def test_a_watch_gathers_short_pieces_and_bounds_each_step(model, template):
    stranger = typing(7, 0, STEP_KEYSTROKES)
    first, second = model.embed([stranger[:10], stranger[10:]])
    state = WatchState.from_bytes(model.watch(template, WatchState(), first).to_bytes())
    assert (state.evidence, state.keystrokes) == (0, 10)
    state = model.watch(template, state, second)
    assert 0 < state.evidence <= model.bundle.calibrations["physical"].most_evidence
    assert (state.keystrokes, state.pending) == (STEP_KEYSTROKES, None)
