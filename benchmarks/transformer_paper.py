"""Train and measure the networks of docs/results.md, on Aalto desktop.

    python benchmarks/transformer_paper.py ablations     # one change at a time, on the dev people
    python benchmarks/transformer_paper.py comparison    # four networks, on the test people

The bundles go to runs/ablations and runs/comparison. Those already there are kept.
"""

import argparse
import os
from pathlib import Path

import numpy as np

from keygait import load_model
from keygait.cli.output import print_table
from keygait.research.paper.protocol import ENROLMENTS, LENGTH, Embedded
from keygait.research.protocols.population import read_people
from keygait.research.training.checkpoint import read_history
from keygait.research.training.kinds import train_recipe

RECIPES = Path(__file__).parent.parent / "recipes"
NETWORKS = ("transformer", "transformer-released", "typenet", "cnn-rnn")
SEEDS = (0, 1, 2)

# 11 triplets are about as many samples as the in-batch loss draws.
SAME_BUDGET = (
    "network.layers=2 loss.people=16 loss.triplets=11 schedule.steps=200 "
    "schedule.validate_every=200 schedule.cpu_bfloat16=true"
)
FROM_TUNED = {
    "tuned": "",
    "raw-inputs": "network.inputs=raw",
    "key-codes": "network.key_width=0",
    "softmax": "network.output=softmax",
    "dropout": "network.dropout=published",
    "triplets": "loss.name=triplet",
    "semi-hard": "loss.name=triplet loss.mining=semi-hard",
    "hard": "loss.name=triplet loss.mining=hard",
    "adam": "schedule.muon=false schedule.shape=constant schedule.learning_rate=0.001",
    "no-range-encoding": "network.range_encoding=false",
    "no-channel-branch": "network.channel_branch=false",
    "max-pooling": "network.pooling=published",
    "adamw": "schedule.muon=false",
    "long-kernels": "network.closing=kernels",
    "tuned-seed-1": "schedule.seed=1",
    "tuned-seed-2": "schedule.seed=2",
}
FROM_PAPER = {
    "paper": "",
    "paper-scaled-inputs": "network.inputs=scaled",
    "paper-in-batch": "loss.name=in-batch",
    "paper-no-softmax": "network.output=unit",
}


def trained(recipe, out, changes):
    if not out.exists():
        train_recipe(RECIPES / f"{recipe}.toml", out, changes)
    return read_history(out)[-1]


def ablations(corpus, runs):
    tables = [f"data.train={corpus}/train.parquet", f"data.validation={corpus}/dev.parquet"]
    rows = []
    for recipe, variants in (("quick-transformer", FROM_TUNED), ("paper-transformer", FROM_PAPER)):
        for name, changes in variants.items():
            last = trained(recipe, runs / name, [*tables, *f"{SAME_BUDGET} {changes}".split()])
            rows.append([name, f"{last['validation_eer']:.2%}", f"{last['cpu_seconds']:.0f}"])
    print_table(["Run", "Global EER on dev", "CPU seconds"], rows)


def comparison(corpus, runs):
    seconds = {name: [] for name in NETWORKS}
    for seed in SEEDS:
        for name in NETWORKS:
            last = trained(f"tuned-{name}", runs / f"{name}-{seed}", [f"schedule.seed={seed}"])
            seconds[name].append(last["cpu_seconds"])
    people, rows = read_people(corpus / "test.parquet", LENGTH), []
    for name in NETWORKS:
        seeds = [Embedded.of(load_model(runs / f"{name}-{seed}"), people) for seed in SEEDS]
        rows.append([name, f"{np.mean(seconds[name]):.0f}"])
        for enrol in ENROLMENTS:
            rates = 100 * np.array([[*each.error_rates(enrol).values()] for each in seeds])
            spreads = zip(rates.mean(0), rates.std(0, ddof=1), strict=True)
            rows[-1].append(" / ".join(f"{mean:.2f} ± {spread:.2f}" for mean, spread in spreads))
    print("Average EER / global EER in percent: the mean of the seeds ± their standard deviation")
    print_table(["Network", "CPU seconds", *(f"E={enrol}" for enrol in ENROLMENTS)], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    experiments = {each.__name__: each for each in (ablations, comparison)}
    parser.add_argument("experiment", choices=experiments)
    name = parser.parse_args().experiment
    if "KEYGAIT_DATA" not in os.environ:
        parser.error("set KEYGAIT_DATA to the folder that holds aalto_desktop")
    experiments[name](Path(os.environ["KEYGAIT_DATA"], "aalto_desktop"), Path("runs", name))


if __name__ == "__main__":
    main()
