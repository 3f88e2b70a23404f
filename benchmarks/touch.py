"""What calibrating and fine-tuning gain on a touch screen, for people held out from both.

    python benchmarks/touch.py $KEYGAIT_DATA/mobikey/all.parquet

MOBIKEY's 54 people fall into three folds. Each fold is measured with a bundle fitted to the other
36 people's entries of the same text, and the folds' trials are pooled. Ten entries enrol, and five
from a later visit probe. The entries are scored as a fixed text, and as if they were free typing.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from keygait.cli.output import percent, print_table
from keygait.model.model import load_model
from keygait.research.corpora.table import read_sessions
from keygait.research.evaluation.card import lending
from keygait.research.evaluation.decisions import Scored, trials_of
from keygait.research.evaluation.logins import entry_trials
from keygait.research.training.rhythm.tuning import fine_tune
from keygait.site.table import Site, fit_table

FOLDS = 3


def pooled(folds):
    return Scored(
        [name for fold in folds for name in fold.people],
        folds[0].keystrokes,
        np.concatenate([fold.genuine for fold in folds]),
        np.concatenate([fold.impostor for fold in folds]),
        {0.01: np.concatenate([fold.thresholds[0.01] for fold in folds])},
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", type=Path)
    parser.add_argument("--text", type=int, default=0)
    parser.add_argument("--steps", type=int, default=300, help="of fine-tuning; 0 leaves it out")
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()

    model = load_model(options.model)
    sessions = read_sessions(options.table, "touch", {"text": options.text})
    as_fixed, as_free = partial(entry_trials, enrol=10), partial(trials_of, enrol=10, length=50)
    tuned = partial(fine_tune, model, device="touch", steps=options.steps)
    ways = {
        "fixed text, thresholds borrowed": (lambda _: lending(model), as_fixed),
        "fixed text, calibrate": (
            lambda site: fit_table(model, site, "touch", "text").model,
            as_fixed,
        ),
        "free typing, thresholds borrowed": (lambda _: lending(model), as_free),
        "free typing, calibrate": (lambda site: fit_table(model, site, "touch").model, as_free),
        **({"free typing, fine-tune": (tuned, as_free)} if options.steps else {}),
    }
    rows = []
    for way, (fit, trials) in ways.items():
        folds = []
        for fold in range(FOLDS):
            held_out = {name: sessions[name] for name in list(sessions)[fold::FOLDS]}
            site = Site.of({name: own for name, own in sessions.items() if name not in held_out})
            folds.append(Scored.of(fit(site.people), trials(held_out)))
        figures = pooled(folds).figures()
        asked = figures.rates[0]
        spans = ["{:.1%} ({:.1%} to {:.1%})".format(*x) for x in (figures.global_eer, asked.fmr)]
        rows.append([way, spans[0], percent(figures.average_eer), spans[1], percent(asked.fnmr)])
    print_table(["bundle", "global EER", "average EER", "FMR at 1% asked", "FNMR there"], rows)


if __name__ == "__main__":
    main()
