"""A bundle at work: its scorers, joined with their calibration."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from keygait.calibration.calibrated import CalibratedScorer, UnsupportedRateError, one_device
from keygait.calibration.keyboards import Keyboards
from keygait.calibration.watch import WatchState
from keygait.errors import KeygaitError
from keygait.keystrokes.quality import MIN_FIXED_KEYSTROKES
from keygait.keystrokes.sample import DEVICES, Device, Sample
from keygait.model.bundle import Bundle
from keygait.model.judgement import Judgement, Label, Parts, judge, reference
from keygait.scoring.comparison import Comparison, Cosine, MeanDistance
from keygait.scoring.embedder import Embedder, open_network
from keygait.scoring.embedding import Embedding
from keygait.scoring.fixed_text import FixedTextScorer, FixedTextSettings
from keygait.scoring.keys import Alphabet, KeySettings
from keygait.scoring.rhythm import Cohort, RhythmScorer
from keygait.scoring.scorer import Floats, Scorer
from keygait.scoring.scripted import ScriptDetector
from keygait.scoring.stored import Kept, Pooled, StoredScorer

__all__ = ["BUNDLED", "Model", "Template", "UnsupportedRateError", "load_model"]

BUNDLED = Path(__file__).parent / "bundled"
_SHIPPED = {"bundled": BUNDLED, "transformer": BUNDLED.with_name("transformer")}
# These shipped networks learned English keys alone, and their bundles do not say so.
_ENGLISH_ONLY = {"ac6b7e2c473e9dd8", "b5af8b3fed3ce196", "1ba42a0800c691bf"}

Template = Pooled | Parts
"""A person's free typing, or a template for each label where they have fixed texts."""
Item = TypeVar("Item")


class Model(Scorer[Sample, Template]):
    """Scores samples against templates; higher is more alike. Thread-safe.

    Scores are natural-log likelihood ratios on the kinds of device in `devices`. On another kind
    they borrow a calibration, which orders them well but backs no threshold. A bundle with no
    calibration at all gives raw scores.

    `raw` scores free typing with no cohort, adaptation or calibration.
    """

    def __init__(self, bundle: Bundle) -> None:
        self.bundle, manifest = bundle, bundle.manifest
        self.comparison: Comparison = (
            Cosine(manifest.prior_weight) if manifest.comparison == "cosine" else MeanDistance()
        )
        self.alphabet = _alphabet(bundle)
        networks = {device: bundle.network_for(device) for device in DEVICES}
        self.raw = RhythmScorer(
            Embedder(networks, manifest.features, manifest.length, self.alphabet),
            self.comparison,
            {device: bundle.id_for(device) for device in DEVICES},
        )
        cohorts = {kind: self.cohort(self.nearest_calibrated(kind)) for kind in DEVICES}
        rhythm = replace(
            self.raw,
            cohorts={kind: cohort for kind, cohort in cohorts.items() if cohort},
            adapted={kind: self.comparison.adapted(a) for kind, a in bundle.adaptations.items()},
        )
        apart = manifest.fusion.keyboards_apart
        self._free = CalibratedScorer(rhythm, bundle.calibrations, apart)
        self._fixed = CalibratedScorer(
            self._fixed_text_scorer(), bundle.fixed_text_calibrations, apart, "fixed text"
        )

    @property
    def id(self) -> str:
        """Names the network for physical keyboards."""
        return self.bundle.manifest.model_id

    def id_for(self, device: Device) -> str:
        """What is kept of typing on `device` is valid under every bundle with the same id."""
        return self.bundle.id_for(device)

    @cached_property
    def revision(self) -> str:
        """Names the whole bundle, calibration included."""
        return hashlib.sha256(self.to_bytes()).hexdigest()[:16]

    @property
    def devices(self) -> tuple[Device, ...]:
        """The kinds of device on which the bundle has thresholds for free typing."""
        return tuple(device for device in DEVICES if device in self.bundle.calibrations)

    def nearest_calibrated(self, device: Device) -> Device:
        """The kind of device whose calibration scores free typing on `device`."""
        return self.devices[0] if self.devices and device not in self.devices else device

    def cohort(self, device: Device) -> Cohort | None:
        calibration = self.bundle.calibrations.get(device)
        if calibration is None or calibration.crowd is None:
            return None
        return Cohort(self.bundle.cohorts[device], calibration.crowd)

    def scorer(self, label: Label = None) -> CalibratedScorer:
        """The scorer of the fixed text `label`, or of free typing."""
        return self._free if label is None else self._fixed

    def save(self, path: str | PathLike[str]) -> None:
        self.bundle.write(Path(path))

    def to_bytes(self) -> bytes:
        return self.bundle.to_bytes()

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        return cls(Bundle.from_bytes(packed))

    def embed(self, samples: Iterable[Sample]) -> list[Embedding]:
        """Each sample as free typing, whatever its labels."""
        return self.raw.keep(_list_of(Sample, "samples", samples))

    def keep(self, samples: Iterable[Sample]) -> list[dict[Label, Kept]]:
        """What is kept of each part of each sample."""
        parts = [sample.parts() for sample in _list_of(Sample, "samples", samples)]
        kept: list[dict[Label, Kept]] = [{} for _ in parts]
        for label in dict.fromkeys(label for each in parts for label in each):
            places = [place for place, each in enumerate(parts) if label in each]
            made = self.scorer(label).keep([parts[place][label] for place in places])
            for place, each in zip(places, made, strict=True):
                kept[place][label] = each
        return kept

    def template(self, embeddings: Sequence[Kept]) -> Keyboards:
        return self._free.pool(embeddings)

    def enrol(self, samples: Iterable[Sample]) -> Template:
        """One person's template, from samples of one kind of device, in time order."""
        kept = defaultdict(list)
        for parts in self.keep(samples):
            for label, each in parts.items():
                kept[label].append(each)
        if not any(kept):
            return self.template(kept[None])
        one_device(each for own in kept.values() for each in own)
        return {label: self.scorer(label).pool(own) for label, own in kept.items()}

    def score(self, template: Template, sample: Sample) -> float:
        """Minus infinity if no part of the sample is enrolled and can be lined up."""
        return float(self.score_matrix([template], [sample])[0, 0])

    def score_matrix(self, templates: Iterable[Template], samples: Iterable[Sample]) -> Floats:
        """Scores [template, sample]."""
        enrolled, probes = _templates(templates), self.keep(samples)
        if len(labels := {label for each in (*enrolled, *probes) for label in each}) == 1:
            (label,) = labels
            sides: Any = ([each[label] for each in side] for side in (enrolled, probes))
            scores = self.scorer(label).compare(*sides)
        else:
            judged = [self.judge(each, probe).score for each in enrolled for probe in probes]
            scores = np.array(judged, np.float64).reshape(len(enrolled), len(probes))
        return np.where(np.isnan(scores), -np.inf, scores)

    def score_embeddings(self, templates: Iterable[Template], probes: Sequence[Kept]) -> Floats:
        """Scores [template, probe] of free typing."""
        return self._free.compare(_free_typing(templates), probes)

    def judge(self, template: Parts, probes: Mapping[Label, Kept], fmr: float = 0.01) -> Judgement:
        """The score of all the probe's parts together, and its threshold or why it has none."""
        return judge(self.scorer, self.bundle.manifest.fusion, template, probes, fmr)

    def scripted(self, sample: Sample) -> bool:
        """Whether the timings look like a program's. A careful forger's do not."""
        if not isinstance(sample, Sample):
            raise KeygaitError("sample must be a Sample")
        return self.script_detector.scripted(sample)

    @cached_property
    def script_detector(self) -> ScriptDetector:
        return self.bundle.document("scripted", ScriptDetector) or ScriptDetector.default()

    def check_fmr(
        self, fmr: float, device: Device = "physical", *, fixed_text: bool = False
    ) -> None:
        """Raise unless `fmr` is a rate that the calibration for such typing, if any, accepts."""
        own, other = (self._fixed, self._free) if fixed_text else (self._free, self._fixed)
        (own if device in own.devices else other).check_fmr(fmr, device)

    def threshold(self, template: Template, fmr: float = 0.01) -> float:
        """The score that a share `fmr` of impostors reach against this template."""
        (parts,) = _templates([template])
        label = reference(self.scorer, parts)
        return self.scorer(label).threshold(parts[label], fmr)

    def evidence(self, templates: Sequence[Template], probes: Sequence[Kept]) -> Floats:
        """Log-likelihood ratios [template, probe] as a watch sums them: bounded, unshifted."""
        return self._free.evidence(_free_typing(templates), probes)

    def watch(self, template: Template, state: WatchState, piece: Any) -> WatchState:
        """Add what is kept of a piece of free typing to a continuous check."""
        return state.after(piece, lambda step: float(self.evidence([template], [step])[0, 0]))

    def alarm_limit(self, template: Template, false_alarms: float = 1.0) -> float:
        """The evidence that the person reaches `false_alarms` times in 10,000 own keystrokes."""
        return self._free.alarm_limit(_free_typing([template])[0], false_alarms)

    def _fixed_text_scorer(self) -> StoredScorer[Any, Any]:
        """A bundle with no network for fixed text scores it by rhythm alone."""
        if (network := self.bundle.fixed_text_network) is None:
            return replace(self.raw, min_keystrokes=MIN_FIXED_KEYSTROKES)
        settings = self.bundle.document("fixed_text", FixedTextSettings) or FixedTextSettings()
        return FixedTextScorer(open_network(network), settings, self.raw)


# A model, what `load_model` takes, or `None` for the default.
ModelSource = Model | str | PathLike[str] | None


def load_model(path: str | PathLike[str] | None = None) -> Model:
    """The bundled model, the paper's "transformer", or the bundle in the folder `path`.

    A bundle's folder that has the name of a shipped model takes its place.
    """
    if not isinstance(path, str | PathLike | None):
        raise KeygaitError("a model is named by the path of its bundle")
    folder = BUNDLED if path is None else Path(path)
    if not (folder / "manifest.json").exists():
        folder = _SHIPPED.get(str(folder), folder)
    return Model(Bundle.read(folder))


def _alphabet(bundle: Bundle) -> Alphabet | None:
    if settings := bundle.document("keys", KeySettings):
        return settings.alphabet
    return "english" if bundle.manifest.model_id in _ENGLISH_ONLY else None


def _list_of(kind: type[Item], name: str, items: Iterable[Item]) -> list[Item]:
    listed = list(items) if isinstance(items, Iterable) else None
    if listed is None or not all(isinstance(item, kind) for item in listed):
        raise KeygaitError(f"{name} must be a list, each a {kind.__name__}")
    return listed


def _templates(templates: Iterable[Template]) -> list[Parts]:
    listed = _list_of(object, "templates", templates)
    parts: list[Any] = [each if isinstance(each, Mapping) else {None: each} for each in listed]
    if not all(each and all(hasattr(own, "extent") for own in each.values()) for each in parts):
        raise KeygaitError("templates must be a list, each made by `enrol`")
    return parts


def _free_typing(templates: Iterable[Template]) -> list[Pooled]:
    parts = _templates(templates)
    if not all(None in each for each in parts):
        raise KeygaitError("this needs a template with free typing enrolled")
    return [each[None] for each in parts]
