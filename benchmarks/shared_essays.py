"""Whether `verify` passes an essay that someone else typed a part of, and what owners pay for that.

Usage: python -m benchmarks.shared_essays TABLE.parquet... [--people 100]

Each person enrols five samples of 50 keystrokes from the start of their first session. The essay is
the rest of it or, if they have several, each of up to five later ones. The next person's typing
then replaces a share of the essay, at its start, middle or end in turn. "Whole" is the decision
that the score of the essay as one piece would give.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from keygait import Sample, Verifier
from keygait.cli.output import percent, print_table
from keygait.keystrokes.quality import fault
from keygait.research.corpora.table import read_sessions

ENROLLED, LENGTH, MOST_ESSAYS, SHORTEST_ESSAY = 5, 50, 5, 600
SHARES = {"honest": 0, "a third by another": 1 / 3, "a tenth": 1 / 10}


def people_in(table: Path) -> Iterator[tuple[list[Sample], list[Sample]]]:
    for first, *later in read_sessions(table).values():
        if len(first) > ENROLLED * LENGTH:
            known = [first[n * LENGTH : (n + 1) * LENGTH] for n in range(ENROLLED)]
            essays = [e for e in later or [first[ENROLLED * LENGTH :]] if len(e) >= SHORTEST_ESSAY]
            if essays and not any(map(fault, known)):
                yield known, essays[:MOST_ESSAYS]


def shared(essay: Sample, other: Sample, share: float, place: int) -> Sample:
    own = essay[: int(len(other) / share)] if share else essay
    size = int(share * len(own))
    start = (len(own) - size) * place // 2
    runs = [(own, 0, start), (other, 0, size), (own, start + size, len(own))]
    parts = [typed[first:end] for typed, first, end in runs if end > first]
    press = np.concatenate([np.diff(each.press, prepend=-300) for each in parts]).cumsum()
    holds = np.concatenate([each.holds for each in parts])
    return Sample.from_arrays(press, press + holds, np.concatenate([each.codes for each in parts]))


def measure(table: Path, most: int) -> list[str]:
    people = list(people_in(table))[:most]
    passes: dict[str, list[tuple[bool, bool]]] = {name: [] for name in SHARES}
    with Verifier("sqlite://", calibrate=False) as verifier:
        model = verifier.model
        for number, (known, essays) in enumerate(people):
            template, other = model.enrol(known), people[(number + 1) % len(people)][1][0]
            for place, essay in enumerate(essays, number):
                for name, share in SHARES.items():
                    typed = shared(essay, other, share, place % 3)
                    verifier.enrol("writer", known, vouched=True)
                    whole = model.score(template, typed) >= model.threshold(template)
                    passes[name].append((bool(verifier.verify("writer", typed)), whole))
                    verifier.forget("writer")
    cells = ("{} (whole {})".format(*map(percent, np.mean(own, 0))) for own in passes.values())
    return [str(table), str(len(passes["honest"])), *cells]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--people", type=int, default=100, help="at most, from each table")
    asked = parser.parse_args()
    rows = [measure(table, asked.people) for table in asked.tables]
    print_table(["table", "essays", *SHARES], rows, "Essays that match")
