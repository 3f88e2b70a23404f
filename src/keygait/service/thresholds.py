"""Say which thresholds a replica's bundle has, so that an operator can check a roll-out."""

import hashlib
from dataclasses import dataclass
from typing import Literal

from keygait.keystrokes.sample import Device
from keygait.model.bundle import Bundle
from keygait.model.model import BUNDLED, Model


@dataclass(frozen=True)
class BundleThresholds:
    """The bundle's thresholds for one kind of device and text. The site's people correct them.

    They were set on `people` people, who support rates down to `lowest_fmr`. `source` is `bundled`
    for those that come with keygait, and otherwise `custom`. `id` changes whenever they do.
    """

    device: Device
    text: Literal["free", "fixed"]
    source: Literal["bundled", "custom"]
    id: str
    people: int
    lowest_fmr: float


def describe_thresholds(model: Model) -> list[BundleThresholds]:
    ours, bundled = model.bundle, Bundle.read(BUNDLED)
    texts: tuple[Literal["free", "fixed"], ...] = ("free", "fixed")
    return [
        BundleThresholds(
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
