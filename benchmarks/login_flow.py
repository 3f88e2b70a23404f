"""What a site gets by following docs/integration.md, from the day that a password is chosen.

    keygait prepare cmu DSL-StrongPasswordData.csv cmu.parquet
    python benchmarks/login_flow.py cmu.parquet

CMU's 51 people log in five times on each of eight days, with each day's first five entries. A login
that does not match is enrolled, as it would be after the second factor. Only the password's ten
characters count, without key codes. After each day, everyone else tries each profile with their
first five entries of day 1 (new to the password) and of day 6 (after 250 entries of practice).
"""

import argparse
from pathlib import Path

import numpy as np

from keygait import Sample, Verifier, load_model
from keygait.cli.output import percent, print_table
from keygait.research.corpora.table import read_sessions

DAYS, ENTRIES_A_DAY, LOGINS_A_DAY, CHARACTERS = 8, 50, 5, 10
PERIODS = {"day 1": slice(0, 1), "day 2": slice(1, 2), "days 3 to 8": slice(2, DAYS)}


def logins(entries, day):
    first = (day - 1) * ENTRIES_A_DAY
    chosen = (entry[:CHARACTERS] for entry in entries[first : first + LOGINS_A_DAY])
    return [Sample(entry.press, entry.release, fixed_text="password") for entry in chosen]


def skips_code(verifier, name, login, fmr, enrol_first):
    result = verifier.verify(name, login, fmr)
    if result and len(verifier.samples(name)) >= enrol_first:
        return True
    verifier.enrol(name, login)
    return False


def impostors_who_pass(verifier, people, day, fmr):
    """`identify` decides against everyone and stores nothing, so no profile learns from these."""
    return np.mean(
        [
            candidate.decision == "match"
            for name, own in people.items()
            for login in logins(own, day)
            for candidate in verifier.identify(login, fmr, top=len(people))
            if candidate.name != name
        ]
    )


def measure(model, people, fmr, enrol_first, adapt):
    daily = []
    with Verifier("sqlite://", model, adapt=adapt, throttle=False) as verifier:
        for day in range(1, DAYS + 1):
            owners = [
                skips_code(verifier, name, login, fmr, enrol_first)
                for name, own in people.items()
                for login in logins(own, day)
            ]
            impostors = (impostors_who_pass(verifier, people, each, fmr) for each in (1, 6))
            daily.append([np.mean(owners), *impostors])
    for period, days in PERIODS.items():
        yield [f"{fmr:.1%}", str(enrol_first), period, *map(percent, np.mean(daily[days], 0))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", type=Path)
    parser.add_argument("--model", type=Path, metavar="BUNDLE", help="default: the bundled one")
    parser.add_argument("--fmr", type=float, nargs="+", default=[0.01, 0.001])
    parser.add_argument(
        "--enrol-first", type=int, default=1, help="logins that ask for the code whatever the score"
    )
    parser.add_argument(
        "--adapt", action=argparse.BooleanOptionalAction, default=True, help="learn from matches"
    )
    options = parser.parse_args()
    model, people = load_model(options.model), read_sessions(options.table)
    print_table(
        ["asked", "enrolled first", "when", "owners", "new impostors", "practised impostors"],
        [
            row
            for fmr in options.fmr
            for row in measure(model, people, fmr, options.enrol_first, options.adapt)
        ],
    )
