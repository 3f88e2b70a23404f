"""Train a distance recipe into a bundle."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from keygait.model.bundle import check_destination
from keygait.model.model import Model, load_model
from keygait.progress import working
from keygait.research.corpora.table import read_sessions
from keygait.research.protocols.groups import check_apart
from keygait.research.protocols.population import read_people
from keygait.research.recipe_files import parse_recipe
from keygait.research.training.checkpoint import training_folder
from keygait.research.training.distance.architectures import to_bundle
from keygait.research.training.distance.card import write_card
from keygait.research.training.distance.distance_recipe import DistanceRecipe, Learning
from keygait.research.training.distance.inputs import Inputs, random_windows
from keygait.research.training.distance.task import DistanceTask
from keygait.research.training.loop import fit
from keygait.research.training.processes import rank
from keygait.research.training.rhythm.thresholds import calibrate, read_dev, read_one_visit


def train(fields: Mapping[str, Any], out: Path) -> None:
    recipe = parse_recipe(DistanceRecipe, fields)
    check_destination(out)
    network, data = recipe.network, recipe.data
    teacher = load_model(recipe.loss.teacher) if recipe.loss.teacher else None
    validation = read_people(data.validation, network.length)
    dev = read_dev(data.validation) if recipe.calibrate else validation
    shared = read_one_visit(data.shared_keyboard)
    sessions = read_sessions(data.train) if data.windows or recipe.calibrate else {}
    training = (
        random_windows(sessions, data.windows, network.length)
        if data.windows
        else read_people(data.train, network.length)
    )
    check_apart({"training": training, "validation": dev, "shared keyboard": shared})
    learning = Learning(network=network, loss=recipe.loss, schedule=recipe.schedule)
    inputs = Inputs.of(network, training, teacher), Inputs.of(network, validation)
    task = DistanceTask(learning, *inputs)
    if network.is_own:
        # A network that cannot be exported should fail before its training, not after.
        to_bundle(network, task.network, card="")
    history = fit(task, recipe.schedule, training_folder(out), learning)
    if rank() != 0:
        return
    model = Model(to_bundle(network, task.network, card=""))
    if recipe.calibrate:
        with working("Calibrating"):
            model = calibrate(model, recipe.calibrate, sessions, dev, shared)
    people = {"train": len(training), "validation": len(validation), "shared": len(shared)}
    replace(model.bundle, card=write_card(recipe, model, teacher, people, history)).write(out)
