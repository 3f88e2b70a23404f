"""What browsers and key loggers really send, read from a file of events."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keygait import KeygaitError, Sample
from keygait.keystrokes.events import Event, pair_events, second_keydowns
from tests.keystrokes.event_cases import CASES, read_events


def event(kind):
    return lambda time, key=None, code=None, **more: {
        "type": kind,
        "timeStamp": time,
        "key": key,
        "code": code,
        **more,
    }


down, up = event("keydown"), event("keyup")
A = [down(1000, "a", "KeyA"), up(1080, "a", "KeyA")]
ONLY_A = Sample([0], [80], [65])
# A logger may leave out what a browser always gives.
LOGGER_CASES = {
    "named keys without a code": (
        [down(0, "Dead"), down(40, "BrowserBack"), up(60, "Dead"), up(90, "BrowserBack")],
        Sample([0, 40], [60, 90]),
    ),
    "shift released first, without a code": (
        [down(0, "Shift"), down(50, "A"), up(90, "Shift"), up(120, "a")],
        Sample([0, 50], [90, 120], [16, 65]),
    ),
    "auto-repeat without a flag": (
        [down(0, "a"), down(500, "a"), down(530, "a"), up(540, "a")],
        Sample([0], [540], [65]),
    ),
    "no releases at all": ([down(0, "l"), down(150, "l")], Sample([0, 150], None, [76, 76])),
    "android without releases": (
        [down(time, "Unidentified", keyCode=229) for time in (0, 12, 150, 300)],
        Sample([0, 150, 300], device="touch"),
    ),
    "other events": ([event("mousedown")(0), event("keypress")(1001, "a", "KeyA"), *A], ONLY_A),
    "events out of order": (A[::-1], ONLY_A),
}


@pytest.mark.parametrize("case", CASES | LOGGER_CASES)
def test_capture_case(case, tmp_path):
    events, expected = (CASES | LOGGER_CASES)[case]
    assert read_events(tmp_path, events).to_dict() == expected.to_dict()


@pytest.mark.parametrize(
    "item",
    [event("beforeinput")(0, data="hello", inputType="insertFromPaste"), down(0)],
)
def test_text_without_presses_is_not_enough_typing(item, tmp_path):
    with pytest.raises(KeygaitError, match="not enough typing"):
        read_events(tmp_path, [item])


def test_seconds_are_not_taken_for_a_touch_screen():
    events = [Event("down", 0, 65), Event("up", 0.08, 65), Event("down", 0.2, 66)]
    assert pair_events(events).device == "physical"


def test_only_unnamed_keys_are_taken_for_second_keydowns():
    press = np.array([0.0, 18, 29, 300, 327, 357, 500, 505])
    release = press + np.array([14, 7, 6, 24, 6, np.nan, 2, 2])
    codes = np.array([229] * 6 + [65, 66])
    assert np.flatnonzero(second_keydowns(press, release, codes)).tolist() == [1, 2, 4]


@given(
    st.lists(st.tuples(st.integers(20, 300), st.integers(40, 500)), min_size=1, max_size=26),
    st.randoms(),
)
def test_keystrokes_survive_becoming_events(timings, random):
    rows, events, press = [], [], 0
    for key, (gap, hold) in enumerate(timings, 65):
        press += gap
        rows.append((press, press + hold, key))
        events += [Event("down", press, key), Event("up", press + hold, key)]
    random.shuffle(events)
    assert pair_events(events) == Sample(*zip(*rows, strict=True))
