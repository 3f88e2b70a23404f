"""What a site's people taught, as it is stored, and the model that decides by it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from pydantic import ConfigDict

from keygait.calibration.documents import Calibration
from keygait.calibration.rivals import Closeness, Rivals, Weights, adapted
from keygait.keystrokes.sample import Device
from keygait.model.model import Model
from keygait.scoring.stored import Document, Points
from keygait.site.bundles import calibrated, compared_anew
from keygait.site.measurement import NOT_MEASURED, ErrorRates

Basis = Literal["measured", "simulated", "carried"]
_BASES = {
    "measured": "It rests on {:,} people, scored against each other.",
    "simulated": "It rests on {:,} people whose texts differ, so its impostors are simulated.",
    "carried": "It is as much stricter than the bundle as the other typing of {:,} people shows.",
}


class Kind(NamedTuple):
    """Each kind of device and of text has thresholds of its own."""

    device: Device
    fixed_text: bool

    @property
    def label(self) -> str | None:
        """A label that picks the kind's scorer, which all fixed texts share."""
        return "fixed text" if self.fixed_text else None

    def __str__(self) -> str:
        return f"{self.device} {self.label or 'free typing'}"


@dataclass(frozen=True)
class Summary:
    """One kind's thresholds, for the operator.

    They are `measured` among `people`, or `simulated` where those type different texts, or
    `carried` over from free typing or from an earlier model. `set_aside` counts the accounts that
    are not one more person. `before` has the rates under the bundle, and `after` under these.
    """

    device: Device
    fixed_text: bool
    basis: Basis
    people: int
    set_aside: int = 0
    own_thresholds: bool = False
    adapted: bool = False
    before: ErrorRates = NOT_MEASURED
    after: ErrorRates = NOT_MEASURED

    @property
    def kind(self) -> Kind:
        return Kind(self.device, self.fixed_text)

    @property
    def text(self) -> str:
        sentences = [_BASES[self.basis].format(self.people)]
        if self.set_aside:
            sentences.append(
                f"Accounts set aside as copies, mixtures or scripts: {self.set_aside:,}."
            )
        if self.own_thresholds:
            sentences.append("Each person has a threshold of their own.")
        if self.adapted:
            sentences.append("The scores are adapted to these people.")
        for whose, rates in (("the bundle's", self.before), ("these", self.after)):
            if rates.fmr:
                owners = f" and {rates.owners.value:.0%} of owners" if rates.owners else ""
                sentences.append(
                    f"Under {whose} thresholds for 1%, {rates.fmr.value:.1%} of impostors{owners} "
                    "pass."
                )
        return " ".join(sentences)


class Fit(Document):
    """One kind's fit, which holds nobody's embedding. Its shape is a stored format.

    `strictness` is by how many factors of ten the bundle let in too many impostors. Unless scores
    stay `as_bundled`, the bundle's cohort gives way to the site's rivals or its adaptation.
    """

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    summary: Summary
    calibration: Calibration
    strictness: float = 0.0
    as_bundled: bool = True
    rivals: tuple[Closeness, Weights] | None = None
    adaptation: bytes | None = None

    @property
    def matrix(self) -> Points | None:
        if self.adaptation is None:
            return None
        values = np.frombuffer(self.adaptation, "<f2").astype(np.float32)
        return values.reshape(-1, int(len(values) ** 0.5))


class SiteModel(Model):
    """A bundle under a site's fits. `members` has the points of each kind's rivals."""

    def __init__(
        self,
        model: Model,
        fits: Sequence[Fit],
        members: Mapping[Kind, Sequence[Points]],
        name: str | None = None,
    ) -> None:
        bundle, self.name = model.bundle, name
        self.kinds = {fit.summary.kind: fit for fit in fits}
        rivals: dict[bool, dict[Device, Rivals]] = {False: {}, True: {}}
        for kind, fit in self.kinds.items():
            if not fit.as_bundled:
                bundle = compared_anew(bundle, kind.device, fit.matrix)
            bundle = calibrated(bundle, kind.device, fit.calibration, fixed_text=kind.fixed_text)
            if fit.rivals and members.get(kind):
                points = adapted(np.array(members[kind]), fit.matrix)
                rivals[kind.fixed_text][kind.device] = Rivals(points, *fit.rivals, fit.matrix)
        super().__init__(bundle)
        self._free, self._fixed = self._free.among(rivals[False]), self._fixed.among(rivals[True])


def fit_name(model: Model, device: Device, labels: Iterable[str | None]) -> str | None:
    """The fit that decides typing under these labels, unless the bundle alone does."""
    kinds = {Kind(device, label is not None) for label in labels}
    return model.name if isinstance(model, SiteModel) and kinds & model.kinds.keys() else None
