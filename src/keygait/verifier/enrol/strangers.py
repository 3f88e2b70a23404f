"""Find the samples of an enrolment that are clearly another typist's.

Scores are log-likelihood ratios, so one level serves every length of sample and every bundle.
benchmarks/strangers.py measures what these levels catch, and what they cost owners.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from keygait.keystrokes.quality import Fault
from keygait.model.judgement import Label
from keygait.scoring.stored import Points
from keygait.verifier.decide.probe import Probe
from keygait.verifier.profiles.enrolled import Enrolled

OTHER_TYPIST = Fault(
    "other_typist",
    "this typing is clearly unlike the rest of the person's, so it was not enrolled. If it is "
    "theirs, as from a second keyboard, enrol it as vouched for",
)
# Margins are counted from the threshold at 1%, so what would match is never withheld. A threshold
# above the usual one says that impostors score high, and not that the person does.
_USUAL_THRESHOLD = 2.0
_LIKELY_ANOTHER, _CLEARLY_ANOTHER = -2.0, -4.0
_SAMPLES_FOR_LIKELY = 3
# A new password changes quickly as it is practised, so its margin counts for less.
_FIXED_TEXT_WEIGHT = 0.5


def find(
    enrolled: Enrolled, texts: Mapping[Label, Sequence[Probe]], *, strict: bool = False
) -> set[Probe]:
    """The probes that are unlike their text's profile or, if it has none, unlike the others.

    `auto` is `strict`: nothing vouches for its samples, and a refusal costs only one more check.
    """
    margins, level = defaultdict(list), _CLEARLY_ANOTHER
    for label, offered in texts.items():
        if not (probes := [probe for probe in offered if not probe.unfamiliar]):
            continue
        profile = enrolled.deciding(label) if label in enrolled.texts else None
        if profile and not profile.lines_up(probes[0].parts[label].sample):
            profile = None
        model = enrolled.model(profile.model_id if profile else enrolled.current_id)
        scorer = model.scorer(label)
        if enrolled.device not in scorer.devices or not (profile or probes[1:]):
            continue
        kept = {probe: probe.parts[label].kept(model) for probe in probes}
        if profile:
            template = profile.load_template(model)
        else:
            core = _most_alike_half(scorer.points(list(kept.values())))
            template = scorer.pool([kept.pop(probes[place]) for place in core])
        scores = scorer.compare([template], list(kept.values()))[0]
        threshold = min(scorer.scale(template).threshold(0.01), _USUAL_THRESHOLD)
        for probe, score in zip(kept, scores, strict=True):
            margins[probe].append((score - threshold) * (_FIXED_TEXT_WEIGHT if label else 1))
        if strict and template.count >= _SAMPLES_FOR_LIKELY:
            level = _LIKELY_ANOTHER
    means = {probe: np.mean(own) for probe, own in margins.items()}
    if not any(mean < level for mean in means.values()):
        return set()
    # Once a second typist is known to be there, their other samples get no benefit of the doubt.
    return {probe for probe, mean in means.items() if mean < _LIKELY_ANOTHER}


def _most_alike_half(points: Points) -> list[int]:
    """Places, in order. Between two groups of one size, the first wins."""
    half = (len(points) + 1) // 2
    centre = points[np.argmax(points[:half] @ points.sum(0))]
    return sorted(np.argsort(points @ -centre)[:half].tolist())
