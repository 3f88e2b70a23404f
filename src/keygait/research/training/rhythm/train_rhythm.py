"""Train a rhythm recipe into a calibrated bundle."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from keygait.model.bundle import Bundle, check_destination
from keygait.model.model import Model
from keygait.progress import working
from keygait.research.corpora.table import read_sessions
from keygait.research.protocols.groups import check_apart
from keygait.research.protocols.samples import protocol_samples
from keygait.research.protocols.trials import make_trials
from keygait.research.recipe_files import parse_recipe
from keygait.research.training.checkpoint import training_folder
from keygait.research.training.fixed_text.learn import learn_fixed_text
from keygait.research.training.fixed_text.repeats import Repeats
from keygait.research.training.fixed_text.thresholds import with_fixed_text
from keygait.research.training.processes import rank
from keygait.research.training.rhythm.learn import learn
from keygait.research.training.rhythm.rhythm_recipe import Learning, Recipe
from keygait.research.training.rhythm.thresholds import calibrate, read_dev, read_one_visit
from keygait.research.training.rhythm.weights import blend, from_onnx, to_onnx
from keygait.review.fitting import calibrate_review
from keygait.scoring.embedder import RHYTHM_FEATURES
from keygait.scoring.keys import KeySettings


def train(fields: Mapping[str, Any], out: Path) -> None:
    recipe = parse_recipe(Recipe, fields)
    check_destination(out)
    dev, shared = read_dev(recipe.data.dev), read_one_visit(recipe.data.shared_keyboard)
    people = read_sessions(recipe.data.train)
    check_apart({"training": people, "dev": dev, "shared keyboard": shared})
    learning = Learning(**{name: getattr(recipe, name) for name in Learning.model_fields})
    validation = make_trials(protocol_samples(dev, 50), 5)
    network = learn(learning, people, validation, training_folder(out))
    start = Bundle.read(recipe.start) if recipe.start else None
    if start and recipe.start_share:
        blend(network, from_onnx(start.network), recipe.start_share)
    fixed_text = start.fixed_text_network if start else None
    if recipe.fixed_text is not None:
        folder = training_folder(out) / "fixed-text"
        fixed_text = learn_fixed_text(recipe.fixed_text, Repeats(people), Repeats(dev), folder)
    if rank() != 0:
        return
    with working("Calibrating"):
        bundle = Bundle.of_network(to_onnx(network), RHYTHM_FEATURES, None, "cosine", card="")
        bundle = bundle.with_manifest(fusion=recipe.calibrate.fusion)
        if recipe.alphabet:
            bundle = bundle.with_document("keys", KeySettings(alphabet=recipe.alphabet))
        model = calibrate(Model(bundle), recipe.calibrate, people, dev, shared)
        if fixed_text:
            share = recipe.calibrate.shared_keyboard
            others = Repeats(shared) if shared and share else None
            model = with_fixed_text(model, fixed_text, Repeats(dev), others, share)
        if recipe.calibrate.review:
            model = calibrate_review(model, {**shared, **dev})
    card = _card(recipe, model, len(people), len(validation.people), len(shared))
    replace(model.bundle.with_document("scripted", model.script_detector), card=card).write(out)


def _card(recipe: Recipe, model: Model, people: int, dev: int, shared: int) -> str:
    calibration = model.bundle.calibrations["physical"]
    shared_line = (
        f" {recipe.calibrate.shared_keyboard:.0%} of the impostor trials' weight goes to {shared} "
        "more people, who all used one keyboard."
    )
    start = f", from model {Bundle.read(recipe.start).manifest.model_id}" if recipe.start else ""
    fixed_text = model.bundle.fixed_text_network and (
        " A second network compares entries of a fixed text. It learned from the runs of letters "
        "that people repeat, and its thresholds are set against impostors who type the same runs."
    )
    sites = recipe.sites.count and (
        " Groups of them shared other layouts, jitter or made-up times, so that these would not "
        "pass for signs of who typed."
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
seed {recipe.schedule.seed}{start}.{sites or ""}{fixed_text or ""}

## Thresholds
For physical keyboards, down to an FMR of {calibration.lowest_fmr:.2%}. They are set on \
{dev:,} other people.{shared_line if shared and recipe.calibrate.shared_keyboard else ""} An \
impostor at the victim's own keyboard passes more often than the FMR says. Touch screens need \
`keygait calibrate`.
"""
