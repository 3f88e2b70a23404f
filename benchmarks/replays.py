"""How often an owner's new entry of a short password is taken for a replay, and a copy is not.

Usage: python -m benchmarks.replays cmu.parquet

Each of CMU's 51 people types one password 400 times, and becomes very even at it. Each entry is
checked against all of that person's earlier ones, cut to 8 keys or whole. The jittered copy has
every time moved by up to the given number of milliseconds.
"""

import argparse
from pathlib import Path

import numpy as np

from keygait import Sample
from keygait.cli.output import percent, print_table
from keygait.research.corpora.table import read_sessions
from keygait.verifier.decide.replay import Fingerprints

JITTERS_MS = (0.5, 1, 2)


def recorded(entry: Sample, keys: int, tick_ms: float, holds: bool) -> Sample:
    press, release = (times[:keys] // tick_ms * tick_ms for times in (entry.press, entry.release))
    return Sample(press, release if holds else None)


def jittered(entry: Sample, by_ms: float, random: np.random.Generator) -> Sample:
    noise = random.uniform(-by_ms, by_ms, (2, len(entry)))
    return Sample.from_arrays(entry.press + noise[0], entry.release + noise[1], entry.codes)


def measure(entries: list[Sample], random: np.random.Generator) -> list[float]:
    """The share of false replays, then the share of copies that are caught at each jitter."""
    seen: set[int] = set()
    echoes, false, caught = b"", 0, []

    def is_replay(marks: Fingerprints) -> bool:
        return marks.covered_by(seen.intersection(marks.sought)) or marks.echoed(echoes)

    for number, entry in enumerate(entries):
        false += is_replay(marks := Fingerprints(entry, b"key"))
        seen.update(marks.kept)
        echoes = marks.join_echoes(echoes)
        if number % 40 == 0:
            copies = (jittered(entry, by_ms, random) for by_ms in JITTERS_MS)
            caught.append([is_replay(Fingerprints(copy, b"key")) for copy in copies])
    return [false / len(entries), *np.mean(caught, 0)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", type=Path, help="from `keygait prepare cmu`")
    people, rows = read_sessions(parser.parse_args().table).values(), []
    random = np.random.default_rng(0)
    for keys, tick_ms, holds in [
        (8, 0.1, True),
        (8, 50 / 3, True),
        (8, 0.1, False),
        (8, 50 / 3, False),
        (11, 50 / 3, True),
        (11, 50 / 3, False),
    ]:
        each = np.array(
            [measure([recorded(e, keys, tick_ms, holds) for e in own], random) for own in people]
        )
        shares = each[:, 0].mean(), each[:, 0].max(), *each[:, 1:].mean(0)
        rows.append([keys, f"{tick_ms:.3g} ms", "yes" if holds else "no", *map(percent, shares)])
    caught = [f"caught, ±{by_ms} ms" for by_ms in JITTERS_MS]
    print_table(["keys", "clock", "holds", "false replays", "worst person", *caught], rows)
