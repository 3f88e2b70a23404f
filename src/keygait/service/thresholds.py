"""Say which thresholds a model has, so that an operator can tell which are live."""

import hashlib
from dataclasses import dataclass
from typing import Literal

from keygait.keystrokes.sample import Device
from keygait.model.bundle import Bundle
from keygait.model.model import BUNDLED, Model


@dataclass(frozen=True)
class Thresholds:
    """The thresholds for one kind of device and text. Each person's own depends on their enrolment.

    They were set on `people` people, who support rates down to `lowest_fmr`. `source` is `bundled`
    for those that come with keygait, and otherwise `custom`. `id` changes whenever they do.
    """

    device: Device
    text: Literal["free", "fixed"]
    source: Literal["bundled", "custom"]
    id: str
    people: int
    lowest_fmr: float


def describe_thresholds(model: Model) -> list[Thresholds]:
    """A kind of device or text that is not listed has none, and is always inconclusive."""
    ours, bundled = model.bundle, Bundle.read(BUNDLED)
    texts: tuple[Literal["free", "fixed"], ...] = ("free", "fixed")
    return [
        Thresholds(
            device,
            text,
            "bundled" if calibration == shipped.get(device) else "custom",
            hashlib.sha256(calibration.model_dump_json().encode()).hexdigest()[:16],
            calibration.people,
            calibration.lowest_fmr,
        )
        for text, calibrations, shipped in zip(
            texts,
            (ours.calibrations, ours.fixed_text_calibrations),
            (bundled.calibrations, bundled.fixed_text_calibrations),
            strict=True,
        )
        for device, calibration in calibrations.items()
    ]
