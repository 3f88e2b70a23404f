"""How a template keeps up with a new password that is typed faster day by day.

Usage: python -m benchmarks.password_updates cmu.parquet

Each of CMU's 51 people enrols their first five entries of the password, and then logs in with
eight entries from each of the eight days. The asked FMR is 1%, the bundle's
thresholds decide, and nothing is throttled. Owners are
counted on the last three days. Impostors then try twice against everyone else, with entries from
day 6. A persistent impostor is the next person in the table, making the owner's 64 tries against a
fresh template, and is counted on the last three days too.
"""

import argparse
from pathlib import Path

import numpy as np

from keygait import Model, Sample, Verifier, load_model
from keygait.cli.output import percent, print_table
from keygait.research.corpora.table import read_sessions

A_DAY, ENROLLED = 50, 5
TRIES = [day * A_DAY + entry for day in range(8) for entry in range(6, A_DAY, 6)]
COUNTED = slice(5 * 8, None)
# Whether templates adapt, and whether an entry that fails is enrolled after a second factor.
POLICIES = {
    "off": (False, False),
    "the default": (None, False),
    "enrol after a second factor": (False, True),
    "both": (None, True),
}


def log_in(verifier: Verifier, name: str, typed: list[Sample], *, vouched: bool) -> list[bool]:
    matches = []
    for number in TRIES:
        matches.append(bool(verifier.verify(name, typed[number])))
        if vouched and not matches[-1]:
            verifier.enrol(name, typed[number])
    return matches[COUNTED]


def measure(
    model: Model, people: list[list[Sample]], adapt: bool | None, vouched: bool
) -> list[str]:
    with Verifier("sqlite://", model, adapt=adapt, throttle=False, calibrate=False) as verifier:
        owners, persistent = [], []
        for name, typed in enumerate(people):
            verifier.enrol(str(name), typed[:ENROLLED])
            owners += log_in(verifier, str(name), typed, vouched=vouched)
        # A search keeps its rate over everyone, so this holds each person to 1%.
        search_fmr = 1 - 0.99 ** len(people)
        impostors = [
            candidate.decision == "match"
            for name, typed in enumerate(people)
            for number in (5 * A_DAY + 1, 5 * A_DAY + 2)
            for candidate in verifier.identify(typed[number], search_fmr, top=len(people))
            if candidate.name != str(name)
        ]
        for name, typed in enumerate(people):
            verifier.enrol(f"victim {name}", people[name - 1][:ENROLLED])
            persistent += log_in(verifier, f"victim {name}", typed, vouched=False)
    return [percent(np.mean(each)) for each in (owners, impostors, persistent)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", type=Path, help="from `keygait prepare cmu`")
    parser.add_argument("--model", help="a bundle (default: the bundled model)")
    asked = parser.parse_args()
    model = load_model(asked.model)
    people = [
        [Sample(each.press, each.release, fixed_text="password") for each in own]
        for own in read_sessions(asked.table).values()
    ]
    print_table(
        ["updates", "owners pass", "impostors pass", "a persistent impostor passes"],
        ([name, *measure(model, people, *policy)] for name, policy in POLICIES.items()),
    )
