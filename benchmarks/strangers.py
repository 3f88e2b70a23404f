"""How often another person's typing is kept out of a profile, and how often the owner's is.

Usage: python -m benchmarks.strangers TABLE.parquet... [--people 200]

Each person gives five samples of 50 keystrokes, spread evenly over all their sessions, so where
there are several days the samples are days apart. Sessions too short for free typing are taken for
entries of a password. The stranger is the next person in the table.
"""

import argparse
from pathlib import Path

import numpy as np

from keygait import Result, Sample, Verifier
from keygait.cli.output import percent, print_table
from keygait.keystrokes.quality import MIN_KEYSTROKES, fault
from keygait.research.corpora.table import read_sessions

SAMPLES, LENGTH = 5, 50
HEADERS = [
    "table",
    "people",
    "auto: an owner's sample refused",
    "auto: a stranger's fifth refused",
    "enrol: an owner's sample withheld",
    "enrol: three and three noticed",
]


def samples_of(sessions: list[Sample]) -> list[Sample]:
    if max(map(len, sessions)) < MIN_KEYSTROKES:
        cut = [Sample(each.press, each.release, fixed_text="password") for each in sessions]
    else:
        runs = (
            each[start : start + LENGTH]
            for each in sessions
            for start in range(0, max(1, len(each) - LENGTH + 1), LENGTH)
        )
        cut = [run for run in runs if not fault(run)]
    return cut[:: max(1, len(cut) // SAMPLES)][:SAMPLES]


def measure(verifier: Verifier, number: int, own: list[Sample], other: list[Sample]) -> list[float]:
    answers = [verifier.auto(f"auto {number}", sample) for sample in own]
    verifier.enrol(f"victim {number}", own[:-1], vouched=True)
    return [
        np.mean([isinstance(answer, Result) for answer in answers[1:]]),
        isinstance(verifier.auto(f"victim {number}", other[-1]), Result),
        len(verifier.enrol(f"enrol {number}", own).withheld) / SAMPLES,
        bool(verifier.enrol(f"mixed {number}", own[:3] + other[:3]).withheld),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--people", type=int, default=200, help="at most, from each table")
    asked = parser.parse_args()
    rows = []
    for table in asked.tables:
        everyone = map(samples_of, list(read_sessions(table).values())[: asked.people])
        people = [own for own in everyone if len(own) == SAMPLES]
        with Verifier("sqlite://") as verifier:
            shares = [
                measure(verifier, number, own, people[(number + 1) % len(people)])
                for number, own in enumerate(people)
            ]
        rows.append([str(table), str(len(people)), *map(percent, np.mean(shares, 0))])
    print_table(HEADERS, rows)
