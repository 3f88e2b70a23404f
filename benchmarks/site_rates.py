"""Do `audit` and `calibrate --db` tell a site the truth about later typing?

    python benchmarks/site_rates.py --corpora FOLDER --cmu cmu.parquet

Each corpus is a site whose people enrol their earlier samples. The real rates come from their
later ones. In the last case everyone's password differs, which is simulated by shuffling CMU's
keys in an order of each person's own. The real impostors then type the victim's order, and the
audit must decline to give a rate.
"""

import argparse
from pathlib import Path

import numpy as np

from keygait import Sample, Verifier, load_model, metrics
from keygait.cli.output import percent, print_table
from keygait.keystrokes.familiarity import as_typed
from keygait.keystrokes.quality import fault
from keygait.model.site import SiteFit
from keygait.research.corpora.table import read_sessions
from keygait.research.protocols.samples import protocol_samples


def labelled(sample, order=None):
    gaps, holds = np.diff(sample.press), sample.holds
    if order is not None:
        gaps, holds = gaps[order], holds[[*order, -1]]
    press = np.cumsum([0, *gaps])
    return Sample.from_arrays(press, press + holds, press * 0, sample.device, "password")


def sites(corpora, cmu):
    """Each site's name, its enrolments, its later samples, and each person's order of keys."""
    for name, table in [
        ("Aalto desktop", "aalto_desktop/test.parquet"),
        ("neuroQWERTY", "neuroqwerty/all.parquet"),
    ]:
        people = list(protocol_samples(read_sessions(corpora / table), 50).values())[:200]
        yield name, [own[:10] for own in people], [own[10:] for own in people], None
    touch = read_sessions(corpora / "mobikey/all.parquet", "touch", {"text": 0}).values()
    people = [[labelled(each) for each in own if len(each) == 15] for own in touch]
    yield "MOBIKEY text 0", [own[:10] for own in people], [own[-5:] for own in people], None
    people = list(read_sessions(cmu).values())
    enrolled = [list(map(labelled, own[100:250:15])) for own in people]
    later = [list(map(labelled, own[250::50])) for own in people]
    yield "CMU", enrolled, later, None
    orders = [np.random.default_rng(person).permutation(10) for person in range(len(people))]
    shuffled = [
        [labelled(each, o) for each in own] for own, o in zip(enrolled, orders, strict=True)
    ]
    yield "CMU, a text each", shuffled, later, orders


def real_rates(model, enrolled, later, orders):
    templates, probes = list(map(model.enrol, enrolled)), [each for own in later for each in own]
    if orders is None:
        scores = model.score_matrix(templates, probes)
    else:
        typed = ([labelled(probe, order) for probe in probes] for order in orders)
        scores = np.vstack(list(map(model.score_matrix, ([each] for each in templates), typed)))
    genuine = np.repeat(np.eye(len(later), dtype=bool), [len(own) for own in later], 1)
    cells = [percent(metrics.eer(scores[genuine], scores[~genuine]))]
    if probes[0].device not in model.scorer(probes[0].fixed_text).devices:
        return [*cells, "-", "-"]
    passed = scores >= [[model.threshold(template)] for template in templates]
    return [*cells, percent(passed[~genuine].mean()), percent(passed[genuine].mean())]


def main(options):
    model, rows = load_model(options.model), []
    for name, enrolled, later, orders in sites(options.corpora, options.cmu):
        device, fit = enrolled[0][0].device, SiteFit(model)
        with Verifier("sqlite://", model) as verifier:
            for person, own in enumerate(enrolled):
                usable = [each for each in own if not fault(each, 8) and as_typed(each) is each]
                verifier.enrol(str(person), usable)
            audited = verifier.audit().fmr
            fit.add(verifier.population_by_text(device), device)
        before, after = (real_rates(each, enrolled, later, orders) for each in (model, fit.model))
        rows.append([name, len(enrolled), percent(audited), *before, *after])
    measures = ["EER", "real FMR", "owners"]
    after = [f"{measure} after" for measure in measures]
    print_table(["Site, 1% asked", "people", "audit's FMR", *measures, *after], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--corpora", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--cmu", type=Path, required=True, metavar="TABLE")
    parser.add_argument("--model", type=Path, metavar="BUNDLE", help="default: the bundled one")
    main(parser.parse_args())
