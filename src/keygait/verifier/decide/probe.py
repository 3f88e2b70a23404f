"""A sample offered under a name, and all that is worked out from it before anyone is locked."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from keygait.errors import KeygaitError
from keygait.keystrokes.familiarity import as_typed, unfamiliar
from keygait.keystrokes.quality import MIN_KEYSTROKES, Fault, fault
from keygait.keystrokes.sample import InvalidSampleError, Sample
from keygait.model.judgement import Label
from keygait.model.model import Model
from keygait.scoring.scripted import has_fixed_delays
from keygait.scoring.stored import Kept
from keygait.verifier.decide.replay import Fingerprints
from keygait.verifier.store import fingerprints
from keygait.verifier.store.record import Record
from keygait.verifier.store.sealed import Store

REPLAY = Fault("replay", "this typing was seen before under this name: it may be a replay")


class Part:
    """The keystrokes under one label, or the free typing."""

    def __init__(self, label: Label, sample: Sample, key: bytes) -> None:
        self.label, self.sample = label, sample
        self.fingerprints = Fingerprints(sample, key)
        self._kept: dict[Model, Kept] = {}

    def kept(self, model: Model) -> Kept:
        if model not in self._kept:
            (self._kept[model],) = model.scorer(self.label).keep([self.sample])
        return self._kept[model]

    @cached_property
    def pace(self) -> float:
        """The median time from one press to the next, to a whole millisecond."""
        gaps = np.sort(self.sample.press[1:] - self.sample.press[:-1])
        return float(min(gaps[len(gaps) // 2].round(), 1e9))


class Probe:
    """`parts` are the usable parts, and `faults` say what is wrong with the others.

    With no usable part, `fault` is that of the longest. `unfamiliar` typing may be enrolled, but
    cannot be decided.
    """

    def __init__(self, model: Model, sample: Sample, key: bytes) -> None:
        self.sample = sample
        self.device, self._key = sample.device, key
        self.scripted = bool(model.scripted(sample))
        self.parts: dict[Label, Part] = {}
        self.faults: dict[Label, Fault] = {}
        typed = sample.parts()
        self.labels = tuple(label for label in typed if label)
        for label, own in sorted(typed.items(), key=lambda item: -len(item[1])):
            if problem := fault(own, model.scorer(label).min_keystrokes):
                self.faults[label] = self._explained(problem)
            else:
                self.parts[label] = Part(label, own, key)
                self.parts[label].kept(model)
        self.fault = None if self.parts else next(iter(self.faults.values()))
        odd = next(filter(None, (unfamiliar(part.sample) for part in self.parts.values())), None)
        self.unfamiliar = odd and self._explained(odd)
        # The whole is remembered too, so that changing its labels does not hide a copy.
        self._marks = [part.fingerprints for part in self.parts.values()]
        if self.parts and len(typed) > 1:
            self._marks.append(Fingerprints(sample, key))

    @property
    def id(self) -> int:
        return self.identities[0]

    @property
    def identities(self) -> list[int]:
        return self._marks[-1].identities

    @cached_property
    def unlabelled(self) -> Part | None:
        """The whole sample as free typing, if it is usable as that."""
        return None if fault(self.sample, MIN_KEYSTROKES) else Part(None, self.sample, self._key)

    def remember_unless_seen(self, record: Record) -> bool:
        """False for a replay, which is one if any part is."""
        sought = list({mark for each in self._marks for mark in each.sought})
        seen, echoes = fingerprints.find(record, sought)
        if any(each.covered_by(seen) or each.echoed(echoes) for each in self._marks):
            return False
        self._remember(record, echoes, enrolled=False)
        return True

    def remember_enrolled(self, record: Record) -> None:
        self._remember(record, fingerprints.find(record, [self.id])[1], enrolled=True)

    def skipped(self, others: Collection[tuple[Label, str]] = ()) -> dict[str, str]:
        """The code of each part that does not count, as answers give them."""
        own = [(label, problem.code) for label, problem in self.faults.items()]
        return {label or "": code for label, code in (*own, *others)}

    def _remember(self, record: Record, echoes: bytes, *, enrolled: bool) -> None:
        marks = list({mark for each in self._marks for mark in each.kept})
        fingerprints.add(record, marks, enrolled=enrolled)
        for each in self._marks:
            echoes = each.join_echoes(echoes)
        fingerprints.save_echoes(record, echoes)

    def _explained(self, problem: Fault) -> Fault:
        if not (self.scripted and has_fixed_delays(self.sample)):
            return problem
        message = f"the keys come at fixed delays, as a script's do; also, {problem.message}"
        return problem._replace(message=message)


def on_one_device(samples: Sequence[Sample]) -> list[Sample]:
    """The samples, all on the kind of device that most of them were really typed on.

    A few people tap a keyboard so briefly that an entry now and then looks like a phone's.
    """
    if len({require_sample(sample).device for sample in samples}) != 1:
        raise KeygaitError("enrol one or more samples, all of one kind of device, at a time")
    phones = sum(as_typed(sample) is not sample for sample in samples)
    if phones <= len(samples) / 2:
        return list(samples)
    return [Sample(each.press, None, each.codes, "touch", each.fixed_text) for each in samples]


def fingerprint_key(store: Store, name: str) -> bytes:
    return store.digest(b"fingerprints", store.label("name", name))


def require_sample(sample: object) -> Sample:
    if not isinstance(sample, Sample):
        raise InvalidSampleError(f"expected a keygait.Sample, not {type(sample).__name__}")
    return sample
