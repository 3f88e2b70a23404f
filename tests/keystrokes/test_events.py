"""What browsers and key loggers really send, read from a file of events."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keygait import KeygaitError, Sample
from keygait.files.samples import read_samples
from keygait.keystrokes.events import Event, pair_events


def event(kind):
    return lambda time, key=None, code=None, **more: {
        "type": kind,
        "timeStamp": time,
        "key": key,
        "code": code,
        **more,
    }


down, up, blur = event("keydown"), event("keyup"), event("blur")


def text(time, data, change="insertText"):
    return {"type": "beforeinput", "timeStamp": time, "data": data, "inputType": change}


def compose(time, data):
    return text(time, data, "insertCompositionText")


def tap(time, *changes):
    unnamed = {"key": "Unidentified", "code": "", "keyCode": 229}
    return [down(time, **unnamed), *changes, up(time + 2, **unnamed)]


A = [down(1000, "a", "KeyA"), up(1080, "a", "KeyA")]
ONLY_A = Sample([0], [80], [65])
CASES = {
    "android keyboard": (
        [
            *tap(0, text(1, "h")),
            *tap(200, text(201, "word")),
            *tap(400, text(401, None, "deleteContentBackward")),
        ],
        Sample([0, 200, 400], None, [72, None, 8], "touch"),
    ),
    "android composition": (
        [compose(0, "h"), compose(170, "hi")],
        Sample([0, 170], None, [72, 73], "touch"),
    ),
    "android composition with presses": (
        [*tap(0, compose(1, "h")), *tap(170, compose(171, "hi")), *tap(300, compose(301, "h"))],
        Sample([0, 170, 300], None, [72, 73, 8], "touch"),
    ),
    "ios keyboard": ([down(0, "a"), up(4, "a")], Sample([0], None, [65], "touch")),
    "ime": (
        [down(0, "Process", "KeyN", keyCode=229), compose(1, "n"), up(70, "n", "KeyN", keyCode=78)],
        Sample([0], [70], [78]),
    ),
    "ime in safari": (
        [compose(0, "n"), down(2, "n", "KeyN", keyCode=229), up(72, "n", "KeyN")],
        Sample([0], [70], [78]),
    ),
    "dead key": (
        [
            down(0, "Dead", "Quote"),
            up(60, "Dead", "Quote"),
            down(150, "é", "KeyE"),
            up(210, "e", "KeyE"),
        ],
        Sample([0, 150], [60, 210], [222, 69]),
    ),
    "letters beyond the us layout": (
        [down(0, "Ж"), down(50, "ы"), up(90, "ж"), up(120, "ы")],
        Sample([0, 50], [90, 120]),
    ),
    "named keys without a code": (
        [down(0, "Dead"), down(40, "BrowserBack"), up(60, "Dead"), up(90, "BrowserBack")],
        Sample([0, 40], [60, 90]),
    ),
    "auto-repeat": (
        [down(0, "a", repeat=False), down(500, "a", repeat=True), up(540, "a")],
        Sample([0], [540], [65]),
    ),
    "auto-repeat without a flag": (
        [down(0, "a"), down(500, "a"), down(530, "a"), up(540, "a")],
        Sample([0], [540], [65]),
    ),
    "a lost release": (
        [down(0, "a"), down(100, "b"), up(150, "b"), down(200, "a"), up(260, "a")],
        Sample([0, 100, 200], [None, 150, 260], [65, 66, 65]),
    ),
    "no releases at all": ([down(0, "l"), down(150, "l")], Sample([0, 150], None, [76, 76])),
    "a release from before the recording": ([up(900, "Tab", "Tab"), *A], ONLY_A),
    "rollover": (
        [down(0, "t"), down(60, "h"), up(90, "t"), up(140, "h")],
        Sample([0, 60], [90, 140], [84, 72]),
    ),
    "blur": ([down(0, "Alt", "AltLeft"), blur(90), *A], ONLY_A),
    "macos meta": (
        [down(0, "Meta"), down(80, "c"), up(200, "Meta"), down(400, "c"), up(470, "c")],
        Sample([0, 400], [200, 470], [91, 67]),
    ),
    "shift released first": (
        [down(0, "Shift"), down(50, "A"), up(90, "Shift"), up(120, "a")],
        Sample([0, 50], [90, 120], [16, 65]),
    ),
    "both shifts": (
        [
            down(0, "Shift", "ShiftLeft"),
            down(50, "Shift", "ShiftRight"),
            up(90, "Shift", "ShiftLeft"),
        ],
        Sample([0, 50], [90, None], [16, 16]),
    ),
    "macos caps lock": ([down(0, "CapsLock"), up(9000, "CapsLock")], Sample([0], None, [20])),
    "windows altgr": (
        [
            down(0, "Control", "ControlLeft", keyCode=17),
            down(0, "AltGraph", "AltRight", keyCode=18),
            up(90, "Control", "ControlLeft", keyCode=17),
            up(90, "AltGraph", "AltRight", keyCode=18),
        ],
        Sample([0], [90], [18]),
    ),
    "chrome autofill": ([{"type": "keydown"}, {"type": "keyup", "timeStamp": 5}, *A], ONLY_A),
    "paste and autocorrect": (
        [text(0, "hello", "insertFromPaste"), text(5, "I", "insertReplacementText"), *A],
        ONLY_A,
    ),
    "coarse timer": (
        [down(100, "a"), up(100, "a"), down(200, "b"), up(300, "b")],
        Sample([0, 100], [0, 200], [65, 66]),
    ),
    "firefox key code": (
        [down(0, "-", "Minus", keyCode=173), up(80, "-", "Minus", keyCode=173)],
        Sample([0], [80], [189]),
    ),
    "synthetic event": ([down(0, "b", "KeyB", isTrusted=False), *A], ONLY_A),
    "other events": ([event("mousedown")(0), event("keypress")(1001, "a", "KeyA"), *A], ONLY_A),
    "events out of order": (A[::-1], ONLY_A),
}


def read(folder, events):
    (folder / "events.json").write_text(json.dumps(events))
    return read_samples(folder / "events.json")


@pytest.mark.parametrize("case", CASES)
def test_capture_case(case, tmp_path):
    events, expected = CASES[case]
    assert [sample.to_dict() for sample in read(tmp_path, events)] == [expected.to_dict()]


@pytest.mark.parametrize(
    "events", [[text(0, "hello", "insertFromPaste")], [{"type": "keydown", "timeStamp": 0}]]
)
def test_text_without_presses_is_not_enough_typing(events, tmp_path):
    with pytest.raises(KeygaitError, match="not enough typing"):
        read(tmp_path, [item | {"key": None} for item in events])


def test_seconds_are_not_taken_for_a_touch_screen():
    events = [Event("down", 0, 65), Event("up", 0.08, 65), Event("down", 0.2, 66)]
    assert pair_events(events).device == "physical"


@given(
    st.lists(st.tuples(st.integers(20, 300), st.integers(10, 500)), min_size=1, max_size=26),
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
