import numpy as np
import pytest

from keygait import Sample
from keygait.keystrokes.familiarity import unfamiliar, with_detected_device
from keygait.research.corpora.table import read_sessions
from tests.typists import typing

RANDOM = np.random.default_rng(0)


def held(sample, holds):
    return Sample(sample.press, sample.press + holds, sample.codes)


def in_packets(sample):
    arrivals = np.cumsum(RANDOM.uniform(130, 170, 1000))
    press, release = (
        arrivals[np.searchsorted(arrivals, t)] for t in (sample.press, sample.release)
    )
    return Sample(press, release + 1, sample.codes)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda s: held(s, RANDOM.normal(80, 2, len(s))), "constant_holds"),
        (lambda s: held(s, RANDOM.uniform(300, 600, len(s))), "unusual_pace"),
        (lambda s: Sample(np.arange(len(s)) * 153.0), "constant_gaps"),
        (lambda s: Sample(s.press * 40), "unusual_pace"),
        (lambda s: Sample(s.press, [*s.press[1:], None]), "bursts"),
        (in_packets, "bursts"),
    ],
)
def test_timings_that_make_everyone_alike_are_named(change, code):
    assert unfamiliar(typing(0, 0)) is None
    assert unfamiliar(change(typing(0, 0))).code == code


def test_a_phones_holds_make_a_sample_touch_and_missing_holds_do_not():
    sample = typing(0, 0)
    phone = with_detected_device(held(sample, RANDOM.uniform(12, 39, len(sample))))
    assert (phone.device, phone.keys, set(phone.release_ms)) == ("touch", sample.keys, {None})
    for physical in (sample, held(sample, 1), Sample(sample.press)):
        assert with_detected_device(physical) is physical
        assert unfamiliar(physical) is None


@pytest.mark.parametrize("length", [10, 50])
def test_real_typing_is_nearly_always_familiar(data, length):
    people = read_sessions(data / "aalto_desktop/dev.parquet").values()
    samples = [sample[:length] for own in people for sample in own[:4]]
    assert (
        np.mean(
            [unfamiliar(each) is None and with_detected_device(each) is each for each in samples]
        )
        > 0.98
    )
