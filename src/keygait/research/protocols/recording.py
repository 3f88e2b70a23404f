"""The same typing as a poorer recorder would have caught it."""

from collections.abc import Callable

from keygait.keystrokes.sample import Sample
from keygait.research.protocols.trials import Population
from keygait.scoring.keys import without_keys as without_keys

Recording = Callable[[Sample], Sample]

_FIREFOX_TICK_MS = 1000 / 60


def as_recorded(sample: Sample) -> Sample:
    return sample


def without_releases(sample: Sample) -> Sample:
    return Sample(sample.press, None, sample.codes, sample.device)


def presses_only(sample: Sample) -> Sample:
    return Sample(sample.press, device=sample.device)


def on_coarse_clock(sample: Sample) -> Sample:
    """Times as a clock that ticks every 16.67 ms reads them."""
    press, release = (
        (times / _FIREFOX_TICK_MS).round() * _FIREFOX_TICK_MS
        for times in (sample.press, sample.release)
    )
    return Sample.from_arrays(press, release, sample.codes, sample.device)


def record(people: Population[Sample], recording: Recording) -> dict[str, list[Sample]]:
    return {name: [recording(sample) for sample in own] for name, own in people.items()}
