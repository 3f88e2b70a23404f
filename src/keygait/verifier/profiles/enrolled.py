"""One person's profiles on one kind of device, within one transaction.

A text has more than one profile only after a change of network. Both then receive new samples,
and the earlier one decides until the current one has caught up.
"""

from collections.abc import Iterable

from keygait.keystrokes.quality import Fault
from keygait.keystrokes.sample import Device
from keygait.model.judgement import Label
from keygait.model.model import Model
from keygait.scoring.stored import Pooled
from keygait.site.fit import Kind
from keygait.verifier.profiles import profiles
from keygait.verifier.profiles.models import Models
from keygait.verifier.profiles.profiles import Profile
from keygait.verifier.store.record import Record


class Enrolled:
    """`texts` has every profile by its label. New profiles are made under `current_id`."""

    def __init__(self, record: Record, models: Models, current: Model, device: Device) -> None:
        self.record, self.models, self.current, self.device = record, models, current, device
        self.current_id = current.id_for(device)
        self.texts: dict[Label, list[Profile]] = {}
        for profile in profiles.load(record, device):
            self.texts.setdefault(profile.label, []).append(profile)

    def model(self, model_id: str) -> Model:
        """The model that judges what is enrolled under this id."""
        return self.models.of(self.record.connection, model_id, self.device)

    def has_thresholds(self, model_id: str, label: Label) -> bool:
        return self.device in self.model(model_id).scorer(label).devices

    def deciding(self, label: Label) -> Profile:
        """Of an enrolled text's profiles, the fullest that has thresholds."""

        def rank(profile: Profile) -> tuple[bool, int, bool]:
            ready = self.has_thresholds(profile.model_id, label)
            return ready, profile.keystrokes, profile.model_id == self.current_id

        own = self.texts[label]
        return own[0] if len(own) == 1 else max(own, key=rank)

    def free_typing(self) -> tuple[Model, Pooled] | None:
        if None not in self.texts:
            return None
        profile = self.deciding(None)
        model = self.model(profile.model_id)
        return model, model.scorer().load_pooled(profile.template)

    def uncalibrated(self, label: Label) -> Fault:
        """Why an enrolled text has no thresholds, and how many more people it needs."""
        kind, model_id = Kind(self.device, label is not None), self.deciding(label).model_id
        return self.models.uncalibrated(self.record.connection, model_id, kind)

    def missing(self, labels: Iterable[Label]) -> Fault:
        """That none of these is enrolled."""
        what = f"{self.device} typing enrolled"
        if self.texts:
            named = ["as free typing" if each is None else f"as {each!r}" for each in labels]
            what = f"{what} {' or '.join(named)}"
        return Fault("not_enrolled", f"this person has no {what}")
