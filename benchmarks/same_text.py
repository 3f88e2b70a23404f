"""Error rates on a login form, where an impostor types the same text as the owner.

    keygait prepare cmu DSL-StrongPasswordData.csv cmu.parquet
    python benchmarks/same_text.py --cmu cmu.parquet --aalto aalto_desktop/test.parquet

In CMU, 51 people type one password at one keyboard on eight days. In Aalto, people at their own
keyboards copy sentences from one pool. Nobody types a sentence twice, so it has impostors only.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from keygait import KeygaitError, Sample, load_model
from keygait.cli.output import percent, print_table
from keygait.keystrokes.keycodes import BACKSPACE, SHIFT
from keygait.research.corpora.table import read_sessions
from keygait.research.evaluation.decisions import ASKED_RATES, Scored
from keygait.research.evaluation.logins import as_fixed_text
from keygait.research.protocols.recording import (
    as_recorded,
    on_coarse_clock,
    record,
    without_releases,
)
from keygait.research.protocols.trials import PROBES, Population, Trials

CMU_DAYS, CMU_ENTRIES = 8, 50
FIVE = (10, 15, 20, 25, 30)
# The day of the enrolment, its entries, the day of the impostors, and the recording.
CASES = {
    "5 entries, new impostors": (5, FIVE, 1, as_recorded),
    "5 entries, practised impostors": (5, FIVE, 6, as_recorded),
    "1 entry, practised impostors": (5, FIVE[:1], 6, as_recorded),
    "2 entries, practised impostors": (5, FIVE[:2], 6, as_recorded),
    "10 entries, practised impostors": (5, range(0, 50, 5), 6, as_recorded),
    "20 entries, practised impostors": (5, range(10, 50, 2), 6, as_recorded),
    "5 entries, practised impostors, 16.67 ms clock": (5, FIVE, 6, on_coarse_clock),
    "5 entries, practised impostors, no releases": (5, FIVE, 6, without_releases),
    "the first 5 entries of a new password, new impostors": (1, range(5), 1, as_recorded),
}


def cmu_trials(
    sessions: Population[Sample], day: int, entries: Sequence[int], impostors_day: int
) -> Trials[Sample]:
    """Some `entries` of one day enrol, and the first five of each of the next three are genuine.

    The impostor probes are the others' first five of `impostors_day`. Days count from 1, and
    entries from 0.
    """
    if any(len(own) != CMU_DAYS * CMU_ENTRIES for own in sessions.values()):
        raise KeygaitError("expected the CMU table, with 400 entries for each person")

    def typed(own: Sequence[Sample], days: Sequence[int], places: Sequence[int]) -> list[Sample]:
        return [as_fixed_text(own[(d - 1) * CMU_ENTRIES + n]) for d in days for n in places]

    days = [day + 1, day + 2, day + 3, impostors_day]
    probes = [probe for own in sessions.values() for probe in typed(own, days, range(PROBES))]
    owners, turns = np.divmod(np.arange(len(probes)), len(days) * PROBES)
    is_own, intrudes = owners == np.arange(len(sessions))[:, None], turns >= 3 * PROBES
    enrolments: list[Sequence[Sample]] = [typed(own, [day], entries) for own in sessions.values()]
    genuine, impostor = is_own & ~intrudes, ~is_own & intrudes
    return Trials(list(sessions), enrolments, probes, owners, genuine, impostor)


def same_openings(sessions: Population[Sample], length: int) -> Iterator[list[Sample]]:
    """For each text that several people copied without a slip, each one's first keystrokes."""
    by_text: dict[bytes, dict[str, Sample]] = defaultdict(dict)
    for name, own in sessions.items():
        for session in own:
            kept = np.flatnonzero(session.codes != SHIFT)[:length]
            press, release, codes = session.press[kept], session.release[kept], session.codes[kept]
            if len(kept) == length and codes.all() and BACKSPACE not in codes:
                opening = Sample.from_arrays(press, release, codes, session.device, "text")
                by_text[codes.tobytes()][name] = opening
    return (list(typists.values()) for typists in by_text.values() if len(typists) > 1)


def one_keyboard(model, table):
    sessions, rows = read_sessions(table), []
    recorded = {how: record(sessions, how) for how in {case[-1] for case in CASES.values()}}
    for name, (*protocol, how) in CASES.items():
        figures = Scored.of(model, cmu_trials(recorded[how], *protocol)).figures()
        cells = [name, "{:.1%} ({:.1%} to {:.1%})".format(*figures.global_eer)]
        for rate in figures.rates:
            asked = rate.fmr is not None
            cells += [percent(rate.fmr.value if asked else None)]
            cells += [percent(1 - rate.fnmr if asked else None)]
        rows.append(cells)
    asked = [f"{rate:.1%} asked: {who}" for rate in ASKED_RATES for who in ("impostors", "owners")]
    print_table(["CMU", "global EER", *asked], rows)


def own_keyboards(model, table):
    sessions, rows = read_sessions(table), []
    for length in (8, 12, 16, 24):
        passes = []
        for openings in same_openings(sessions, length):
            templates = [model.enrol([opening]) for opening in openings]
            scores = model.score_matrix(templates, openings)[..., None]
            levels = [[[model.threshold(each, rate) for rate in ASKED_RATES]] for each in templates]
            passes.append((scores >= levels)[~np.eye(len(openings), dtype=bool)])
        passed = np.concatenate(passes)
        rows.append([f"{length} keystrokes", f"{len(passed):,}", *map(percent, passed.mean(0))])
    asked = [f"{rate:.1%} asked: impostors" for rate in ASKED_RATES]
    print_table(["Aalto, 1 entry", "trials", *asked], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--cmu", type=Path, metavar="TABLE")
    parser.add_argument("--aalto", type=Path, metavar="TABLE")
    parser.add_argument("--model", type=Path, metavar="BUNDLE", help="default: the bundled one")
    options = parser.parse_args()
    if not (options.cmu or options.aalto):
        parser.error("give --cmu, --aalto or both")
    print("The asked columns give the shares who pass at the bundle's own thresholds.")
    if options.cmu:
        one_keyboard(load_model(options.model), options.cmu)
    if options.aalto:
        own_keyboards(load_model(options.model), options.aalto)
