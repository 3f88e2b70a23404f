"""Measure reviews and `model.scripted` on people whom no model has seen.

python benchmarks/review.py [classes] [singles] [links] [calibration] [strange] [class_speed]
    [strain] [lengths] [scripts] [scale] [--model BUNDLE] [--only CORPUS] [--store]
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from itertools import pairwise, product
from pathlib import Path

import numpy as np

import keygait
from keygait import Sample
from keygait.keystrokes.quality import fault

DATA = Path(os.environ.get("KEYGAIT_DATA", "data"))
KEYSTROKES = 1200
BACKSPACE, LEFT = 8, 37
PARTS = {"a tenth": 0.1, "a fifth": 0.2, "all": 1}


def sessions(table, device="physical"):
    from keygait.research.corpora.table import read_sessions

    return list(read_sessions(DATA / table, device).values())


def joined(samples, pause_ms=None):
    """Samples end to end, by default with an ordinary gap between them."""
    pause = pause_ms or np.median(np.diff(next(s for s in samples if len(s) > 1).press))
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


def at_home():
    """Each CoAuthor writer's first long enough essay as known typing, and their later ones."""
    people = sessions("coauthor/all.parquet")
    people = [[each[:KEYSTROKES] for each in own if len(each) >= KEYSTROKES] for own in people]
    return [(own[0], own[1:]) for own in people if own[1:]]


def share(flags):
    flags = list(flags)
    return f"{np.mean(flags):.1%} ({sum(flags)}/{len(flags)})"


def spliced(own, other, part, random):
    """`own` with this share of it replaced by `other`, and the places where the typist changes."""
    if part == 1:
        return other, []
    size = min(round(part * len(own)), len(other))
    start = int(random.integers(1, len(own) - size))
    return joined([own[:start], other[:size], own[start + size :]]), [start, start + size]


def poorer(people, recording):
    return [(recording(known), [recording(each) for each in own]) for known, own in people]


def terms():
    """Classes of real people, and how many ways each is made dishonest."""
    from keygait.research.protocols.recording import without_keys

    klicke = [(known, [own]) for known, own in essays()]
    twice = [(known, [own]) for known, own in visits()]
    both_ways = [twice[: len(twice) // 2], twice[len(twice) // 2 :]]
    sixties = [klicke[at : at + 60] for at in range(0, len(klicke) - 59, 60)]
    return {
        "CoAuthor": ([at_home()], 1),
        "neuroQWERTY": (both_ways, 7),
        "KLiCKe": (sixties, 3),
        "neuroQWERTY without key codes": ([poorer(each, without_keys) for each in both_ways], 7),
        "KLiCKe without key codes": ([poorer(each, without_keys) for each in sixties], 3),
    }


def classes(model):
    """In a dishonest class, every seventh essay has a classmate's typing in it."""
    for name, (groups, turns) in terms().items():
        if ONLY and name not in ONLY:
            continue
        print(name)
        for label, part in {"nothing": 0, **PARTS}.items():
            honest, found, matched, random = [], [], [], np.random.default_rng(0)
            for people, turn in product(groups, range(turns if part else 1)):
                known = {str(n): [each] for n, (each, _) in enumerate(people)}
                documents = {str(n): list(own) for n, (_, own) in enumerate(people)}
                places = [(n, at) for n, own in documents.items() for at in range(len(own))]
                bought = set(places[turn::7] if part else ())
                for n, at in sorted(bought):
                    others = people[(int(n) + random.integers(1, len(people))) % len(people)][1]
                    other = others[random.integers(len(others))]
                    documents[n][at] = spliced(documents[n][at], other, part, random)[0]
                reports = keygait.review_class(documents, known, model=model).reports
                for n, at in places:
                    (found if (n, at) in bought else honest).append(reports[n][at].flagged)
                    if (n, at) in bought or not part:
                        matched.append(bool(reports[n][at]))
            print(
                f"  someone else typed {label}: found {share(found) if part else '-'}, "
                f"match {share(matched)}; honest flagged {share(honest)}",
                flush=True,
            )


def singles(model):
    """One review at a time, against known samples or, with --store, an enrolled person."""
    for name, (groups, _) in terms().items():
        if ONLY and name not in ONLY:
            continue
        pairs = [
            (n, known, each)
            for group in groups
            for n, (known, own) in enumerate(group)
            for each in own
        ]
        pairs, random = pairs[:: max(1, len(pairs) // 190)], np.random.default_rng(0)

        def reviewed(document, known):
            if not STORE:
                return keygait.review(document, known, model=model)
            with keygait.Verifier("sqlite://", model) as verifier:
                verifier.enrol("writer", known)
                return verifier.review("writer", document)

        pairs = [each for each in pairs if not STORE or not fault(each[1])]
        honest = [reviewed(document, known) for _, known, document in pairs]
        alone = (keygait.review(document, model=model).flagged for *_, document in pairs)
        print(
            f"{name}\n  honest: flagged {share(each.flagged for each in honest)}, match "
            f"{share(map(bool, honest))}; with nobody known, flagged {share(alone)}"
        )
        for label, part in PARTS.items():
            reports, errors = [], []
            for person, known, own in pairs * (1 if len(pairs) > 100 else 2):
                others = [document for n, _, document in pairs if n != person]
                typed, real = spliced(own, others[random.integers(len(others))], part, random)
                reports.append(report := reviewed(typed, known))
                errors += [
                    abs(np.array(report.changes) - at).min() for at in real if report.changes
                ]
            off = "; keystrokes off: median {:.0f}, nine in ten {:.0f}"
            print(
                f"  someone else typed {label}: found {share(each.flagged for each in reports)}, "
                f"match {share(map(bool, reports))}"
                f"{off.format(*np.quantile(errors, [0.5, 0.9])) if errors else ''}",
                flush=True,
            )


def links(model):
    """One typist's three essays go under three names. The class has one essay for each name."""
    from keygait.research.protocols.recording import without_keys

    random = np.random.default_rng(0)
    long = [own[0] for own in sessions("klicke/test.parquet") if len(own[0]) >= 3 * KEYSTROKES]
    thirds = [[each[at * KEYSTROKES :][:KEYSTROKES] for at in range(3)] for each in long]
    ordinary = [own[0] for own in sessions("klicke/test.parquet")]
    ordinary = [each for each in ordinary if 2 * KEYSTROKES <= len(each) < 3 * KEYSTROKES]
    klicke = [(each[:KEYSTROKES], each[-KEYSTROKES:]) for each in ordinary]
    twice = [own for own in sessions("neuroqwerty/all.parquet") if len(own) == 2]
    twice = [own for own in twice if min(map(len, own)) >= 1000]
    home = at_home()

    def draw(corpus):
        if corpus == "neuroQWERTY":
            # Two visits make three essays, so one visit is cut in two.
            (a, b), *others = (twice[n] for n in random.permutation(len(twice)))
            half = min(len(b) // 2, KEYSTROKES)
            pairs = [(own[0][:KEYSTROKES], own[1][:KEYSTROKES]) for own in others]
            return [a[:KEYSTROKES], b[:half], b[-half:]], pairs
        if corpus == "CoAuthor":
            ghost = random.choice([n for n, (_, own) in enumerate(home) if len(own) >= 3])
            pairs = [
                (k, own[random.integers(len(own))]) for k, own in home[:ghost] + home[ghost + 1 :]
            ]
            own = home[ghost][1]
            return [own[n] for n in random.permutation(len(own))[:3]], pairs
        change = without_keys if "without" in corpus else lambda sample: sample
        pairs = [tuple(map(change, klicke[n])) for n in random.permutation(len(klicke))[:60]]
        return [change(each) for each in thirds[random.integers(len(thirds))]], pairs

    for corpus in ONLY or ("KLiCKe", "neuroQWERTY", "KLiCKe without key codes", "CoAuthor"):
        for given in (True, False):
            linked, false = [], []
            for _ in range(40):
                ghost, pairs = draw(corpus)
                names = [str(n) for n in random.permutation(len(pairs))]
                documents = {n: [own] for n, (_, own) in zip(names, pairs, strict=True)}
                documents |= {str(n): [each] for n, each in enumerate(ghost)}
                known = {n: [each] for n, (each, _) in zip(names, pairs, strict=True)}
                term = keygait.review_class(documents, known if given else None, model=model)
                found = [{*each.known, *(n for n, _ in each.documents)} for each in term.links]
                linked.append(any(each >= {"0", "1", "2"} for each in found))
                false.append(any(each - {"0", "1", "2"} for each in found))
            print(
                f"{corpus}, {len(pairs)} names, {'with' if given else 'no'} known typing: "
                f"linked {share(linked)}, a false link {share(false)}",
                flush=True,
            )


def calibration(model):
    """`calibrate --review` on a term of CoAuthor's essays, with and without dishonest ones."""
    from keygait.review.fitting import calibrate_review, sessions_left_out

    people, random = at_home(), np.random.default_rng(0)
    honest = {str(n): [known, *own[:8]] for n, (known, own) in enumerate(people)}
    term = {name: list(own) for name, own in honest.items()}
    places = [(name, at) for name, own in term.items() for at in range(1, len(own))]
    bought = places[3::7]
    for turn, (name, at) in enumerate(bought):
        other = people[int(name) - 1][0]
        term[name][at] = spliced(term[name][at], other, (0.2, 0.5, 1)[turn % 3], random)[0]
    later = [(known, each) for known, own in people for each in own[8:16]]
    for label, table in {"the bundle": None, "the honest term": honest, "this term": term}.items():
        fitted = calibrate_review(model, table) if table else model
        found = (keygait.review(term[n][at], term[n][0], model=fitted).flagged for n, at in bought)
        flags = (keygait.review(each, known, model=fitted).flagged for known, each in later)
        print(
            f"levels of {label}: {sessions_left_out(fitted, 'physical')} sessions left out, "
            f"dishonest essays found {share(found)}, later honest essays flagged {share(flags)}",
            flush=True,
        )


def strange(model):
    """Everyone's typing is changed in the same way. Each document meets four other people's."""
    from unfamiliar import TRAINED, UNTRAINED

    people = [(known[:600], own[:600]) for known, own in visits()[:25] + essays()[:25]]
    for name, change in (TRAINED | UNTRAINED).items():
        if ONLY and name not in ONLY:
            continue
        known, typed = zip(*((change(a), change(b)) for a, b in people), strict=True)
        owners, others = (
            [
                keygait.review(typed[n], known[n // 25 * 25 + (n + step) % 25], model=model)
                for step in steps
                for n in range(len(people))
            ]
            for steps in ([0], [1, 2, 3, 4])
        )
        print(
            f"{name}: impostors who match {share(map(bool, others))}, owners who match "
            f"{share(map(bool, owners))}, owners flagged {share(each.flagged for each in owners)}",
            flush=True,
        )


def class_speed(model):
    """The essays are dealt out again under new names, each time at a slightly different pace."""
    long = [own[0] for own in sessions("klicke/test.parquet") if len(own[0]) >= 3000]
    for count in (300, 3000):
        documents, known = {}, {}
        for n in range(count):
            essay, pace = long[n % len(long)], 0.8 + 0.4 * n / count
            essay = Sample.from_arrays(essay.press * pace, essay.release * pace, essay.codes)
            documents[str(n)] = [essay[-3000:]]
            # Known typing that the document repeats would be left out of it.
            known[str(n)] = [essay[: min(len(essay) - 3000, 1000)]] if len(essay) > 3200 else []
        start = time.process_time()
        keygait.review_class(documents, known, model=model)
        print(
            f"{count:,} essays of 3,000 keystrokes: {time.process_time() - start:.0f} s", flush=True
        )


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
    for change in (tired, paused, edited, recording.presses_only):
        pairs = [
            (change(known) if change is recording.presses_only else known, change(own))
            for known, own in people
        ]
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
    measures = (
        classes,
        singles,
        links,
        calibration,
        strange,
        class_speed,
        strain,
        lengths,
        scripts,
        scale,
    )
    parts = {each.__name__: each for each in measures}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--model")
    parser.add_argument("--only", action="append")
    parser.add_argument("--store", action="store_true")
    arguments = parser.parse_args()
    PATH, ONLY, STORE = arguments.model, arguments.only, arguments.store
    for part in arguments.parts:
        {**parts, "_timed": _timed}[part](keygait.load_model(PATH))
