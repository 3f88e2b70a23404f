"""Fit the detector of scripted typing, on real people and simulated scripts."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from keygait.keystrokes.sample import Sample
from keygait.research.protocols.scripts import SIMPLE_DELAYS, type_by_script
from keygait.scoring.scorer import Floats
from keygait.scoring.scripted import (
    FEWEST_KEYSTROKES,
    SLOT_COUNT,
    SLOTS,
    WINDOW_KEYSTROKES,
    ScriptDetector,
    habits,
)

_UNITS = 48
# Among people who were made more even than any corpus, so real ones are flagged less often.
_FLAGGED = 0.008
_CAUTION = 3.0
_TICKS_MS = (8.0, 15.625, 1000 / 60, 1000 / 30)


def fit_script_detector(
    populations: Sequence[Sequence[Sample]], windows: int = 40_000, seed: int = 0
) -> ScriptDetector:
    """Each population is a list of long samples, and weighs the same."""
    random = np.random.default_rng(seed)
    usual_gaps, usual_holds = _usual_times(populations[0])

    def measure(
        make: Callable[[Sample, np.random.Generator], Sample],
        count: int,
        shortest: int = FEWEST_KEYSTROKES,
    ) -> Floats:
        made = (
            _recorded(make(each, random), random)
            for each in _windows(populations, count, shortest, random)
        )
        return np.array([habits(each, slice(None), usual_gaps, usual_holds) for each in made])

    people, scripts = measure(_evened, windows), measure(_scripted, windows * 2 // 3)
    values = np.concatenate([people, scripts])
    mean, spread = values.mean(0), values.std(0) + 1e-6
    network = MLPClassifier((_UNITS,), alpha=0.03, batch_size=256, max_iter=50, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit((values - mean) / spread, np.arange(len(values)) >= len(people))
    hidden = network.coefs_[0] / spread[:, None]
    bias, output = network.intercepts_[0] - mean @ hidden, network.coefs_[1][:, 0]

    others = measure(_evened, windows // 2, WINDOW_KEYSTROKES)
    outputs = np.maximum(others @ hidden + bias, 0) @ output
    thresholds = np.zeros((2, 2))
    for recorded in product((0, 1), repeat=2):
        thresholds[recorded] = np.quantile(
            outputs[(others[:, -2:] == recorded).all(1)], 1 - _FLAGGED
        )
    tables = usual_gaps, usual_holds, hidden, bias, output, thresholds, np.array(_CAUTION)
    fields = zip(ScriptDetector.model_fields, tables, strict=True)
    return ScriptDetector(**{name: table.round(4).tolist() for name, table in fields})


def _usual_times(samples: Sequence[Sample]) -> tuple[Floats, Floats]:
    """How much longer than a person's median each pair's log gap, and each key's log hold, is."""
    gaps, holds = np.zeros((2, SLOT_COUNT**2)), np.zeros((2, SLOT_COUNT))
    for sample in samples:
        slots = SLOTS[sample.codes]
        pairs = slots[:-1] * SLOT_COUNT + slots[1:]
        for totals, places, times in (
            (gaps, pairs, np.diff(sample.press)),
            (holds, slots, sample.holds),
        ):
            known = times > 0
            if known.any():
                relative = np.log(times[known] / np.median(times[known])).clip(-1, 1)
                totals[0] += np.bincount(places[known], relative, totals.shape[1])
                totals[1] += np.bincount(places[known], minlength=totals.shape[1])
    usual_gaps = (gaps[0] / (gaps[1] + 20)).reshape(SLOT_COUNT, -1)
    usual_holds = holds[0] / (holds[1] + 20)
    usual_gaps[0] = usual_gaps[:, 0] = usual_holds[0] = 0
    return usual_gaps, usual_holds


def _windows(
    populations: Sequence[Sequence[Sample]], count: int, shortest: int, random: np.random.Generator
) -> Iterator[Sample]:
    for place in range(count):
        samples = populations[place % len(populations)]
        sample = samples[int(random.integers(len(samples)))]
        length = max(shortest, round(WINDOW_KEYSTROKES * random.lognormal(0, 0.3)))
        start = random.integers(max(1, len(sample) - length))
        yield sample[start : start + length]


def _scripted(window: Sample, random: np.random.Generator) -> Sample:
    delays = SIMPLE_DELAYS[random.choice(3, p=[0.05, 0.25, 0.7])]
    return type_by_script(window.codes, delays, random)


def _evened(window: Sample, random: np.random.Generator) -> Sample:
    """The window as someone might type it who knew the text by heart, or used two thumbs.

    The corpora that the detector learns from hold neither, and both are more even than essays.
    """
    gaps, holds, codes = np.diff(window.press, prepend=0), window.holds, window.codes
    usual = np.median(gaps) + 1
    if random.random() < 0.5:
        fluent = gaps < usual * random.uniform(2.5, 6)
        gaps = np.where(fluent, gaps, random.choice(gaps[fluent], len(gaps)))
    if random.random() < 0.4:
        gaps = usual * (gaps / usual) ** random.uniform(0.7, 1) + random.uniform(0, 80)
    if random.random() < 0.1:
        # On glass, holds hardly depend on the key.
        holds = random.uniform(50, 110) * random.lognormal(0, random.uniform(0.08, 0.3), len(gaps))
    elif random.random() < 0.05:
        holds = random.exponential(random.uniform(1, 8), len(gaps))
    if random.random() < 0.1:
        # Another language or layout makes other pairs of keys the quick ones.
        codes = np.where(codes >= 65, random.permutation(26)[codes % 26] + 65, codes)
    press = np.cumsum(gaps * random.lognormal(0, 0.15))
    return Sample.from_arrays(press.round(), (press + holds).round(), codes)


def _recorded(window: Sample, random: np.random.Generator) -> Sample:
    """Without keys, without releases or on a coarse clock, some of the time."""
    press, release, codes = window.press, window.release, window.codes
    if random.random() < 0.2:
        tick = random.choice(_TICKS_MS)
        press, release = ((times // tick * tick).round() for times in (press, release))
    if random.random() < 0.3:
        codes = np.zeros_like(codes)
    if random.random() < 0.3:
        release = np.full_like(release, np.nan)
    return Sample.from_arrays(press, release, codes)
