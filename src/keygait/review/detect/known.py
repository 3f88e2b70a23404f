"""Typing that is known to be one person's, whether it comes as samples or from a store."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from keygait.keystrokes.familiarity import unfamiliar
from keygait.keystrokes.quality import Fault, fault
from keygait.keystrokes.sample import DEVICES, Device, Sample
from keygait.model.model import Model
from keygait.review.detect.copies import copied_from
from keygait.review.detect.drafts import Draft, device_runs
from keygait.review.detect.writing import Mask, Recording, Writing, recording_with
from keygait.scoring.embedding import Embedding
from keygait.scoring.stored import Pooled
from keygait.site.fitting import FEWEST_PEOPLE, fit_site

_FEWEST_KEYSTROKES = 50
_MOST_PEOPLE, _PARTS = 200, 7
NOBODY_KNOWN = Fault("nobody_known", "there is no known typing to compare the document with")


@dataclass(frozen=True, eq=False)
class Enrolment:
    """The known typing on one kind of device: a `template` under `model`, or why it is `missing`.

    A store keeps only templates. With the `writing` itself, any network can embed it again, as a
    poorer recording if need be, and it can be searched for a second typist.
    """

    model: Model
    template: Pooled | None = None
    missing: Fault | None = None
    writing: Writing | None = None

    @classmethod
    def of_template(cls, model: Model, template: Pooled, writing: Writing | None = None) -> Self:
        if template.keystrokes >= _FEWEST_KEYSTROKES:
            return cls(model, template, writing=writing or None)
        message = (
            f"too little known typing: {template.keystrokes} keystrokes, "
            f"and {_FEWEST_KEYSTROKES} are needed"
        )
        return cls(model, missing=Fault("too_short", message))

    @classmethod
    def of_samples(cls, model: Model, samples: Sequence[Sample], device: Device) -> Self:
        if not (usable := [sample for sample in samples if sample.device == device]):
            message = f"none of the known typing is free {device} typing"
            return cls(model, missing=Fault("not_enrolled", message))
        for sample in usable:
            if problem := fault(sample, 1) or unfamiliar(sample):
                message = f"in the known typing, {problem.message}"
                return cls(model, missing=Fault(problem.code, message))
        writing = Writing.joined(usable, model.alphabet)
        return cls.of_template(model, model.scorer().enrol(usable), writing)

    @property
    def keyboards(self) -> list[Embedding]:
        """The template's embedding for each keyboard that it tells apart."""
        template: Any = self.template
        return [each.pooled for each in template.groups]

    @property
    def recording(self) -> Recording:
        if self.writing:
            return self.writing.recording
        if not self.template:
            return "full"
        _, missing_keys, missing_holds = self.template.extent
        return recording_with(missing_keys < 0.5, missing_holds < 0.5)


@dataclass(frozen=True)
class Known:
    """`copied` marks the keystrokes of a document that repeat the known typing."""

    devices: Mapping[Device, Enrolment]
    copied: Callable[[Sample], Mask] | None = None

    @classmethod
    def nobody(cls, model: Model, why: Fault = NOBODY_KNOWN) -> Self:
        return cls({device: Enrolment(model, missing=why) for device in DEVICES})

    @classmethod
    def of_class(cls, model: Model, people: Mapping[str, Sequence[Sample]]) -> dict[str, Self]:
        """A class is a small site, so its people's known typing sets the thresholds for a match."""
        known = {name: cls.of_samples(model, own) for name, own in people.items()}
        writings = [
            e.writing for each in known.values() for e in each.devices.values() if e.writing
        ]
        if len(writings) < FEWEST_PEOPLE:
            return known
        drawn = writings[:_MOST_PEOPLE]
        site = fit_site(model, [{None: model.embed(_parts(each))} for each in drawn]).model
        return {
            name: replace(
                each, devices={kind: replace(e, model=site) for kind, e in each.devices.items()}
            )
            for name, each in known.items()
        }

    @classmethod
    def of_samples(cls, model: Model, samples: Sequence[Sample]) -> Self:
        if not (samples := [sample for sample in dict.fromkeys(samples) if len(sample)]):
            return cls.nobody(model)
        free = [
            part
            for sample in samples
            for _, typed in device_runs(sample)
            if (part := typed.parts().get(None))
        ]
        devices = {device: Enrolment.of_samples(model, free, device) for device in DEVICES}
        return cls(devices, partial(copied_from, known=samples))

    def draft(self, document: Sample) -> Draft:
        return Draft.of(document, self.devices[document.device].model.alphabet, self.copied)


def _parts(writing: Writing) -> list[Sample]:
    typed = writing.sample()
    size = max(_FEWEST_KEYSTROKES // 2, len(typed) // _PARTS)
    return [typed[at : at + size] for at in range(0, max(1, len(typed) - size + 1), size)]
