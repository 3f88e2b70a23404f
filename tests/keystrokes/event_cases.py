"""The cases that event files and the browser recorder must both get right.

In `event_cases.json` an event is its type, its time, and then `key`, `code` and `keyCode`, or
`inputType` and `data`. An object at its end holds any other fields. A keystroke is its key, its
press and its release.
"""

import json
from pathlib import Path

from keygait import Sample
from keygait.files.samples import read_samples

_KEY_FIELDS = ("key", "code", "keyCode")


def browser_event(kind, time, *values):
    more = values[-1] if values and isinstance(values[-1], dict) else {}
    names = ("inputType", "data") if kind == "beforeinput" else _KEY_FIELDS
    fields = dict(zip(names, values, strict=False))
    return {"type": kind, "timeStamp": time, "isTrusted": True, "repeat": False} | fields | more


def read_events(folder, events):
    """The keystrokes alone. The recorder takes pastes from a field, which these cases lack."""
    (folder / "events.json").write_text(json.dumps(events))
    (sample,) = read_samples(folder / "events.json")
    return Sample.from_arrays(sample.press, sample.release, sample.codes, sample.device)


def _case(events, keystrokes, device):
    keys, press, release = zip(*keystrokes, strict=True)
    return [browser_event(*event) for event in events], Sample(press, release, keys, device)


_WRITTEN = json.loads(Path(__file__).with_suffix(".json").read_bytes())
CASES = {name: _case(**case) for name, case in _WRITTEN.items()}
