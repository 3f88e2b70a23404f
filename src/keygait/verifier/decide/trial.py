"""A probe against a person: which profiles judge it, and the result."""

from collections import defaultdict
from typing import NamedTuple, Self

from keygait.keystrokes.quality import Fault
from keygait.model.decision import Decision
from keygait.model.judgement import MISALIGNED, Judgement, Label
from keygait.model.model import Model
from keygait.site.fit import fit_name
from keygait.verifier.decide.probe import Part, Probe
from keygait.verifier.profiles.enrolled import Enrolled
from keygait.verifier.profiles.profiles import Profile
from keygait.verifier.results import Result

HINTS = {
    "little_enrolled": "little typing is enrolled",
    "short_sample": "the sample is short",
    "several_typists": "the typist or the keyboard seems to change within the sample",
    "faster_than_usual": "the typing is much faster than usual",
    "slower_than_usual": "the typing is much slower than usual",
}
# Free typing is counted in keystrokes, and a fixed text in entries.
_LITTLE_KEYSTROKES, _FEW_ENTRIES = 200, 5
_SHORT_TYPING, _SHORT_ENTRY = 30, 10
_MUCH_FASTER = 1.35


class Trial(NamedTuple):
    """A probe's `parts` that are enrolled, and the person's `profiles` under their `model`.

    `skipped` has a code for each part that is left out.
    """

    model: Model
    profiles: dict[Label, Profile]
    parts: dict[Label, Part]
    skipped: dict[str, str]

    @classmethod
    def of(cls, enrolled: Enrolled, probe: Probe) -> Self | Fault:
        """What to judge a usable probe by, or why there is nothing."""
        if enrolled.texts.keys().isdisjoint(probe.parts):
            spoilt = (problem for label, problem in probe.faults.items() if label in enrolled.texts)
            return next(spoilt, enrolled.missing(probe.parts))
        model_id, profiles = _best_network(enrolled, probe)
        parts, skipped = {}, probe.skipped()
        for label, part in probe.parts.items():
            if label not in profiles:
                skipped[label or ""] = "other_model" if label in enrolled.texts else "not_enrolled"
            elif profiles[label].lines_up(part.sample):
                parts[label] = part
            else:
                skipped[label or ""] = MISALIGNED.code
        return cls(enrolled.model(model_id), profiles, parts, skipped) if parts else MISALIGNED

    def judge(self, fmr: float, *, anchored: bool = False) -> Judgement:
        """Score the parts against the templates. If `anchored`, learned typing is left out.

        `Model.judge` fuses them into one log-likelihood ratio, and gives the threshold for `fmr`.
        Typing by several people is only as good as its worst share.
        """
        templates = {
            label: profile.load_template(self.model, anchored=anchored)
            for label, profile in self.profiles.items()
        }
        kept = {label: part.kept(self.model) for label, part in self.parts.items()}
        shares = self.parts[None].typists(self.model) if None in self.parts else []
        judgements = [self.model.judge(templates, kept, fmr)]
        judgements += [self.model.judge(templates, {None: share}, fmr) for share in shares]
        return min(judgements, key=lambda judgement: judgement.score or 0.0)

    def decide(self, enrolled: Enrolled, fmr: float) -> Result:
        judgement = self.judge(fmr)
        decision = Decision.at(judgement.score or 0.0, judgement.threshold)
        code, reason = judgement.fault or (None, None)
        if code == "uncalibrated":
            code, reason = enrolled.uncalibrated(next(iter(self.parts)))
        return Result(
            decision,
            judgement.score,
            judgement.threshold,
            reason,
            code,
            judgement.fmr,
            self._hints() if decision is Decision.NO_MATCH else (),
            self.skipped,
            fit=fit_name(self.model, enrolled.device, self.parts),
        )

    def _hints(self) -> tuple[str, ...]:
        """What may explain a `no_match` other than another typist, going by the longest part."""
        label, part = next(iter(self.parts.items()))
        profile, keystrokes = self.profiles[label], sum(len(p.sample) for p in self.parts.values())
        applies = (
            profile.count < _FEW_ENTRIES if label else profile.keystrokes < _LITTLE_KEYSTROKES,
            keystrokes < (_SHORT_ENTRY if label else _SHORT_TYPING),
            bool(part.typists(self.model)),
            part.pace * _MUCH_FASTER < profile.pace,
            part.pace > profile.pace * _MUCH_FASTER,
        )
        return tuple(code for code, found in zip(HINTS, applies, strict=True) if found)


def _best_network(enrolled: Enrolled, probe: Probe) -> tuple[str, dict[Label, Profile]]:
    """Scores under two networks cannot be fused, so the one that sees the most decides."""
    networks: dict[str, dict[Label, Profile]] = defaultdict(dict)
    for profile in map(enrolled.deciding, enrolled.texts):
        networks[profile.model_id][profile.label] = profile

    def rank(model_id: str) -> tuple[int, int, bool]:
        own, parts = networks[model_id], probe.parts.values()
        shared = [p for p in parts if p.label in own and own[p.label].lines_up(p.sample)]
        ready = [part for part in shared if enrolled.has_thresholds(model_id, part.label)]
        return sum(len(part.sample) for part in ready), len(shared), model_id == enrolled.current_id

    best = max(networks, key=rank) if len(networks) > 1 else next(iter(networks))
    return best, networks[best]
