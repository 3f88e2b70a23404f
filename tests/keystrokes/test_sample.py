import math
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keygait import KeygaitError, Sample
from keygait.keystrokes.sample import MAX_KEYSTROKES

keystrokes = st.lists(
    st.tuples(
        st.integers(0, 30).map(lambda n: n * 10.1),
        st.none() | st.integers(-20, 200),
        st.none() | st.integers(0, 255),
    ),
    min_size=1,
    max_size=12,
)
anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=6,
)


def build(rows, origin=0):
    return Sample(
        [origin + press for press, _, _ in rows],
        [None if hold is None else origin + press + hold for press, hold, _ in rows],
        [key for _, _, key in rows],
    )


@given(keystrokes, st.randoms(), st.sampled_from([0, -5000, 1_700_000_000_000]))
def test_origin_and_row_order_change_nothing(rows, random, origin):
    moved = build(random.sample(rows, len(rows)), origin)
    assert moved == build(rows)
    assert hash(moved) == hash(build(rows))


@given(keystrokes)
def test_survives_json_and_pickle(rows):
    sample = build(rows)
    assert Sample.from_json(sample.to_json()) == sample
    assert pickle.loads(pickle.dumps(sample)) == sample


@given(st.fixed_dictionaries({}, optional=dict.fromkeys(Sample([0]).to_dict(), anything)))
def test_any_fields_give_a_sample_or_a_keygait_error(fields):
    try:
        sample = Sample.from_dict(fields)
    except KeygaitError:
        return
    assert len(sample) == len(fields["press_ms"])
    assert np.isfinite(sample.press).all()


def test_a_log_in_release_order_is_sorted_by_press():
    sample = Sample([50, 0], [120, 150], [65, 16])
    assert (sample.keys, sample.holds.tolist()) == ([16, 65], [150, 70])


def test_a_negative_hold_keeps_its_press():
    assert Sample([0, 100], [80, 40]).release_ms == [80, None]


def test_ties_and_zero_holds_are_allowed():
    assert Sample([100, 100, 200], [100, 200, 300]).holds.tolist() == [0, 100, 100]


def test_unix_times_keep_their_milliseconds_in_32_bits():
    sample = Sample([1_700_000_000_000, 1_700_000_000_080])
    assert sample.press.astype(np.float32).tolist() == [0, 80]


@pytest.mark.parametrize("kind", [tuple, np.array, np.float32, np.uint8, pl.Series])
def test_takes_any_sequence_of_numbers(kind):
    assert Sample(kind([90, 10]), kind([5, 60]), kind([65, 66])) == Sample(
        [0, 80], [50, None], [66, 65]
    )


def test_from_arrays_takes_nan_in_32_bits():
    sample = Sample.from_arrays(np.float32([0, 90]), np.float32([np.nan, 150]), np.zeros(2))
    assert sample.release_ms == [None, 150]


def test_shares_no_memory_and_cannot_be_changed():
    keys = np.array([65.0, 66.0])
    sample = Sample([0, 100], keys=keys)
    keys[0] = 90
    assert sample.keys == [65, 66]
    with pytest.raises(ValueError, match="read-only"):
        sample.press[0] = 1


def test_a_slice_is_a_sample_of_its_own():
    sample = Sample([0, 100, 250], [80, None, 300], [65, 66, 67], "touch")
    assert sample[1:] == Sample([0, 150], [None, 200], [66, 67], "touch")
    with pytest.raises(TypeError, match="slices"):
        sample[0]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"press_ms": [0, math.nan]}, "press_ms"),
        ({"press_ms": [0, None]}, "press_ms"),
        ({"press_ms": [0, 10**400]}, "press_ms"),
        ({"press_ms": []}, "press_ms"),
        ({"press_ms": None}, "press_ms"),
        ({"press_ms": "01"}, "press_ms"),
        ({"press_ms": np.zeros((2, 1))}, "press_ms"),
        ({"press_ms": range(MAX_KEYSTROKES + 1)}, "50,000"),
        ({"release_ms": [80, math.inf]}, "release_ms"),
        ({"release_ms": [80, math.nan]}, "release_ms"),
        ({"release_ms": [80]}, "release_ms"),
        ({"release_ms": [80, "90"]}, "release_ms"),
        ({"keys": [77, 88, 99]}, "keys"),
        ({"keys": [77, True]}, "keys"),
        ({"keys": [77, [88]]}, "keys"),
        ({"keys": [77, 88.5]}, "keys"),
        ({"keys": [77, -88]}, "keys"),
        ({"keys": [77, 888]}, "keys"),
        ({"device": "phone"}, "device"),
        ({"device": ["touch"]}, "device"),
        ({"pressure": [77, 88]}, "pressure"),
    ],
)
def test_bad_input_names_its_field_and_no_key(change, named):
    with pytest.raises(KeygaitError, match=named) as raised:
        Sample(**{"press_ms": [0, 100], "keys": [77, 88]} | change)
    assert "77" not in str(raised.value)
    assert "88" not in str(raised.value)


@pytest.mark.parametrize(
    "text",
    ['{"keys": [77,', "[77]", "[" * 100_000, b"\xff\xfe\xfd", "7" * 5000, '{"self": 77}'],
    ids=range(6),
)
def test_bad_json_quotes_nothing(text):
    with pytest.raises(KeygaitError) as raised:
        Sample.from_json(text)
    assert "77" not in str(raised.value)


def test_repr_shows_no_key():
    assert repr(Sample([0], keys=[77])) == "<Sample of 1 keystrokes, physical>"


def test_labels_follow_their_keystrokes_into_press_order_and_into_parts():
    sample = Sample([300, 0, 100, 450], fixed_text=["password", "email", None, "password"])
    assert sample.fixed_text == ("email", None, "password", "password")
    parts = sample.parts()
    assert {label: part.press_ms for label, part in parts.items()} == {
        "email": [0],
        None: [0],
        "password": [0, 150],
    }
    assert parts["password"].fixed_text == sample[2:].fixed_text == "password"
    assert Sample.from_json(sample.to_json()) == sample


def test_pastes_share_the_clock_of_the_presses_and_fall_in_one_slice_each():
    sample = Sample([1000, 1100, 1200], pastes=[(1250, 3), {"at_ms": 900, "characters": 40}])
    assert sample.pastes == ((-100, 40), (250, 3))
    assert (sample[:2].pastes, sample[2:].pastes) == (((-100, 40),), ((50, 3),))
    assert Sample.from_json(sample.to_json()) == sample


@pytest.mark.parametrize(
    "fields",
    [{"fixed_text": bad} for bad in ("", 3, ["a"], ["a", 1], "x" * 65, "a\n", {"a": 1})]
    + [{"pastes": bad} for bad in (3, [3], [[1]], [[1, 0]], [[1, 1.5]], [[None, 1]], ["ab"])],
)
def test_bad_labels_and_pastes_are_refused_by_name(fields):
    with pytest.raises(KeygaitError, match=next(iter(fields))):
        Sample([0, 100], **fields)
