"""What a warm `Verifier.verify` costs with much enrolled, with history, and on a login.

Usage: python -m benchmarks.verify_costs

The cases take turns, so that they share whatever else the machine is doing. The typist is
simulated, and every probe is new. A login is an e-mail address and a password, without key codes.
"""

import sys
import time
from statistics import median

import numpy as np

from benchmarks import workload
from examples.make_typists import type_text
from keygait import Sample, Verifier

FIELDS = {"email": "ann.lee.at.example.org", "password": "blue lantern"}


def sentence(number: int) -> Sample:
    return workload.probe(0, number)


def password(number: int) -> Sample:
    typed = type_text(0, number, FIELDS["password"])
    return Sample(typed.press, typed.release, fixed_text="password")


def login(number: int) -> Sample:
    typed = type_text(0, number, "".join(FIELDS.values()))
    labels = np.repeat(list(FIELDS), [len(text) for text in FIELDS.values()]).tolist()
    return Sample(typed.press, typed.release, fixed_text=labels)


# What is typed, how many samples are enrolled, and whether history is on.
CASES = {
    "a sentence, 5 enrolled": (sentence, 5, False),
    "a sentence, 1,000 enrolled": (sentence, 1000, False),
    "a sentence, history on": (sentence, 5, True),
    "a password, 5 enrolled": (password, 5, False),
    "a password, 1,000 enrolled": (password, 1000, False),
    "a login of two fields": (login, 5, False),
}

if __name__ == "__main__":
    parser = workload.options(__doc__)
    parser.add_argument("--calls", type=int, default=500)
    asked = parser.parse_args()
    with (
        workload.new_store(asked.db) as (url, key_file),
        Verifier(url, key_file=key_file) as plain,
        Verifier(url, plain.model, key_file=key_file, history_days=30) as recording,
    ):
        for name, (typed, enrolled, _) in CASES.items():
            plain.enrol(name, map(typed, range(enrolled)))
        seconds: dict[str, list[float]] = {name: [] for name in CASES}
        for number in range(1000, 1000 + asked.calls):
            for name, (typed, _, history) in CASES.items():
                sample, started = typed(number), time.process_time()
                result = (recording if history else plain).verify(name, sample)
                if result.threshold is not None:
                    seconds[name].append(time.process_time() - started)
    if min(map(len, seconds.values())) < 0.9 * asked.calls:
        sys.exit("too many probes got no decision")
    first, *_ = medians = [median(taken) for taken in seconds.values()]
    for name, taken in zip(CASES, medians, strict=True):
        print(f"{name:28} {1000 * taken:.2f} ms of CPU, {taken / first:.2f} times the first")
