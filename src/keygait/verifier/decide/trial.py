"""One person's profiles on one kind of device, and which of them judge a sample.

A text has more than one profile only after a change of network. Both then receive new samples,
and the earlier one decides until the current one has caught up.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from keygait.keystrokes.quality import Fault
from keygait.keystrokes.sample import Device
from keygait.model.judgement import MISALIGNED, Judgement, Label
from keygait.model.model import Model
from keygait.scoring.stored import Pooled
from keygait.verifier.decide.probe import Part, Probe
from keygait.verifier.profiles import profiles
from keygait.verifier.profiles.models import Models
from keygait.verifier.profiles.profiles import Origin, Profile
from keygait.verifier.store.record import Record


class Trial(NamedTuple):
    """A sample's `parts` that are enrolled, and the person's `profiles` under their `model`.

    `skipped` has a code for each usable part that is left out. With `whole`, a labelled sample
    is judged as one piece of free typing, against a profile from before labels.
    """

    model: Model
    profiles: dict[Label, Profile]
    parts: dict[Label, Part]
    skipped: dict[Label, str]
    whole: bool = False

    def judge(self, fmr: float) -> Judgement:
        return self.judge_against(
            {label: each.template for label, each in self.profiles.items()}, fmr
        )

    def judge_against(self, stored: dict[Label, bytes], fmr: float) -> Judgement:
        model = self.model
        template = {label: model.scorer(label).load_pooled(each) for label, each in stored.items()}
        return model.judge(template, {label: p.kept(model) for label, p in self.parts.items()}, fmr)


class Enrolled:
    """`texts` has every profile by its label. `current` is the model that new profiles use."""

    def __init__(self, record: Record, models: Models, current: Model, device: Device) -> None:
        self.record, self.models, self.current, self.device = record, models, current, device
        self.texts: dict[Label, list[Profile]] = {}
        for profile in profiles.load(record, device):
            self.texts.setdefault(profile.label, []).append(profile)

    def model_of(self, profile: Profile) -> Model:
        return self.models.of(self.record.connection, profile.model_id, self.device)

    def has_thresholds(self, model: Model, label: Label) -> bool:
        return self.device in model.scorer(label).devices

    def deciding(self, label: Label) -> Profile:
        """Of an enrolled text's profiles, the fullest that has thresholds."""

        def rank(profile: Profile) -> tuple[bool, int, bool]:
            model = self.model_of(profile)
            return self.has_thresholds(model, label), profile.keystrokes, model is self.current

        own = self.texts[label]
        return own[0] if len(own) == 1 else max(own, key=rank)

    def free_typing(self) -> tuple[Model, Pooled] | None:
        if None not in self.texts:
            return None
        model = self.model_of(profile := self.deciding(None))
        return model, model.scorer().load_pooled(profile.template)

    def before_labels(self) -> Profile | None:
        """Free typing from before samples had labels, until a labelled profile takes over."""
        free = self.deciding(None) if None in self.texts else None
        return free if free and free.origin & Origin.BEFORE_LABELS else None

    def missing(self, labels: Iterable[Label]) -> Fault:
        """That none of these is enrolled."""
        what = f"{self.device} typing enrolled"
        if self.texts:
            named = ["as free typing" if each is None else f"as {each!r}" for each in labels]
            what = f"{what} {' or '.join(named)}"
        return Fault("not_enrolled", f"this person has no {what}")

    def trial(self, probe: Probe) -> Trial | Fault:
        """What to judge a usable sample by, or why there is nothing."""
        if probe.labels and (free := self.before_labels()) and (whole := probe.unlabelled):
            return Trial(self.model_of(free), {None: free}, {None: whole}, {}, whole=True)
        by_model: dict[Model, dict[Label, Profile]] = defaultdict(dict)
        for label in self.texts:
            profile = self.deciding(label)
            by_model[self.model_of(profile)][label] = profile

        def rank(model: Model) -> tuple[int, int, bool]:
            own = by_model[model]
            shared = [
                p for label, p in probe.parts.items() if label in own and lines_up(own[label], p)
            ]
            ready = [each for each in shared if self.has_thresholds(model, each.label)]
            return sum(len(each.sample) for each in ready), len(shared), model is self.current

        if self.texts.keys().isdisjoint(probe.parts):
            spoilt = (problem for label, problem in probe.faults.items() if label in self.texts)
            return next(spoilt, self.missing(probe.parts))
        # Scores under two networks cannot be fused, so the one that sees the most decides.
        model = max(by_model, key=rank) if len(by_model) > 1 else next(iter(by_model))
        own, parts, skipped = by_model[model], {}, {}
        for label, part in probe.parts.items():
            if label not in own:
                skipped[label] = "other_model" if label in self.texts else "not_enrolled"
            elif lines_up(own[label], part):
                parts[label] = part
            else:
                skipped[label] = MISALIGNED.code
        return Trial(model, own, parts, skipped) if parts else MISALIGNED


def lines_up(profile: Profile, part: Part) -> bool:
    """Every entry of a fixed text has one length."""
    return part.label is None or profile.keystrokes == profile.count * len(part.sample)
