"""Simulate typists, for the demos and the tests. No accuracy figure may rest on them.

Each person has a tempo, a hold for every key and a latency for every pair of keys. They are
steadier and further apart than real people.
"""

from functools import cache
from statistics import NormalDist

import numpy as np

from keygait.keystrokes.sample import Device, Sample

SENTENCES = (
    "the train was late again so we walked along the river into town.",
    "please send me the notes from this morning when you have a minute.",
    "there is a small shop on the corner that sells bread and fresh fruit.",
    "it rained all night, and in the morning the garden was full of leaves.",
    "we should meet next week to talk about the plans for the new kitchen.",
    "nobody knew where the key had gone until the dog brought it back.",
    "the best part of the trip was the long evening on the quiet beach.",
    "she said that the report would be ready before the end of the month.",
    "if the weather holds we can eat outside and watch the boats come in.",
    "thank you for the parcel, which arrived just in time for the party.",
    "most of the students thought that the second question was the hardest.",
    "turn left at the station and keep going until you reach the old bridge.",
)
_PUNCTUATION = {",": 188, ".": 190, "@": 50}
_SPACE = 32


def key_code(character: str) -> int:
    """The browser `keyCode` of a letter, digit, space, comma, full stop or @."""
    return _PUNCTUATION.get(character, ord(character.upper()))


@cache
def _habits(person: int) -> tuple[np.ndarray, np.ndarray]:
    """A person's median hold for each key, and median latency for each pair, in ms."""
    rng = np.random.default_rng([1, person])
    # Irrational steps spread any few consecutive people over both ranges, where draws could clump.
    tempo, weight = (
        NormalDist().inv_cdf(0.03 + 0.94 * ((start + person * step) % 1))
        for start, step in ((0.25, 0.381966), (0.8, 0.414214))
    )
    holds = 98 * np.exp(0.25 * weight + rng.normal(0, 0.2, 256))
    leaving, reaching = rng.normal(0, 0.17, (2, 256))
    pairs = leaving[:, None] + reaching + rng.normal(0, 0.25, (256, 256))
    latencies = 160 * np.exp(0.3 * tempo + pairs)
    latencies[_SPACE] *= rng.uniform(1.0, 1.5)
    return holds.astype(np.float32), latencies.astype(np.float32)


def type_text(person: int, sample: int, text: str, device: Device = "physical") -> Sample:
    """One attempt at `text`. Each `sample` number is another attempt."""
    rng = np.random.default_rng([2, person, sample])
    keys = np.array([key_code(character) for character in text])
    before = np.roll(keys, 1)
    holds, latencies = _habits(person)
    gaps = latencies[before, keys] * rng.lognormal(0, 0.16, len(keys))
    hesitates = (before == _SPACE) & (rng.random(len(keys)) < 0.08)
    press = np.cumsum(gaps + hesitates * rng.exponential(250, len(keys)))
    release = press + holds[keys] * rng.lognormal(0, 0.09, len(keys))
    for key in set(keys):
        # A key comes up before it can go down again.
        uses = np.flatnonzero(keys == key)
        latest = press[uses[:-1]] + 0.8 * np.diff(press[uses])
        release[uses[:-1]] = np.minimum(release[uses[:-1]], latest)
    return Sample(press.round(), release.round(), keys, device)


def typing(person: int, sample: int, keystrokes: int = 60, device: Device = "physical") -> Sample:
    """A simulated person typing ordinary sentences. Equal arguments give an equal sample."""
    rng = np.random.default_rng([3, person, sample])
    chosen = rng.integers(len(SENTENCES), size=keystrokes // min(map(len, SENTENCES)) + 1)
    text = " ".join(SENTENCES[index] for index in chosen)
    return type_text(person, sample, text[:keystrokes], device)
