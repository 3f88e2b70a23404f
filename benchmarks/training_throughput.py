"""Train `transformer-released` with keygait's loop and with a plain eager float32 one.

Both take Adam steps on random triplets of random features, since speed does not depend on them.
`--paper` uses the paper's sizes, and times whole epochs with their validation and checkpoint.
"""

import argparse
import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import torch
from plain_transformer import PlainTransformer

from keygait.research.training.distance.distance_recipe import (
    DistanceSchedule,
    Learning,
    Loss,
    Network,
)
from keygait.research.training.distance.inputs import Inputs
from keygait.research.training.distance.task import DistanceTask
from keygait.research.training.loop import fit
from keygait.research.training.processes import training_device

EPOCHS, EPOCH_STEPS, SESSIONS = 1000, 29, 15


def random_people(people):
    return Inputs(torch.rand(people * SESSIONS, 50, 5), [SESSIONS] * people)


def plain_step_seconds(features, triplets, steps, rounds):
    device = training_device()
    network, features = PlainTransformer().to(device), features.to(device)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.001)
    ends = []
    for _ in range(1 + rounds):
        for _ in range(steps):
            batch = features[torch.randint(len(features), (3 * triplets,), device=device)]
            anchors, positives, negatives = network(batch).chunk(3)
            near, far = ((anchors - other).square().sum(1) for other in (positives, negatives))
            loss = (near - far + 1).relu().mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        loss.item()
        ends.append(time.perf_counter())
    return statistics.median(end - start for start, end in pairwise(ends)) / steps


def keygait_rounds(train, validation, triplets, schedule, folder):
    """When each round ended, in seconds from the start. The first includes all preparation."""
    network = Network(name="transformer-released")
    learning = Learning(network=network, loss=Loss(triplets=triplets), schedule=schedule)
    task = DistanceTask(learning, train, validation)
    return [row["seconds"] for row in fit(task, schedule, folder)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--paper", action="store_true", help="needs a GPU to finish soon")
    parser.add_argument("--triplets", type=int, help="default: 128, or 1,024 with --paper")
    parser.add_argument("--rounds", type=int, default=5, help="timed rounds; epochs with --paper")
    parser.add_argument("--compile", action="store_true", help="set schedule.compile")
    options = parser.parse_args()
    triplets = options.triplets or (1024 if options.paper else 128)
    people, watchers, steps = (30_000, 400, EPOCH_STEPS) if options.paper else (200, 2, 3)
    train = random_people(people)
    on_gpu = torch.cuda.is_available()
    print(torch.cuda.get_device_name() if on_gpu else f"CPU, {torch.get_num_threads()} threads")
    print(f"torch {torch.__version__}, {triplets:,} triplets a step")

    schedule = DistanceSchedule(
        steps=(1 + options.rounds) * steps, validate_every=steps, compile=options.compile
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) if options.paper else None
        ends = keygait_rounds(train, random_people(watchers), triplets, schedule, folder)
    tuned = statistics.median(end - start for start, end in pairwise(ends)) / steps
    plain = plain_step_seconds(train.features, triplets, steps, min(options.rounds, 5))
    for name, seconds in (("plain loop", plain), ("keygait", tuned)):
        print(
            f"{name:10} {1000 * seconds:8.1f} ms a step, {3 * triplets / seconds:9,.0f} samples/s"
        )
    print(f"{plain / tuned:.1f} times as fast, though only keygait's time includes validation")
    if options.paper:
        whole = ends[0] + (ends[-1] - ends[0]) / options.rounds * (EPOCHS - 1)
        print(
            f"The paper's {EPOCHS:,} epochs: {whole / 60:.1f} min, from the mean of "
            f"{options.rounds} epochs after a first of {ends[0]:.1f} s; "
            f"the plain loop's: {plain * EPOCHS * EPOCH_STEPS / 60:.1f} min"
        )


if __name__ == "__main__":
    main()
