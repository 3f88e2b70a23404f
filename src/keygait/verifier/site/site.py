"""A store's people as a group: the thresholds that they set, and the audit of those."""

from typing import Any

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Device
from keygait.model.judgement import Label
from keygait.model.model import Model, ModelSource, load_model
from keygait.scoring.stored import Kept
from keygait.settings import StoreSettings
from keygait.storage.location import Location
from keygait.verifier.people.people import People
from keygait.verifier.site import population, status
from keygait.verifier.site.refitting import Refitter
from keygait.verifier.site.stored_fits import SiteModels

_AUDITED_HISTORIES = 1000


class Site(People):
    """The people in a store, under a model. `Verifier` describes the arguments."""

    _site: Refitter

    def __init__(
        self,
        url: Location,
        model: ModelSource,
        *,
        calibrate: bool | None,
        adopt_model: bool,
        **options: Any,
    ) -> None:
        self.model = self._current_model = _calibrated(model)
        calibrate = StoreSettings.read().calibrate if calibrate is None else calibrate
        super().__init__(url, **options)
        if calibrate:
            self._models = SiteModels(self._store, self.model)
        automatic = bool(calibrate and adopt_model) and not self._store.read_only
        self._site = Refitter(self._store, self.model, self._models.look_again, automatic=automatic)
        if adopt_model:
            try:
                self._models.adopt(self.model)
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        """Finish any fit that is due, and let go of the store."""
        try:
            if hasattr(self, "_site"):
                self._site.close()
        finally:
            super().close()

    def population(self, device: Device, limit: int | None = None) -> list[list[Kept]]:
        """Each person's enrolled free typing under this model, in time order, for calibration.

        Those with one sample are left out, since they give no genuine trial. People come in an
        order unrelated to their names or ages, so `limit` takes a fair draw.
        """
        people = population.everyone(self._store, self.model, device, limit, free_typing_only=True)
        return [texts[None] for texts in people]

    def population_by_text(
        self, device: Device, limit: int | None = None, model: Model | None = None
    ) -> list[dict[Label, list[Kept]]]:
        """As `population`, with each person's samples by label, and under `model` if it is given.

        A person is listed if any of their texts has two samples.
        """
        return population.everyone(self._store, model or self.model, device, limit)

    def enrolled_models(self, device: Device) -> list[Model]:
        """The models that people's typing on `device` is enrolled under, the commonest first."""
        return population.models_in_use(self._store, self._models, device)

    def calibrate(self) -> tuple[status.Thresholds, ...]:
        """Refit to the store's people now, wait for it, and say what is then in force."""
        self._site.refit(force=True)
        return self.thresholds()

    def thresholds(self) -> tuple[status.Thresholds, ...]:
        """What decides each kind of device and text that anyone has enrolled."""
        return status.thresholds(self._store, self._models)

    def audit(self, fmr: float = 0.01) -> status.Audit:
        """The real error rates among a fair draw of the people, scored against each other."""
        self.model.check_fmr(fmr)
        return status.audit(self._store, self._models, self.histories(_AUDITED_HISTORIES), fmr)


def _calibrated(model: ModelSource) -> Model:
    if not isinstance(model, Model):
        model = load_model(model or StoreSettings.read().model)
    if not model.devices and not model.bundle.fixed_text_calibrations:
        raise KeygaitError(
            "this bundle has no calibration, so it cannot decide: fit one with `keygait calibrate`"
        )
    return model
