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


def follow(verifier, name, entries, fmr, enrol_first):
    """Whether each login skipped the code [day, login], and the template after each day."""
    enrolled, skipped, templates = [], [], []
    for day in range(1, DAYS + 1):
        for login in logins(entries, day):
            skipped.append(len(enrolled) >= enrol_first and bool(verifier.verify(name, login, fmr)))
            if not skipped[-1]:
                verifier.enrol(name, login)
                enrolled.append(login)
        templates.append(verifier.model.enrol(enrolled))
    return np.reshape(skipped, (DAYS, LOGINS_A_DAY)), templates


def measure(model, people, fmr, enrol_first):
    with Verifier("sqlite://", model) as verifier:
        runs = [follow(verifier, name, own, fmr, enrol_first) for name, own in people.items()]
    owners = np.array([skipped for skipped, _ in runs])
    templates = [template for _, own in runs for template in own]
    thresholds = np.array([[model.threshold(template, fmr)] for template in templates])
    impostors = []
    for day in (1, 6):
        probes = [login for own in people.values() for login in logins(own, day)]
        passed = model.score_matrix(templates, probes) >= thresholds
        by_pair = passed.reshape(len(people), DAYS, len(people), -1).mean(3).transpose(0, 2, 1)
        impostors.append(by_pair[~np.eye(len(people), dtype=bool)])
    for period, days in PERIODS.items():
        rates = [percent(each[:, days].mean()) for each in (owners, *impostors)]
        yield [f"{fmr:.1%}", str(enrol_first), period, *rates]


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
    options = parser.parse_args()
    model, people = load_model(options.model), read_sessions(options.table)
    print_table(
        ["asked", "enrolled first", "when", "owners", "new impostors", "practised impostors"],
        [row for fmr in options.fmr for row in measure(model, people, fmr, options.enrol_first)],
    )
