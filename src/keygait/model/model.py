"""A bundle at work: embed, enrol, score, and say where the threshold lies."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from keygait.calibration import ratios as scoring
from keygait.calibration.ratios import Floats
from keygait.calibration.watch import MOST_EVIDENCE, WatchState
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import DEVICES, Device, Sample
from keygait.model.bundle import Bundle, BundleError
from keygait.model.manifest import Calibration
from keygait.scoring.comparison import COMPARISONS
from keygait.scoring.embedder import Embedder
from keygait.scoring.embedding import Embedding, Template, pool

BUNDLED = Path(__file__).parent / "bundled"
# Bounds the memory that the conditions of a large score matrix take.
_TRIALS_AT_ONCE = 250_000
# Each is also scored on the whole cohort.
_TEMPLATES_AT_ONCE = 1024

Item = TypeVar("Item")


class UnsupportedRateError(KeygaitError):
    """The calibration data cannot back the error rate that was asked for."""

    code = "unsupported_fmr"


def people_needed(fmr: float) -> int:
    """The fewest people among whose pairs three false matches are expected at this rate."""
    return math.ceil((1 + math.sqrt(1 + 24 / fmr)) / 2 - 1e-9)


class Model:
    """Scores samples against templates; higher is more alike. Thread-safe.

    Scores are natural-log likelihood ratios on the kinds of device in `devices`. On another kind
    they borrow a calibration, which orders them well but backs no threshold. A bundle with no
    calibration at all gives raw scores.
    """

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.comparison = COMPARISONS[bundle.manifest.comparison]
        self._embedder = Embedder(bundle)

    @property
    def id(self) -> str:
        """Names the network. Embeddings are valid under every bundle with the same id."""
        return self.bundle.manifest.model_id

    @cached_property
    def revision(self) -> str:
        """Names the whole bundle, calibration included."""
        return hashlib.sha256(self.to_bytes()).hexdigest()[:16]

    @property
    def devices(self) -> tuple[Device, ...]:
        """The kinds of device that the bundle has thresholds for."""
        return tuple(device for device in DEVICES if device in self.bundle.calibrations)

    def nearest_calibrated(self, device: Device) -> Device:
        """The kind of device whose calibration scores typing on `device`."""
        return self.devices[0] if self.devices and device not in self.devices else device

    def cohort(self, device: Device) -> scoring.Cohort | None:
        calibration = self.bundle.calibrations.get(device)
        if calibration is None or calibration.crowd is None:
            return None
        return scoring.Cohort(self.bundle.cohorts[device], calibration.crowd)

    def save(self, path: str | PathLike[str]) -> None:
        self.bundle.write(Path(path))

    def to_bytes(self) -> bytes:
        return self.bundle.to_bytes()

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        return cls(Bundle.from_bytes(packed))

    def embed(self, samples: Iterable[Sample]) -> list[Embedding]:
        return self._embedder.embed(_list_of(Sample, "samples", samples))

    def template(self, embeddings: Sequence[Embedding]) -> Template:
        if not embeddings:
            raise KeygaitError("enrolling needs at least one sample")
        _one_device(embeddings)
        return Template(self.id, tuple(embeddings), pool(embeddings))

    def enrol(self, samples: Iterable[Sample]) -> Template:
        """One person's template, from samples of one kind of device."""
        return self.template(self.embed(samples))

    def score(self, template: Template, sample: Sample) -> float:
        return float(self.score_matrix([template], [sample])[0, 0])

    def score_matrix(self, templates: Iterable[Template], samples: Iterable[Sample]) -> Floats:
        """Scores [template, sample]."""
        return self.score_embeddings(templates, self.embed(samples))

    def score_embeddings(
        self, templates: Iterable[Template], probes: Sequence[Embedding]
    ) -> Floats:
        """Scores [template, probe]."""
        templates = _list_of(Template, "templates", templates)
        if any(template.model_id != self.id for template in templates):
            raise KeygaitError("a template was enrolled under another model: enrol it again")
        scores = np.empty((len(templates), len(probes)))
        rows = min(max(1, _TRIALS_AT_ONCE // max(1, len(probes))), _TEMPLATES_AT_ONCE)
        for start in range(0, len(templates) if probes else 0, rows):
            scores[start : start + rows] = self._score(templates[start : start + rows], probes)
        return scores

    def check_fmr(self, fmr: float, device: Device = "physical") -> None:
        """Raise unless `fmr` is a rate that the calibration for `device`, if any, supports."""
        if isinstance(fmr, bool) or not isinstance(fmr, Real) or not 0 < fmr < 1:
            raise UnsupportedRateError("fmr must be a fraction between 0 and 1, such as 0.01")
        if calibration := self.bundle.calibrations.get(device):
            highest, *_, lowest = calibration.thresholds.rates
            if fmr > highest:
                raise UnsupportedRateError(f"fmr must be at most {highest:g}")
            if fmr < lowest:
                raise UnsupportedRateError(
                    f"fmr {fmr:g} is below {lowest:g}, the lowest that this bundle's "
                    f"{calibration.people} calibration people support: it needs `keygait "
                    f"calibrate` with {people_needed(max(fmr, 1e-12)):,} people"
                )

    def threshold(self, template: Template, fmr: float = 0.01) -> float:
        """The score that a share `fmr` of impostors reach against this template."""
        self.check_fmr(fmr, template.device)
        return scoring.threshold(self._calibration(template.device), template, fmr)

    def evidence(self, templates: Sequence[Template], probes: Sequence[Embedding]) -> Floats:
        """Log-likelihood ratios [template, probe] as a watch sums them: bounded, unshifted."""
        device = templates[0].device
        calibration, compared = self._calibration(device), self._compare(device, templates, probes)
        return np.maximum(scoring.likelihood_ratios(calibration, compared), -MOST_EVIDENCE)

    def watch(self, template: Template, state: WatchState, piece: Embedding) -> WatchState:
        """Add a piece of typing to a continuous check."""
        return state.after(piece, lambda step: float(self.evidence([template], [step])[0, 0]))

    def alarm_limit(self, template: Template, false_alarms: float = 1.0) -> float:
        """The evidence that the person reaches `false_alarms` times in 10,000 own keystrokes."""
        alarms = self._calibration(template.device).alarms
        highest, *_, lowest = alarms.rates
        if not isinstance(false_alarms, Real) or not lowest <= false_alarms <= highest:
            raise UnsupportedRateError(
                f"false_alarms must be from {lowest:g} to {highest:g} in 10,000 keystrokes"
            )
        return alarms.at(false_alarms, scoring.usual_conditions([template])[0])

    def _calibration(self, device: Device) -> Calibration:
        if device not in self.bundle.calibrations:
            raise UnsupportedRateError(
                f"this bundle has no thresholds for {device} typing: run `keygait calibrate`"
            )
        return self.bundle.calibrations[device]

    def _compare(
        self, device: Device, templates: Sequence[Template], probes: Sequence[Embedding]
    ) -> scoring.Compared:
        _one_device([*(template.pooled for template in templates), *probes])
        cohort = self.cohort(device)
        if cohort is not None and cohort.points.shape[1] != len(probes[0].vector):
            raise BundleError(f"the bundle's cohort for {device} typing is from another network")
        return scoring.compare(self.comparison, cohort, templates, probes)

    def _score(self, templates: Sequence[Template], probes: Sequence[Embedding]) -> Floats:
        if not self.devices:
            raw = self.comparison.compare(templates, self.comparison.points(probes))
            return raw.astype(np.float64)
        device = self.nearest_calibrated(templates[0].device)
        compared = self._compare(device, templates, probes)
        usual = scoring.usual_conditions(templates)
        return scoring.decision_scores(self._calibration(device), compared, usual)


def load_model(path: str | PathLike[str] | None = None) -> Model:
    """The bundled model, or the bundle in the folder `path`."""
    if not isinstance(path, str | PathLike | None):
        raise KeygaitError("a model is named by the path of its bundle")
    return Model(Bundle.read(BUNDLED if path is None else Path(path)))


def _list_of(kind: type[Item], name: str, items: Iterable[Item]) -> list[Item]:
    listed = list(items) if isinstance(items, Iterable) else None
    if listed is None or not all(isinstance(item, kind) for item in listed):
        raise KeygaitError(f"{name} must be a list, each a {kind.__name__}")
    return listed


def _one_device(embeddings: Iterable[Embedding]) -> None:
    if len({embedding.device for embedding in embeddings}) > 1:
        raise KeygaitError("physical and touch typing are never mixed or compared")
