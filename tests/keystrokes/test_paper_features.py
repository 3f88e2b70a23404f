import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keygait import Sample
from keygait.keystrokes.paper_features import FEATURES

ORIGIN = 1_471_934_383_000
SAMPLE = Sample(
    press_ms=np.array([0, 100, 250]) + ORIGIN,
    release_ms=np.array([80, 270, 300]) + ORIGIN,
    keys=[51, 102, 255],
)
ROWS = {
    "paper": [[0.08, 0.02, 0.1, 0.19, 0.2], [0.17, -0.02, 0.15, 0.03, 0.4], [0.05, 0, 0, 0, 1]],
    "released": [[0.08, 0, 0, 0, 0.2], [0.17, 0.1, 0.19, -0.02, 0.4], [0.05, 0.15, 0.03, 0.02, 1]],
    "pairs": [[0.2, 0.4, 0.08, 0.17, 0.02, 0.1], [0.4, 1, 0.17, 0.05, -0.02, 0.15]],
}
ROWS["portable"] = ROWS["paper"]


@pytest.mark.parametrize("name", FEATURES)
def test_rows_then_zeros(name):
    rows, count = FEATURES[name](SAMPLE, 6), len(ROWS[name])
    np.testing.assert_allclose(rows[:count], ROWS[name], atol=1e-7)
    assert not rows[count:].any()


def test_an_unknown_release_zeroes_only_the_times_that_need_it():
    sample = Sample(press_ms=[0, 100, 250], release_ms=[80, None, 300])
    expected = [[0.08, 0, 0, 0, 0], [0, 0.1, 0, -0.02, 0], [0.05, 0.15, 0, 0, 0]]
    np.testing.assert_allclose(FEATURES["released"](sample, 3), expected)


@given(
    st.lists(st.tuples(st.integers(0, 10**6), st.none() | st.integers(0, 10**6)), min_size=1),
    st.integers(1, 12),
    st.sampled_from(list(FEATURES)),
)
def test_nothing_past_the_length_counts(times, length, name):
    sample = Sample(*map(list, zip(*times, strict=True)))
    rows = FEATURES[name](sample, length)
    assert (len(rows), rows.dtype, np.isfinite(rows).all()) == (length, np.float32, True)
    np.testing.assert_array_equal(rows, FEATURES[name](sample[:length], length))
