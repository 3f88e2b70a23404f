"""Calibrate reviews on people's own work: the bundled model's, or a site's."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

import numpy as np

from keygait.calibration.fitting import TooFewPeopleError
from keygait.keystrokes.quality import fault
from keygait.keystrokes.sample import Device, Sample
from keygait.model.model import Model
from keygait.review.calibrate.essays import FEWEST_KEYSTROKES, Essay
from keygait.review.calibrate.measuring import dishonest_sessions, fit_gauge
from keygait.review.detect.writing import RECORDINGS, Recording
from keygait.review.detect.yardsticks import (
    NAME,
    DeviceCalibration,
    ReviewCalibration,
    Yardstick,
)

FEWEST_PEOPLE = 25
_MOST_ESSAYS = 400


def calibrate_review(
    model: Model, people: Mapping[str, Sequence[Sample]], device: Device = "physical"
) -> Model:
    """The model with reviews calibrated on each person's sessions, most of which must be their own.

    The result rests on the network alone, so it outlives a new calibration of the scores.
    """
    usable = [
        [s for s in own if len(s) >= FEWEST_KEYSTROKES and s.device == device and not fault(s)]
        for own in people.values()
    ]
    turns = zip_longest(*([(n, own, at) for at in range(len(own))] for n, own in enumerate(usable)))
    sessions = [
        (person, own[place], own[place - 1] if own[1:] else None)
        for turn in turns
        for person, own, place in filter(None, turn)
    ][:_MOST_ESSAYS]
    random = np.random.default_rng(0)
    recordings: dict[Recording, Yardstick] = {}
    dishonest: set[Sample] = set()
    for recording in RECORDINGS:
        made = (Essay.of(model, *each, recording, random) for each in sessions)
        essays = [essay for essay in made if essay]
        # A site that records no key codes or no holds needs no calibration for having them.
        if len({essay.person for essay in essays}) >= FEWEST_PEOPLE:
            if not recordings:
                dishonest = dishonest_sessions(model, recording, essays, random)
            honest = [essay for essay in essays if essay.session not in dishonest]
            recordings[recording] = fit_gauge(model, recording, honest, random).yardstick
    if not recordings:
        raise TooFewPeopleError(
            f"calibrating reviews needs {FEWEST_PEOPLE} people who each have a session of "
            f"{FEWEST_KEYSTROKES} keystrokes"
        )
    fitted = DeviceCalibration(
        model_id=model.id_for(device),
        people=len({person for person, _, _ in sessions}),
        sessions_left_out=len(dishonest),
        recordings=recordings,
    )
    before = model.bundle.document(NAME, ReviewCalibration)
    document = ReviewCalibration(devices={**(before.devices if before else {}), device: fitted})
    return Model(model.bundle.with_document(NAME, document))


def sessions_left_out(model: Model, device: Device) -> int:
    """How many sessions `calibrate_review` took for dishonest, in making this model."""
    fitted = model.bundle.document(NAME, ReviewCalibration)
    return fitted.devices[device].sessions_left_out if fitted else 0
