"""What a bundle knows of honest documents. Its `typists` document is a released format."""

import base64
from functools import cache, cached_property
from importlib.resources import files
from typing import Annotated, Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from keygait.keystrokes.sample import Device
from keygait.model.model import Model, load_model
from keygait.review.detect.tails import Tail
from keygait.review.detect.writing import Recording
from keygait.scoring.comparison import unit
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import Document

NAME = "typists"
EVIDENCE_TERMS = 9
Weights = Annotated[list[float], Field(min_length=EVIDENCE_TERMS, max_length=EVIDENCE_TERMS)]


class Matrix(Document):
    """Rows of signed bytes in base64, each of which counts `step`."""

    columns: Annotated[int, Field(ge=1)]
    step: Annotated[float, Field(gt=0, allow_inf_nan=False)]
    packed: str

    @classmethod
    def of(cls, values: NDArray[Any]) -> Self:
        step = float(np.abs(values).max()) / 127 or 1
        packed = base64.b64encode((values / step).round().astype("i1").tobytes()).decode()
        return cls(columns=values.shape[1], step=step, packed=packed)

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        if not self.values.size:
            raise ValueError("a matrix needs a row")
        return self

    @cached_property
    def values(self) -> Floats:
        stored = np.frombuffer(base64.b64decode(self.packed), "i1")
        return np.asarray(stored.reshape(-1, self.columns) * self.step)


class Yardstick(Document):
    """How to compare typing in one kind of recording, and what honest work then looks like.

    `nuisances` are the directions in which one person's embeddings drift most, and `strangers`
    has a point for each of some people. `within` weighs the evidence of two typists in one
    sitting, and `between` that across sittings. `parts` is the tail of the first for the run that
    stands out most, `wholes` that of the second, and `pairs` that of two people's likeness.
    """

    nuisances: Matrix
    strangers: Matrix
    within: Weights
    between: Weights
    parts: Tail
    wholes: Tail
    pairs: Tail

    def steady(self, points: Floats) -> Floats:
        return steadied(points, self.nuisances.values)


class DeviceCalibration(Document):
    """It holds only for the network that `model_id` names."""

    model_id: str
    people: int
    sessions_left_out: int
    recordings: dict[Recording, Yardstick]


class ReviewCalibration(Document):
    devices: dict[Device, DeviceCalibration]


def steadied(points: Floats, nuisances: Floats) -> Floats:
    return unit(points - (points @ nuisances.T) @ nuisances)


def yardstick_of(model: Model, device: Device, recording: Recording) -> Yardstick | None:
    """The bundle's own, or else the one that the package keeps for a network that it shipped."""
    if model not in _PARSED:
        _PARSED[model] = model.bundle.document(NAME, ReviewCalibration)
    for parsed in (_PARSED[model], _shipped().get(model.id_for(device))):
        found = parsed.devices.get(device) if parsed else None
        if found and found.model_id == model.id_for(device) and recording in found.recordings:
            return found.recordings[recording]
    return None


_PARSED: WeakKeyDictionary[Model, ReviewCalibration | None] = WeakKeyDictionary()
bundled_model = cache(load_model)


@cache
def _shipped() -> dict[str, ReviewCalibration]:
    """Kept by network, since people's stores hold copies of bundles from earlier releases."""
    return {
        path.name.removesuffix(".json"): ReviewCalibration.model_validate_json(path.read_bytes())
        for path in (files(__package__) / "shipped").iterdir()
    }
