import keygait
from keygait import Sample
from keygait.keystrokes.events import Event, pair_events
from keygait.keystrokes.simulated import typing

OWN = typing(3, 0, 300)


def with_bursts(keys):
    """The simulated typing, with a burst soon after every third press."""
    rows = list(zip(OWN.press_ms, OWN.release_ms, OWN.keys, strict=True))
    for press in OWN.press[1::3]:
        rows += [(press + 6 + n / 2, press + 6.3 + n / 2, key) for n, key in enumerate(keys)]
    return sorted(rows)


def test_an_input_method_s_rewrites_are_not_keystrokes():
    sample = Sample(*zip(*with_bursts([8, 8, 231, 65]), strict=True))
    assert sample == OWN
    assert keygait.review(sample).code == "nobody_known"


def test_they_are_no_sign_of_a_touch_screen_in_an_event_log():
    events = [
        Event(kind, time, key)
        for press, release, key in with_bursts([8, 8, 231, 231])
        for kind, time in (("down", press), ("up", release))
    ]
    assert pair_events(events) == OWN


def test_a_script_s_bursts_stay():
    assert len(Sample(*zip(*with_bursts([231, 231]), strict=True))) == 500
    assert len(Sample(*zip(*with_bursts([8] + [231] * 30), strict=True))) == 3400
