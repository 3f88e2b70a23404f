"""Which matches may join a template, and how much of it they may become.

A match is judged against the enrolled samples alone, which updates never change. So one sample
that gets in does not ease the way for the next, and the template cannot be walked.
"""

from keygait.model.model import Model
from keygait.scoring.embedding import Embedding
from keygait.verifier.store.profile import Entry, Profile

# Chosen on KLiCKe dev with benchmarks/template_updates.py. Any laxer, and the closest impostor
# gains faster than the person does.
CONFIDENT_FMR = 0.001
STREAK = 3
MOST_LEARNED = 20
_ORDINARY_FMR = 0.01


def is_trusted(model: Model, profile: Profile, probe: Embedding, *, matched: bool) -> bool:
    """Count a decision in the profile's streak. True for a confident match that ends a streak.

    Someone who gets through by trying again and again fails in between, and has no streak.
    """
    if not matched:
        profile.streak = 0
        return False
    anchor = model.template(profile.anchors)
    score = float(model.score_embeddings([anchor], [probe])[0, 0])
    lowest = model.bundle.calibrations[profile.device].thresholds.rates[-1]
    ordinary, confident = (
        model.threshold(anchor, max(fmr, lowest)) for fmr in (_ORDINARY_FMR, CONFIDENT_FMR)
    )
    profile.streak = min(profile.streak + 1, STREAK) if score >= ordinary else 0
    return profile.streak == STREAK and score >= confident


def learn(profile: Profile, entry: Entry) -> None:
    """Add an entry, and drop the oldest learned ones until they weigh no more than the enrolled."""
    learned = [*(each for each in profile.entries if each.learned), entry._replace(learned=True)]
    room = sum(anchor.keystrokes for anchor in profile.anchors)
    kept = []
    for each in reversed(learned[-MOST_LEARNED:]):
        if each.embedding.keystrokes <= room:
            room -= each.embedding.keystrokes
            kept.append(each)
    enrolled = [each for each in profile.entries if not each.learned]
    profile.entries = sorted([*enrolled, *reversed(kept)], key=lambda each: each.added_at)
