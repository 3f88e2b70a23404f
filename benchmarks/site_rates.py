"""Does a site that only enrols get the false match rate that it asks for?

    python -m benchmarks.site_rates --corpora FOLDER [--only rates tricks phones costs]

Random sites are drawn from each corpus. Their people enrol five samples, and the impostors are the
corpus's other people. Probes come from the end of each person's typing. Each site gets the fit that
a store would make, on embeddings that are computed once. "One keyboard" is simulated: it is KLiCKe
with everyone's holds evened out alike. So are the tricks, and the typists of the costs.
"""

import argparse
import tempfile
import time
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmarks import workload
from benchmarks.many_people import fill
from keygait import Sample, Verifier, load_model
from keygait.calibration.watch import STEP_KEYSTROKES
from keygait.cli.output import print_table
from keygait.research.corpora.table import read_sessions
from keygait.research.protocols.samples import protocol_samples
from keygait.research.protocols.splicing import Splices
from keygait.site.fitting import fit_site

ENROLLED, FEWEST_OUTSIDERS, MOST_OUTSIDERS = 5, 10, 100
# How many random sites are drawn of each size.
SITES = {10: 20, 20: 20, 50: 8, 100: 4}
TABLES = {
    "Aalto desktop": ("aalto_desktop/test.parquet", "physical", {}),
    "KLiCKe": ("klicke/test.parquet", "physical", {}),
    "One keyboard": ("klicke/test.parquet", "physical", {}),
    "neuroQWERTY": ("neuroqwerty/all.parquet", "physical", {}),
    "CoAuthor": ("coauthor/all.parquet", "physical", {}),
    "How We Type": ("how_we_type/all.parquet", "touch", {}),
    "MOBIKEY": ("mobikey/all.parquet", "touch", {"text": 0}),
}


class Person(NamedTuple):
    """What is kept of the samples that enrol, of five more from that time, and of the probes."""

    enrolled: list
    spare: list
    probes: list


@cache
def corpus(name):
    """The label that its typing has, and its people."""
    if name == "CMU":
        typed = [own[100:150:5] + own[250::30] for own in read_sessions(options.cmu).values()]
    else:
        table, device, where = TABLES[name]
        sessions = read_sessions(options.corpora / table, device, where)
        if name == "MOBIKEY":
            sessions = {who: [s for s in own if len(s) == 15] for who, own in sessions.items()}
        typed = list(protocol_samples(sessions, 50).values())[:250]
    if name == "One keyboard":
        typed = [[evened(sample) for sample in own] for own in typed]
    label = "password" if name in ("CMU", "MOBIKEY") else None
    kept = map(model.scorer(label).keep, typed)
    return label, [Person(own[:ENROLLED], own[ENROLLED:10], own[10:]) for own in kept]


def evened(sample):
    return Sample.from_arrays(sample.press, sample.press + 50 + sample.holds / 4, sample.codes)


def sites(people, size):
    """The members and the outsiders of each random site."""
    for seed in range(SITES[size] if len(people) >= size + FEWEST_OUTSIDERS else 0):
        drawn = [people[place] for place in np.random.default_rng(seed).permutation(len(people))]
        yield drawn[:size], drawn[size:][:MOST_OUTSIDERS]


def fitted(label, accounts, **settings):
    return fit_site(model, [{label: own} for own in accounts], **settings).model


def measure(fit, label, members, outsiders):
    """In percent, at 1% the FMR and the owners who pass, and at 0.1% the FMR.

    Last comes how many times the mean FMR the easiest tenth of the members have. They are picked
    by half of the outsiders, and measured on the other half.
    """
    scorer = fit.scorer(label)
    templates = [scorer.pool(person.enrolled) for person in members]
    if templates[0].device not in scorer.devices:
        return np.full(4, np.nan)
    usual, strict = (np.c_[[scorer.threshold(t, fmr) for t in templates]] for fmr in (0.01, 0.001))
    impostors = scorer.compare(templates, [each for person in outsiders for each in person.probes])
    owners = [scorer.compare([t], own.probes)[0] for t, own in zip(templates, members, strict=True)]
    picking, trying = np.array_split(impostors - usual, 2, axis=1)
    easiest = np.argsort(np.quantile(picking, 0.97, axis=1))[-len(members) // 10 :]
    passed = impostors >= usual, owners >= usual, impostors >= strict, trying[easiest] >= 0
    return 100 * np.array([each.mean() for each in passed])


def pair(figures):
    fmr, owners, *_ = np.mean(figures, 0)
    return "no decision" if np.isnan(fmr) else f"{fmr:.2f}, {owners:.1f}"


def rates():
    rows = []
    for name in options.corpus:
        label, people = corpus(name)
        for size in SITES:
            found = []
            for members, outsiders in sites(people, size):
                accounts = [person.enrolled for person in members]
                fits = model, fitted(label, accounts, rivals=False), fitted(label, accounts)
                found.append([measure(each, label, members, outsiders) for each in fits])
            if found:
                ways = np.swapaxes(found, 0, 1)
                spread = "{:.1f} to {:.1f}".format(*np.quantile(ways[2, :, 0], [0.1, 0.9]))
                easiest = ", ".join(
                    f"{way[:, 3].mean() / way[:, 0].mean():.1f}" for way in ways[1:]
                )
                strict = f"{ways[2, :, 2].mean():.2f}"
                rows.append([name, size, *map(pair, ways), spread, strict, easiest])
    heads = "bundle: FMR, owners", "`calibrate` bundle", "store", "8 stores in 10", "FMR at 0.1%"
    print_table(["1% asked", "people", *heads, "easiest tenth: `calibrate`, store"], rows)


def fakes(trick, count, label, members, stranger, random):
    """Accounts that are meant to move the thresholds."""
    device, length = members[0].enrolled[0].device, members[0].enrolled[0].keystrokes

    def made_up(gaps, holds):
        keys = workload.probe(0, 0).codes[:length] if label is None else np.zeros(length)
        presses = np.cumsum(random.uniform(*gaps, (ENROLLED, len(keys))), 1)
        return model.scorer(label).keep(
            [
                Sample.from_arrays(p, p + random.uniform(*holds, len(p)), keys, device)
                for p in presses
            ]
        )

    def script(gap, hold):
        return made_up((0.9 * gap, 1.1 * gap), (0.9 * hold, 1.1 * hold))

    typed = [each for samples in stranger for each in samples]
    make = {
        "junk": lambda _: made_up((40, 400), (20, 150)),
        "scripts": lambda _: script(random.uniform(60, 600), random.uniform(20, 200)),
        "one person": lambda _: [typed[at] for at in random.permutation(len(typed))[:ENROLLED]],
        "copies": lambda n: members[n].spare,
        "mixtures": lambda _: [members[at].spare[0] for at in random.choice(len(members), 5)],
    }[trick]
    return [make(number) for number in range(count)]


def tricks():
    names, rows = ["junk", "scripts", "one person", "copies", "mixtures"], []
    for name in options.corpus:
        label, people = corpus(name)
        for size in (20, 50):
            found, random = [], np.random.default_rng(0)
            for drawn, outsiders in list(sites(people, size))[: SITES[size] // 2]:
                members, honest = drawn[size // 5 :], [person.enrolled for person in drawn]
                added = (fakes(each, size // 5, label, members, drawn[0], random) for each in names)
                stores = [honest, *([*each, *honest[size // 5 :]] for each in added)]
                found.append([measure(fitted(label, s), label, members, outsiders) for s in stores])
            if found:
                rows.append([name, size, *map(pair, np.swapaxes(found, 0, 1))])
    print_table(["A fifth of the accounts", "people", "honest: FMR, owners", *names], rows)


def phones():
    """How evidence adds up over a session. Twenty people enrol five sentences of How We Type."""
    sessions = read_sessions(options.corpora / TABLES["How We Type"][0], "touch")
    people = [(own[:ENROLLED], joined(own[ENROLLED:])) for own in sessions.values()]
    drawn = list(sites(people, 20))[:10]
    fits = [fitted(None, [model.embed(own) for own, _ in members]) for members, _ in drawn]
    rows = []
    for length in (25, 50, 100, 200, 300):

        def cut(person, length=length):
            enrolled, later = person
            probes = (later[start : start + length] for start in range(0, 301 - length, length))
            return Person(model.embed(enrolled), [], model.embed(probes))

        found = [
            measure(fit, None, *([cut(person) for person in side] for side in site))
            for fit, site in zip(fits, drawn, strict=True)
        ]
        rows.append([length, pair(found)])
    print_table(["Keystrokes verified together", "FMR, owners"], rows)
    rows = []
    watched = [watch(fit, *site) for fit, site in zip(fits, drawn, strict=True)]
    for asked in (30, 10, 1):
        alarms, delays = [], []
        for fit, splices in zip(fits, watched, strict=True):
            limits = np.array([fit.alarm_limit(each, asked) for each in splices.templates])
            alarms.append(splices.false_alarms(limits))
            delays.append(splices.delays(limits))
        caught = [f"{np.mean(np.array(delays) <= n):.0%}" for n in (100, 200, 300)]
        rows.append([asked, f"{np.mean(alarms):.1f}", *caught])
    heads = "real", "intruders caught in 100 keystrokes", "in 200", "in 300"
    print_table(["False alarms asked, in 10,000 keystrokes", *heads], rows)


def joined(sentences):
    """One after another, with a pause between them."""
    gaps = np.concatenate([np.r_[1500, np.diff(each.press)] for each in sentences])
    codes = np.concatenate([each.codes for each in sentences])
    return Sample(np.cumsum(gaps), None, codes, "touch")


def watch(fit, members, outsiders):
    templates = [fit.enrol(own) for own, _ in members]
    evidence = np.full((len(members), len(members) + len(outsiders), 15), np.nan)
    for typist, (_, later) in enumerate([*members, *outsiders]):
        starts = range(0, len(later) - STEP_KEYSTROKES + 1, STEP_KEYSTROKES)[:15]
        steps = fit.embed(later[start : start + STEP_KEYSTROKES] for start in starts)
        evidence[:, typist, : len(steps)] = fit.evidence(templates, steps)
    places = np.arange(len(members))
    return Splices(templates, evidence[places, places], evidence[:, len(members) :])


def costs():
    """Two verifiers on one store take turns, so that they share whatever else the machine does."""
    rows = []
    for people in (50, 50_000):
        with tempfile.TemporaryDirectory() as folder:
            url, key_file = f"sqlite:///{folder}/people.db", Path(folder, "people.key")
            fill(url, key_file, people)
            settings = {"key_file": key_file, "throttle": False, "adopt_model": False}
            with (
                Verifier(url, model, calibrate=False, **settings) as plain,
                Verifier(url, model, **settings) as site,
            ):
                # The crowd is copies of one typist, so those whom the fit draws become distinct.
                drawn = sorted(map(str, range(people)), key=partial(site._store.label, "name"))
                for person, name in enumerate(drawn[:400]):
                    plain.forget(name)
                    workload.enrol(plain, name, person)
                began = time.process_time()
                (in_force,) = site.calibrate()
                fitting, seconds = time.process_time() - began, ([], [])
                for number in range(2000):
                    sample, began = workload.probe(0, number), time.process_time()
                    (plain, site)[number % 2].verify(drawn[0], sample)
                    seconds[number % 2].append(time.process_time() - began)
        without, under = (1000 * median(each) for each in seconds)
        times = f"{without:.2f}", f"{under:.2f}", f"{under / without:.2f}", f"{fitting:.1f}"
        rows.append([people, in_force.summary.people, *times])
    heads = "ms of CPU, calibrate=False", "by default", "ratio", "seconds to fit"
    print_table(["People", "rivals", *heads], rows)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (rates, tricks, phones, costs)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--corpora", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--cmu", type=Path, metavar="TABLE", help="from `keygait prepare cmu`")
    parser.add_argument("--model", type=Path, metavar="BUNDLE", help="default: the bundled one")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--corpus", nargs="+", choices=[*TABLES, "CMU"], help="default: all")
    options = parser.parse_args()
    model = load_model(options.model)
    options.corpus = options.corpus or [*TABLES, *["CMU"] * bool(options.cmu)]
    for part in options.only:
        parts[part]()
