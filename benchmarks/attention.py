"""Whether attention and range encoding improve the bundled network, for equal CPU time.

    python benchmarks/attention.py $KEYGAIT_DATA --seconds 60

Each network learns from scratch on KLiCKe train, for as many steps as fit in the time. Then two
of them teach a plain network, and a third plain one takes as many steps untaught. All are measured
by the cosine alone, on dev people, with five samples of 50 keystrokes enrolled.
"""

import argparse
import time
from pathlib import Path

import torch

from keygait.cli.output import percent, print_table
from keygait.research.corpora.table import read_sessions
from keygait.research.networks.rhythm import RhythmNetwork
from keygait.research.protocols.samples import protocol_samples
from keygait.research.protocols.trials import make_trials
from keygait.research.training.loop import fit
from keygait.research.training.rhythm.rhythm_recipe import Learning, Network
from keygait.research.training.rhythm.task import RhythmTask
from keygait.research.training.schedule import Schedule

LEARNING = Learning(
    batch={"people": 32, "keystrokes": 100, "crops": 2},
    loss={"tolerance": 8.0, "distil": 10.0},
    schedule={"steps": 1},
)
NETWORKS = {
    "plain": Network(),
    "attention": Network(attention=True),
    "attention and range encoding": Network(attention=True, range_encoding=True),
}
TIMED_STEPS = 20


def train(shape, steps, people, teacher=None):
    """The trained task, and the CPU seconds that its steps took."""
    torch.manual_seed(0)
    task = RhythmTask(RhythmNetwork(**dict(shape)), LEARNING, people, None, teacher)
    schedule = Schedule(
        steps=steps,
        learning_rate=8e-3,
        weight_decay=0.05,
        shape="one-cycle",
        gradient_clip=1.0,
        keep="last",
        cpu_bfloat16=True,
    )
    began = time.process_time()
    fit(task, schedule)
    return task, time.process_time() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    people = read_sessions(options.corpora / "klicke/train.parquet")
    dev = [
        make_trials(protocol_samples(read_sessions(options.corpora / name / "dev.parquet"), 50), 5)
        for name in ("klicke", "aalto_desktop")
    ]
    rows, trained = [], {}

    def run(name, shape, steps, teacher=None):
        task, seconds = train(shape, steps, people, teacher)
        rows.append([name, steps, f"{seconds:.0f}"])
        for task.validation in dev:
            with torch.no_grad():
                rows[-1].append(percent(task.validate()["validation_eer"]))
        trained[name] = task.network

    # The first steps of a process are slow.
    train(Network(), 2, people)
    for name, shape in NETWORKS.items():
        pace = train(shape, TIMED_STEPS, people)[1] / TIMED_STEPS
        run(name, shape, max(1, round(options.seconds / pace)))
    steps = rows[-1][1]
    run("plain, untaught", Network(), steps)
    for teacher in ("plain", "attention and range encoding"):
        run(f"plain, taught by {teacher}", Network(), steps, trained[teacher])
    print_table(["network", "steps", "CPU seconds", "EER, KLiCKe dev", "EER, Aalto dev"], rows)


if __name__ == "__main__":
    main()
