"""Train a rhythm recipe into a calibrated bundle."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from keygait.calibration.documents import people_needed
from keygait.calibration.fitting import USUAL_RATE
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.model.bundle import Bundle, check_destination
from keygait.model.model import Model
from keygait.research.corpora.table import read_sessions
from keygait.research.progress import working
from keygait.research.protocols.groups import check_apart
from keygait.research.protocols.samples import protocol_samples
from keygait.research.protocols.trials import Population, make_trials
from keygait.research.recipe_files import parse_recipe
from keygait.research.training.checkpoint import training_folder
from keygait.research.training.processes import rank
from keygait.research.training.rhythm.learn import learn
from keygait.research.training.rhythm.rhythm_recipe import Learning, Recipe
from keygait.research.training.rhythm.thresholds import calibrate
from keygait.research.training.rhythm.weights import to_onnx
from keygait.scoring.embedder import RHYTHM_FEATURES


def train(fields: Mapping[str, Any], out: Path) -> None:
    recipe = parse_recipe(Recipe, fields)
    check_destination(out)
    dev, shared = _dev(recipe.data.dev), _one_visit(recipe.data.shared_keyboard)
    people = read_sessions(recipe.data.train)
    check_apart({"training": people, "dev": dev, "shared keyboard": shared})
    learning = Learning(**{name: getattr(recipe, name) for name in Learning.model_fields})
    validation = make_trials(protocol_samples(dev, 50), 5)
    network = learn(learning, people, validation, training_folder(out))
    if rank() != 0:
        return
    with working("Calibrating"):
        bundle = Bundle.of_network(to_onnx(network), RHYTHM_FEATURES, None, "cosine", card="")
        model = calibrate(Model(bundle), recipe.calibrate, people, dev, shared)
    card = _card(recipe, model, len(people), len(validation.people), len(shared))
    replace(model.bundle, card=card).write(out)


def _dev(table: Path) -> Population[Sample]:
    sessions = read_sessions(table)
    able = [own for own in protocol_samples(sessions, 50).values() if sum(map(len, own)) >= 450]
    if len(able) < people_needed(USUAL_RATE):
        raise KeygaitError(
            f"{table} needs {people_needed(USUAL_RATE)} people with 450 keystrokes each, to "
            f"calibrate on; it has {len(able)}"
        )
    return sessions


def _one_visit(table: Path | None) -> Population[Sample]:
    """People who came twice are kept for measuring."""
    sessions = read_sessions(table) if table else {}
    return {name: visits for name, visits in sessions.items() if len(visits) == 1}


def _card(recipe: Recipe, model: Model, people: int, dev: int, shared: int) -> str:
    calibration = model.bundle.calibrations["physical"]
    shared_line = (
        f" {recipe.calibrate.shared_keyboard:.0%} of the impostor trials' weight goes to {shared} "
        "more people, who all used one keyboard."
    )
    return f"""\
# keygait model {model.id}

It embeds the rhythm of any text, of any length, with or without key codes and releases. Its score \
is a risk signal, never a sole authentication factor. `keygait card` and `keygait evaluate` \
measure it.

## Data and licence
{recipe.data.credit.strip()}

## Training
{people:,} people, {recipe.schedule.steps:,} steps of {recipe.batch.people} people, \
seed {recipe.schedule.seed}.

## Thresholds
For physical keyboards, down to an FMR of {calibration.thresholds.rates[-1]:.2%}. They are set on \
{dev:,} other people.{shared_line if shared and recipe.calibrate.shared_keyboard else ""} An \
impostor at the victim's own keyboard passes more often than the FMR says. Touch screens need \
`keygait calibrate`.
"""
