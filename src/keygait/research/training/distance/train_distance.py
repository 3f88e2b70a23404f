"""Train a distance recipe into a bundle."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from keygait.model.bundle import check_destination
from keygait.research.protocols.groups import check_apart
from keygait.research.protocols.population import read_people
from keygait.research.recipe_files import parse_recipe
from keygait.research.training.checkpoint import History, training_folder
from keygait.research.training.distance.architectures import to_bundle
from keygait.research.training.distance.distance_recipe import DistanceRecipe
from keygait.research.training.distance.task import DistanceTask, Inputs
from keygait.research.training.loop import best_round, fit
from keygait.research.training.processes import process_count, rank


class _Run(DistanceRecipe):
    """What a checkpoint must share with the run that resumes it."""

    content_of_the_tables: str


def train(fields: Mapping[str, Any], out: Path) -> None:
    recipe = parse_recipe(DistanceRecipe, fields)
    check_destination(out)
    validation = read_people(recipe.data.validation, recipe.network.length)
    training = read_people(recipe.data.train, recipe.network.length)
    check_apart({"training": training, "validation": validation})
    torch.manual_seed(recipe.schedule.seed)
    inputs = [Inputs.of(recipe.network, people) for people in (training, validation)]
    task = DistanceTask(recipe.network, recipe.loss, *inputs)
    content = " ".join(hashlib.sha256(part.features.numpy().data).hexdigest() for part in inputs)
    run = _Run(**dict(recipe), content_of_the_tables=content)
    history = fit(task, recipe.schedule, training_folder(out), run)
    if rank() == 0:
        card = _card(recipe, len(training), len(validation), history)
        to_bundle(recipe.network, task.network, card).write(out)


def _card(recipe: DistanceRecipe, people: int, validation_people: int, history: History) -> str:
    loss, schedule = recipe.loss, recipe.schedule
    kept = best_round(history) if schedule.keep == "best" else history[-1]
    return f"""\
# {recipe.network.name}

It reads a sample's first {recipe.network.length} keystrokes. A score is the negated mean distance \
to the enrolment embeddings. It has no thresholds until `keygait calibrate` gives it some.

## Training
- Data: {people:,} people of `{recipe.data.train.name}`, 15 samples each.
- Source and licence: {recipe.data.credit}
- Loss: {loss.name}, with {loss.mining} negatives.
- Budget: {schedule.steps:,} steps of {loss.triplets * process_count():,} triplets, at a \
{schedule.shape} learning rate of {schedule.learning_rate:g}, with seed {schedule.seed}.

## Validation
The weights are those of step {kept["step"]:,}. With five enrolment samples, their global EER is \
{kept["validation_eer"]:.2%} on {validation_people:,} people of `{recipe.data.validation.name}`. \
Those people watched over the training, so measure the bundle on others: `keygait paper table1`.
"""
