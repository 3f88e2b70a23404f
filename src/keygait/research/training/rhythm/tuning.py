"""Adapt a bundle's network to a site's own people, and calibrate the result."""

import numpy as np

from keygait.calibration.fitting import TooFewPeopleError, fit_to_people
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Device, Sample
from keygait.model.model import Model
from keygait.research.protocols.trials import Population
from keygait.research.training.rhythm.learn import learn
from keygait.research.training.rhythm.rhythm_recipe import (
    SHORTEST_CROP,
    Augment,
    Batch,
    Habits,
    Learning,
)
from keygait.research.training.rhythm.weights import from_onnx, to_onnx
from keygait.research.training.schedule import Schedule
from keygait.scoring.embedder import RHYTHM_FEATURES
from keygait.site.bundles import MOST_PEOPLE, with_calibration
from keygait.site.table import first_and_last

# Two halves of 18 hold as many pairs of people as the 25 that an FMR of 1% needs.
FEWEST_PEOPLE = 36
_FEWEST_KEYSTROKES = 100
_LEARNING_RATE = 4e-3
# A site has few people, so each batch invents variants of them.
_AUGMENT = Augment(
    person=Habits(tempo=0.1, hold_scale=0.1, key_tempo=0.05, key_hold_ms=3.0),
    visit=Habits(tempo=0.03, hold_ms=2.0),
    noise_ms=2.0,
    coarse_clock=0.2,
)


def fine_tune(model: Model, people: Population[Sample], device: Device, steps: int) -> Model:
    """A model with a network of its own for `device`. The other kind of device scores as before.

    A network tells apart the people that it learned from too well to set thresholds on them. So
    they come from two more networks, each tuned on half of the people and run on the other half.
    """
    if model.bundle.manifest.features != RHYTHM_FEATURES:
        raise KeygaitError("only the bundled model, or a bundle of its kind, can be fine-tuned")
    able = [name for name, own in people.items() if sum(map(len, own)) >= _FEWEST_KEYSTROKES]
    if len(able) < FEWEST_PEOPLE:
        raise TooFewPeopleError(
            f"fine-tuning needs {FEWEST_PEOPLE} people with two samples and {_FEWEST_KEYSTROKES} "
            f"keystrokes each; found {len(able)}. `keygait calibrate` needs fewer"
        )
    drawn = [able[place] for place in np.random.default_rng(0).permutation(len(able))]

    def tuned_on(names: list[str]) -> Model:
        return _tune(model, {name: people[name] for name in names}, device, steps)

    unseen = []
    for taught, held_out in ((drawn[::2], drawn[1::2]), (drawn[1::2], drawn[::2])):
        half = tuned_on(taught)
        unseen.append([half.embed(first_and_last(people[name])) for name in held_out[:MOST_PEOPLE]])
    prior = model.bundle.calibrations.get(model.nearest_calibrated(device))
    return with_calibration(tuned_on(drawn), device, fit_to_people(model.raw, unseen, prior), None)


def _tune(model: Model, people: Population[Sample], device: Device, steps: int) -> Model:
    schedule = Schedule(
        steps=steps,
        learning_rate=_LEARNING_RATE,
        shape="one-cycle",
        gradient_clip=1.0,
        keep="last",
    )
    learning = Learning(batch=_batch(people), augment=_AUGMENT, schedule=schedule)
    network = learn(learning, people, None, None, from_onnx(model.bundle.network_for(device)))
    return Model(model.bundle.with_network(device, to_onnx(network)))


def _batch(people: Population[Sample]) -> Batch:
    """Crops about as long as the site's samples, and as much typing as everyone can give."""
    keystrokes = min(150, min(sum(map(len, own)) for own in people.values()) // 2)
    usual = int(np.median([len(sample) for own in people.values() for sample in own]))
    crops = max(2, keystrokes // max(usual, 2 * SHORTEST_CROP))
    return Batch(people=min(64, len(people)), keystrokes=keystrokes, crops=crops, unevenness=0.3)
