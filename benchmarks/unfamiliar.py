"""Do thresholds hold when everyone's typing is changed in the same way?

    python benchmarks/unfamiliar.py $KEYGAIT_DATA/aalto_desktop/test.parquet

Everyone enrols five samples of 50 keystrokes, and 1% of impostors are asked to pass. The FMR of
scores counts every trial, as `Model.score` and `Model.threshold` give it. That of decisions counts
no match for a sample that a verifier would refuse, and nor does the owners' column. The bundled
network was trained on random changes of the kinds that are marked.
"""

import argparse
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from keygait import Sample, load_model, metrics
from keygait.cli.output import percent, print_table
from keygait.keystrokes.familiarity import unfamiliar, with_detected_device
from keygait.keystrokes.keycodes import key_code
from keygait.keystrokes.quality import fault
from keygait.research.corpora.table import read_sessions
from keygait.research.protocols.recording import (
    as_recorded,
    presses_only,
    without_keys,
    without_releases,
)
from keygait.research.protocols.samples import protocol_samples
from keygait.research.protocols.trials import make_trials

RANDOM = np.random.default_rng(0)
LETTERS = np.arange(65, 91)


def keyed(change):
    return lambda s: Sample.from_arrays(s.press, s.release, change(s.codes))


def mapped(new, old=LETTERS):
    table = np.arange(256)
    table[old] = new
    return keyed(table.__getitem__)


def layout(typed, reported):
    return mapped(list(map(key_code, reported)), list(map(key_code, typed)))


def permuted(seed):
    return mapped(np.random.default_rng(seed).permutation(LETTERS))


def timed(change):
    return lambda s: Sample.from_arrays(change(s.press), change(s.release), s.codes)


def late(draw, *parameters):
    return timed(lambda times: times + draw(*parameters, len(times)))


def held(holds):
    return lambda s: Sample.from_arrays(s.press, s.press + holds(s), s.codes)


def in_order(mean_ms):
    """Jitter on a link that never lets one event overtake another."""

    def change(sample):
        events = np.concatenate([sample.press, sample.release])
        order = np.argsort(events)
        delays = RANDOM.exponential(mean_ms, len(events))
        events[order] = np.maximum.accumulate(events[order] + delays)
        return Sample.from_arrays(*events.reshape(2, -1), sample.codes)

    return change


def in_batches(sample):
    arrivals = np.cumsum(RANDOM.uniform(60, 100, int(sample.press[-1] / 60) + 200))
    return timed(lambda times: np.append(arrivals, np.nan)[np.searchsorted(arrivals, times)])(
        sample
    )


def both(first, second):
    return lambda sample: second(first(sample))


TRAINED = {
    "As typed": as_recorded,
    "No keys": without_keys,
    "No holds": without_releases,
    "Neither keys nor holds": presses_only,
    "Letters permuted": permuted(1),
    "Letters permuted another way": permuted(2),
    "Dvorak": layout(ascii_lowercase + ";,.'", "axje.uidchtnmbrl'poygk,qf;swv-"),
    "AZERTY": layout("aqzwm;", "qawz;m"),
    "Half of the letters masked": mapped(88, LETTERS[::2]),
    "Jitter, exponential, mean 15 ms": late(RANDOM.exponential, 15),
    "Jitter, exponential, mean 40 ms": late(RANDOM.exponential, 40),
    "Jitter, uniform to 100 ms": late(RANDOM.uniform, 0, 100),
    "Random holds of 20 to 60 ms": held(lambda s: RANDOM.uniform(20, 60, len(s))),
    "Holds of 100 ms, give or take 10": held(lambda s: RANDOM.normal(100, 10, len(s))),
    "Holds log-normal around 90 ms": held(lambda s: RANDOM.lognormal(4.5, 0.3, len(s))),
    "Holds 50 ms longer": held(lambda s: s.holds + 50),
    "Twice as slow": timed(lambda times: times * 2),
    "Keys one row out of step": keyed(lambda codes: np.roll(codes, 1)),
    "Holds that are half the gap": held(lambda s: np.diff(s.press, append=np.nan) / 2),
    "Half of the releases lost": held(lambda s: s.holds * RANDOM.choice([1, np.nan], len(s))),
    "Permuted, with 15 ms of jitter": both(permuted(3), late(RANDOM.exponential, 15)),
}
UNTRAINED = {
    "Letters masked as q": mapped(81),
    "Letters masked as e": mapped(69),
    "Character codes": mapped(LETTERS + 32),
    "Only digits": mapped(48 + LETTERS % 10),
    "Only vowels": mapped(np.resize([65, 69, 73, 79, 85], 26)),
    "Every code one higher": keyed(lambda codes: codes + 1),
    "Hashed codes": mapped(RANDOM.permutation(255) + 1, np.arange(1, 256)),
    "Random letters": keyed(lambda codes: RANDOM.choice(LETTERS, len(codes))),
    "Keys in reverse order": keyed(lambda codes: codes[::-1]),
    "Jitter, Gaussian, 25 ms": late(RANDOM.normal, 0, 25),
    "Jitter in order, mean 15 ms": in_order(15),
    "Jitter in order, mean 40 ms": in_order(40),
    "Batches every 60 to 100 ms": in_batches,
    "A clock of 32 ms": timed(lambda times: times // 32 * 32),
    "A clock of 45 ms": timed(lambda times: times // 45 * 45),
    "Releases late by 30 ms on average": held(lambda s: s.holds + RANDOM.exponential(30, len(s))),
    "Holds one row out of step": held(lambda s: np.roll(s.holds, 1)),
    "Holds capped at 70 ms": held(lambda s: np.minimum(s.holds, 70)),
    "Holds shuffled": held(lambda s: RANDOM.permutation(s.holds)),
    "Releases taken for presses": lambda s: Sample(np.fmax(s.press, s.release), None, s.codes),
}


class Figures(NamedTuple):
    eer: float
    fmr_of_scores: float
    decided: float
    fmr: float
    owners: float


def is_decided(sample):
    return not fault(sample) and with_detected_device(sample) is sample and not unfamiliar(sample)


def measure(model, people, change):
    trials = make_trials({name: list(map(change, own)) for name, own in people.items()}, 5)
    templates = list(map(model.enrol, trials.enrolments))
    scores = model.score_matrix(templates, trials.probes)
    passed = scores >= [[model.threshold(template)] for template in templates]
    decided = np.array(list(map(is_decided, trials.probes)))
    matched, impostor = passed & decided, ~trials.genuine
    return Figures(
        metrics.eer(scores[trials.genuine], scores[impostor]),
        passed[impostor].mean(),
        decided.mean(),
        matched[impostor].mean(),
        matched[trials.genuine].mean(),
    )


def main(options):
    model = load_model(options.model)
    people = protocol_samples(read_sessions(options.table), options.length, 5)
    rows = [
        [name, "yes" * (name in TRAINED), *map(percent, measure(model, people, change))]
        for name, change in (TRAINED | UNTRAINED).items()
    ]
    header = ["EER", "FMR of scores", "decided", "FMR of decisions", "owners"]
    print_table(["Everyone's typing", "trained", *header], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", type=Path)
    parser.add_argument("--model", type=Path, metavar="BUNDLE", help="default: the bundled one")
    parser.add_argument("--length", type=int, default=50, help="keystrokes in a sample")
    main(parser.parse_args())
