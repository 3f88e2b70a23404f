"""A sample, checked and embedded. This is all done before the person's record is locked."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from keygait.errors import KeygaitError
from keygait.keystrokes.familiarity import unfamiliar, with_detected_device
from keygait.keystrokes.quality import Fault, fault
from keygait.keystrokes.sample import InvalidSampleError, Sample
from keygait.model.judgement import Label
from keygait.model.model import Model
from keygait.scoring.scripted import has_fixed_delays
from keygait.scoring.stored import Kept
from keygait.verifier.decide.replay import Fingerprints
from keygait.verifier.decide.typists import embed_each_typist
from keygait.verifier.store.sealed import Store


class Part:
    """The keystrokes under one label, or the free typing. `key` is the person's fingerprint key."""

    def __init__(self, label: Label, sample: Sample, key: bytes) -> None:
        self.label, self.sample = label, sample
        self.fingerprints = Fingerprints(sample, key)
        self.kept_under: dict[str, Kept] = {}
        self._typists: dict[tuple[str, bool], Sequence[Kept]] = {}

    def kept(self, model: Model) -> Kept:
        """What the model's scorer keeps of the typing, such as an embedding."""
        model_id = model.id_for(self.sample.device)
        if model_id not in self.kept_under:
            (self.kept_under[model_id],) = model.scorer(self.label).keep([self.sample])
        return self.kept_under[model_id]

    def typists(self, model: Model) -> Sequence[Kept]:
        """What is kept of each typist's share, if this is long free typing by several."""
        # Typists are told apart only on a kind of device that the model has thresholds for.
        known = model.id_for(self.sample.device), self.sample.device in model.devices
        if known not in self._typists:
            self._typists[known] = [] if self.label else embed_each_typist(model, self.sample)
        return self._typists[known]

    @cached_property
    def pace(self) -> float:
        """The median time from one press to the next, to a whole millisecond."""
        gaps = np.sort(self.sample.press[1:] - self.sample.press[:-1])
        return float(min(gaps[len(gaps) // 2].round(), 1e9))


class Probe:
    """`parts` are the usable parts, longest first, and `faults` say what is wrong with the others.

    With no usable part, `fault` is that of the longest. `unfamiliar` typing may be enrolled, but
    cannot be decided.
    """

    def __init__(self, model: Model, sample: Sample, key: bytes, *, scripted: bool) -> None:
        self.sample, self.device, self.key, self.scripted = sample, sample.device, key, scripted
        self.parts: dict[Label, Part] = {}
        self.faults: dict[Label, Fault] = {}
        typed = sample.parts()
        for label, own in sorted(typed.items(), key=lambda item: -len(item[1])):
            if problem := fault(own, model.scorer(label).min_keystrokes):
                self.faults[label] = self._explained(problem)
            else:
                self.parts[label] = Part(label, own, key)
        self.fault = None if self.parts else next(iter(self.faults.values()))
        odd = next(filter(None, (unfamiliar(part.sample) for part in self.parts.values())), None)
        self.unfamiliar = odd and self._explained(odd)
        self.fingerprints = [part.fingerprints for part in self.parts.values()]
        if self.parts and len(typed) > 1:
            # The whole is remembered too, so that changing its labels does not hide a copy.
            self.fingerprints.append(Fingerprints(sample, key))

    @property
    def id(self) -> int:
        """A keyed hash of the whole sample."""
        return self.fingerprints[-1].identities[0]

    def skipped(self) -> dict[str, str]:
        """The code of each unusable part, as answers give them."""
        return {label or "": problem.code for label, problem in self.faults.items()}

    def _explained(self, problem: Fault) -> Fault:
        if not (self.scripted and has_fixed_delays(self.sample)):
            return problem
        message = f"the keys come at fixed delays, as a script's do; also, {problem.message}"
        return problem._replace(message=message)


def make_probes(model: Model, samples: Sequence[Sample], keys: Sequence[bytes]) -> list[Probe]:
    """Each step is taken for all the samples in turn, which keeps it in the processor's cache."""
    scripted = [bool(model.scripted(sample)) for sample in samples]
    probes = [
        Probe(model, sample, key, scripted=flag)
        for sample, key, flag in zip(samples, keys, scripted, strict=True)
    ]
    alike = defaultdict(list)
    for probe in probes:
        for label, part in probe.parts.items():
            alike[model.scorer(label), model.id_for(probe.device)].append(part)
    for (scorer, model_id), parts in alike.items():
        for part, kept in zip(parts, scorer.keep([each.sample for each in parts]), strict=True):
            part.kept_under[model_id] = kept
    return probes


def on_one_device(samples: Sequence[Sample]) -> list[Sample]:
    """The samples, all on the kind of device that most of them were really typed on.

    A few people tap a keyboard so briefly that an entry now and then looks like a phone's.
    """
    if len({require_sample(sample).device for sample in samples}) != 1:
        raise KeygaitError("enrol one or more samples, all of one kind of device, at a time")
    phones = sum(with_detected_device(sample) is not sample for sample in samples)
    if phones <= len(samples) / 2:
        return list(samples)
    return [Sample(each.press, None, each.codes, "touch", each.fixed_text) for each in samples]


def fingerprint_key(store: Store, name: str) -> bytes:
    return store.digest(b"fingerprints", store.label("name", name))


def require_sample(sample: object) -> Sample:
    if not isinstance(sample, Sample):
        raise InvalidSampleError(f"expected a keygait.Sample, not {type(sample).__name__}")
    return sample
