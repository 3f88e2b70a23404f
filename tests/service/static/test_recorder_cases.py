"""The recorder, run in Node, pairs events exactly as the reader of event files does."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from keygait import Sample
from keygait.keystrokes.quality import TOUCH_HOLD_MS, has_touch_holds
from tests.keystrokes.event_cases import CASES, read_events


def recorded(event_lists):
    if not shutil.which("node"):
        pytest.skip("no node on PATH")
    script = Path(__file__).with_name("replay.mjs")
    printed = subprocess.check_output(["node", script], input=json.dumps(event_lists).encode())
    return [Sample.from_dict(sample).to_dict() for sample in json.loads(printed)]


@pytest.fixture(scope="module")
def samples():
    return dict(zip(CASES, recorded([events for events, _ in CASES.values()]), strict=True))


@pytest.mark.parametrize("case", CASES)
def test_capture_case(case, samples):
    assert samples[case] == CASES[case][1].to_dict()


def test_the_two_agree_on_cases_that_follow_one_another(tmp_path):
    draw, chains = random.Random(0), []
    for _ in range(150):
        chains.append(chain := [])
        for events, _ in draw.sample(list(CASES.values()), 4):
            end = max((event["timeStamp"] for event in chain), default=0)
            start = end + draw.choice([3, 15, 30, 200, 2000])
            chain += [event | {"timeStamp": start + event["timeStamp"]} for event in events]
    assert recorded(chains) == [read_events(tmp_path, chain).to_dict() for chain in chains]


def test_an_hour_of_fast_typing_is_kept_whole():
    (down, up), _ = CASES["one key on ios"]
    presses = range(0, 3_600_000, 100)
    events = [
        event | {"timeStamp": press + delay}
        for press in presses
        for event, delay in ((down, 0), (up, 80))
    ]
    assert recorded([events])[0]["press_ms"] == list(presses)


@pytest.mark.parametrize(("over", "device"), [(-1, "touch"), (0, "physical")])
def test_the_recorder_draws_the_line_of_touch_where_the_verifier_does(over, device):
    (down, up), _ = CASES["one key on ios"]
    holds = [10, 10, TOUCH_HOLD_MS + over, 90, 90]
    events = [
        event | {"timeStamp": 200 * index + delay}
        for index, hold in enumerate(holds)
        for event, delay in ((down, 0), (up, hold))
    ]
    assert recorded([events])[0]["device"] == device
    assert has_touch_holds(holds) == (device == "touch")
