"""Measure `keygait.review` and `model.scripted` on people whom no model has seen.

python benchmarks/review.py [accuracy] [strain] [lengths] [scripts] [scale] [--model BUNDLE]
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import numpy as np

import keygait
from keygait import Sample

DATA = Path(os.environ.get("KEYGAIT_DATA", "data"))
KEYSTROKES = 1200
BACKSPACE, LEFT = 8, 37


def sessions(table, device="physical"):
    from keygait.research.corpora.table import read_sessions

    return list(read_sessions(DATA / table, device).values())


def joined(samples, pause_ms=None):
    """Samples end to end, by default with an ordinary gap between them."""
    pause = pause_ms or np.median(np.diff(samples[0].press))
    starts = np.cumsum([0, *(each.press[-1] + pause for each in samples[:-1])])
    press, release = (
        np.concatenate([getattr(each, side) + at for each, at in zip(samples, starts, strict=True)])
        for side in ("press", "release")
    )
    codes = np.concatenate([each.codes for each in samples])
    return Sample.from_arrays(press, release, codes, samples[0].device)


def essays():
    """Known typing and a document, from the two ends of each long enough essay."""
    long = [own[0] for own in sessions("klicke/test.parquet") if len(own[0]) >= 2 * KEYSTROKES]
    return [(essay[:KEYSTROKES], essay[-KEYSTROKES:]) for essay in long]


def visits():
    """Known typing from one visit and a document from the other, both ways round."""
    twice = [own for own in sessions("neuroqwerty/all.parquet") if len(own) == 2]
    twice = [own for own in twice if min(map(len, own)) >= 1000]
    return [(own[k][:KEYSTROKES], own[1 - k][:KEYSTROKES]) for k in (0, 1) for own in twice]


def share(flags):
    flags = list(flags)
    return f"{np.mean(flags):.1%} ({sum(flags)}/{len(flags)})"


def accuracy(model, corpora=None):
    random = np.random.default_rng(0)
    for name, people in (corpora or {"KLiCKe test": essays(), "across visits": visits()}).items():
        honest = [keygait.review(document, known, model=model) for known, document in people]
        print(f"{name}\n  honest, flagged: {share(each.flagged for each in honest)}")
        print(f"  honest, inconclusive: {share(bool(each.code) for each in honest)}")
        print(f"  honest, called scripted: {share(each.scripted for each in honest)}")
        alone = (keygait.review(document, model=model) for _, document in people)
        print(f"  honest, nobody known, flagged: {share(each.flagged for each in alone)}")
        # Someone who only deletes, or taps one key, has typed none of the document.
        writers = [
            pair
            for pair, report in zip(people, honest, strict=True)
            if report.judged_keystrokes > report.keystrokes / 2
        ]
        print(f"  mostly filler or badly timed, so not spliced: {len(people) - len(writers)}")
        people = writers
        steps = (1,) if len(people) > 100 else (1, 2, 3, 4)
        pairs = [(own, people[i - step][1]) for step in steps for i, own in enumerate(people)]
        for label, part in {
            "all": 1,
            "half": 0.5,
            "a fifth": 0.2,
            "half, nobody known": 0.5,
        }.items():
            found, errors = [], []
            for (known, own), other in pairs:
                size = round(part * min(len(own), len(other)))
                start = int(random.integers(100, len(own) - size - 100)) if part < 0.5 else None
                if part == 1:
                    parts = [other]
                elif start is None:
                    cut = len(own) - size + int(random.integers(-12, 13))
                    parts = [own[:cut], other[cut - len(own) :]]
                else:
                    parts = [own[:start], other[:size], own[start + size :]]
                given = None if "nobody" in label else known
                report = keygait.review(joined(parts), given, model=model)
                found.append(report.decision == "no_match" if given else report.flagged)
                real = np.cumsum([len(each) for each in parts[:-1]]) if report.changes else ()
                errors += [np.abs(np.array(report.changes) - change).min() for change in real]
            off = ", keystrokes off: median {:.0f}, nine in ten {:.0f}"
            placed = off.format(*np.quantile(errors, [0.5, 0.9])) if errors else ""
            print(f"  someone else typed {label}, found: {share(found)}{placed}", flush=True)


def tired(document):
    """Gaps grow by a third towards the end, and holds by a tenth."""
    along = np.linspace(0, 1, len(document))
    press = np.cumsum(np.diff(document.press, prepend=0) * (1 + along / 3))
    return Sample.from_arrays(press, press + document.holds * (1 + along / 10), document.codes)


def paused(document):
    """Ten minutes' silence after every 100 keystrokes."""
    return joined([document[at : at + 100] for at in range(0, len(document), 100)], 600_000)


def edited(document):
    """In the second half, a run of Backspace or Left after every 15 keystrokes."""
    half, random = len(document) // 2, np.random.default_rng(0)
    parts = [document[:half]]
    for at in range(half, len(document), 15):
        press = np.cumsum(random.uniform(110, 190, 12))
        parts += [Sample(press, press + 60, [random.choice([BACKSPACE, LEFT])] * 12)]
        parts += [document[at : at + 15]]
    return joined(parts)


def strain(model):
    from keygait.research.protocols import recording

    people = essays()
    both = (recording.without_keys, recording.presses_only)
    for change in (tired, paused, edited, *both):
        pairs = [(change(known) if change in both else known, change(own)) for known, own in people]
        flags = [
            share(
                keygait.review(own, known if given else None, model=model).flagged
                for known, own in pairs
            )
            for given in (True, False)
        ]
        print(
            f"honest, {change.__name__}: flagged {flags[0]}, with nobody known {flags[1]}",
            flush=True,
        )
    twice = (joined(pair, 86_400_000) for pair in visits())
    flags = share(keygait.review(each, model=model).flagged for each in twice)
    print(f"honest, two visits in one document, nobody known: flagged {flags}")


def lengthened(essay, keystrokes, random):
    """No real essay is this long, so draw runs of 40 to 400 keystrokes from one, over and over."""
    sizes = random.integers(40, 400, keystrokes // 100)
    starts = random.integers(len(essay) - sizes)
    return joined([essay[a : a + n] for a, n in zip(starts, sizes, strict=True)])[:keystrokes]


def lengths(model):
    everyone, random = [own[0] for own in sessions("klicke/test.parquet")], np.random.default_rng(0)
    for length in (500, 3000, 20_000):
        able = [
            each for each in everyone if len(each) >= 1000 + (length if length < 5000 else 2500)
        ]
        pairs = [
            (
                each[:1000],
                each[-length:] if length < 5000 else lengthened(each[1000:], length, random),
            )
            for each in able[: 400 if length < 5000 else 60]
        ]
        flags = [
            share(
                keygait.review(own, known if given else None, model=model).flagged
                for known, own in pairs
            )
            for given in (True, False)
        ]
        print(
            f"honest, {length} keystrokes: flagged {flags[0]}, with nobody known {flags[1]}",
            flush=True,
        )


def windows(people, size=50, each=5):
    samples = [sample for own in people for sample in own]
    return [
        s[at : at + size]
        for s in samples
        for at in range(0, len(s), max(size, len(s) // each))[:each]
        if at == 0 or at + size <= len(s)
    ]


def scripts(model):
    import polars as pl

    from keygait.files.layout import Layout
    from keygait.research.corpora.cmu import read_cmu
    from keygait.research.corpora.writing import Tally
    from keygait.research.protocols import recording
    from keygait.research.protocols.scripts import DELAYS, type_by_script

    random = np.random.default_rng(1)
    entries = pl.concat(read_cmu(DATA / "cmu", Tally(), Layout())).partition_by(
        "subject", "session"
    )[::10]
    touch = sessions("mobikey/all.parquet", "touch")
    klicke = windows(sessions("klicke/test.parquet"))
    groups = {
        "KLiCKe test": klicke,
        "Aalto desktop test": windows(sessions("aalto_desktop/test.parquet"))[::2],
        "neuroQWERTY, two visits": windows(
            [o for o in sessions("neuroqwerty/all.parquet") if o[1:]], each=20
        ),
        "CMU passwords": [
            Sample(each["press_ms"], each["release_ms"], each["key"]) for each in entries
        ],
        "MOBIKEY passwords": windows(touch)[::5],
        "MOBIKEY, four joined": [
            joined(own[a:b]) for own in touch for a, b in pairwise(range(0, len(own), 4))
        ][::2],
    }
    for delays in DELAYS:
        groups[f"script, {delays}"] = [
            type_by_script(each.codes, delays, random) for each in klicke[:1000]
        ]
    recordings = (
        recording.as_recorded,
        recording.on_coarse_clock,
        recording.without_keys,
        recording.without_releases,
        recording.presses_only,
    )
    print("flagged as scripted:", *(each.__name__ for each in recordings))
    for name, samples in groups.items():
        shares = (np.mean([model.scripted(poorer(s)) for s in samples]) for poorer in recordings)
        print(f"  {name} ({len(samples)}):", *(f"{each:.1%}" for each in shares), flush=True)
    start = time.process_time()
    for sample in klicke:
        model.scripted(sample)
    print(f"  {(time.process_time() - start) / len(klicke) * 1000:.3f} ms for 50 keystrokes")


def scale(model):
    """In a process of its own, so that the peak memory is the review's and not the corpus's."""
    people = essays()
    typed = joined([own for _, own in people[:41]] + [people[0][1][:800]])
    given = "\n".join([typed.to_json(), people[0][0].to_json()])
    command = [sys.executable, __file__, "_timed", *(["--model", PATH] if PATH else [])]
    subprocess.run(command, input=given, text=True, check=True)


def _timed(model):
    typed, known = map(Sample.from_json, sys.stdin)
    seconds = {}
    for length in (5000, 50_000) * 4:
        document, start = typed[:length], time.process_time()
        report = keygait.review(document, known, model=model)
        report.to_html()
        seconds[length] = min(seconds.get(length, np.inf), time.process_time() - start)
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    own_peak = [int(line.split()[1]) for line in lines if line.startswith("VmHWM")]
    peak_kb = own_peak[0] if own_peak else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"5,000 keystrokes: {seconds[5000]:.3f} s; 50,000: {seconds[50_000]:.3f} s, "
        f"{seconds[50_000] / seconds[5000]:.1f} times as long; peak {peak_kb / 1024:.0f} MB; "
        f"{len(report.stretches)} stretches found of 42"
    )


if __name__ == "__main__":
    parts = {each.__name__: each for each in (accuracy, strain, lengths, scripts, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--model")
    arguments = parser.parse_args()
    PATH = arguments.model
    for part in arguments.parts:
        {**parts, "_timed": _timed}[part](keygait.load_model(PATH))
