"""What a site gets by following docs/integration.md, from the day that a password is chosen.

    keygait prepare cmu DSL-StrongPasswordData.csv cmu.parquet
    python benchmarks/login_flow.py cmu.parquet

Each half of CMU's 51 people is a site in turn. They log in five times on each of eight days, with
each day's first five entries. A login that does not match is enrolled, as it would be after the
second factor. Only the password's ten characters count, without key codes. After each day the
thresholds are refitted, and the other half try each profile: with an entry from their first day
(new to the password), and with one from their sixth (after 250 entries of practice).

With --differ, each person's keys come in an order of their own, which simulates another password.
Impostors type their victim's.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from keygait import Sample, Verifier, load_model
from keygait.cli.output import percent, print_table
from keygait.research.corpora.table import read_sessions

DAYS, ENTRIES_A_DAY, LOGINS_A_DAY, CHARACTERS = 8, 50, 5, 10
PERIODS = {"day 1": slice(0, 1), "day 2": slice(1, 2), "days 3 to 8": slice(2, DAYS)}


def login(entries, day, number, account):
    entry, order = entries[(day - 1) * ENTRIES_A_DAY + number], np.arange(CHARACTERS - 1)
    if options.differ:
        order = np.random.default_rng(account).permutation(order)
    press = np.cumsum([0, *np.diff(entry.press)[order]])
    return Sample(press, press + entry.holds[[*order, CHARACTERS - 1]], fixed_text="password")


def skips_code(verifier, name, typed, fmr):
    result = verifier.verify(name, typed, fmr)
    if result and len(verifier.samples(name)) >= options.enrol_first:
        return True
    verifier.enrol(name, typed, vouched=True)
    return False


def impostors_who_pass(verifier, accounts, outsiders, day, number, fmr):
    results = [
        verifier.verify(str(account), login(own, day, number, account), fmr)
        for account in range(accounts)
        for own in outsiders
    ]
    return np.mean([bool(result) for result in results if result.code != "replay"])


def daily(members, outsiders, fmr):
    settings = {"throttle": False, "adopt_model": False, "calibrate": options.calibrate}
    with (
        tempfile.TemporaryDirectory() as folder,
        Verifier(url := f"{folder}/people.db", model, adapt=options.adapt, **settings) as site,
        Verifier(url, model, adapt=False, **settings) as unlearning,
    ):
        for day in range(1, DAYS + 1):
            owners = []
            for number in range(LOGINS_A_DAY):
                for account, own in enumerate(members):
                    typed = login(own, day, number, account)
                    owners.append(skips_code(site, str(account), typed, fmr))
                if options.calibrate and (day == 1 or number == LOGINS_A_DAY - 1):
                    site.calibrate()
            impostors = (
                impostors_who_pass(unlearning, len(members), outsiders, each, day - 1, fmr)
                for each in (1, 6)
            )
            yield [np.mean(owners), *impostors]


def measure(people, fmr):
    halves = (people[::2], people[1::2]), (people[1::2], people[::2])
    found = np.mean([list(daily(*each, fmr)) for each in halves], 0)
    for period, days in PERIODS.items():
        yield [f"{fmr:.1%}", period, *map(percent, found[days].mean(0))]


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
    parser.add_argument("--differ", action="store_true", help="simulate a password for each person")
    switch = {"action": argparse.BooleanOptionalAction, "default": True}
    parser.add_argument("--adapt", **switch, help="learn from matches")
    parser.add_argument("--calibrate", **switch, help="let the site's people set the thresholds")
    options = parser.parse_args()
    model, people = load_model(options.model), list(read_sessions(options.table).values())
    print_table(
        ["asked", "when", "owners", "new impostors", "practised impostors"],
        [row for fmr in options.fmr for row in measure(people, fmr)],
    )
