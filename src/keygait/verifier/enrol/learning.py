"""Which matches may join a template, and how much of it they may become.

A match of free typing is judged against the enrolled samples alone, which updates never change.
So a sample that gets in does not ease the way for the next, and an impostor cannot drag the
template towards their own typing. A new password gets faster for weeks and leaves its first
entries far behind, so a fixed text is judged against its latest entries, learned ones included.
"""

from collections.abc import Sequence

from keygait.model.judgement import Label
from keygait.verifier.decide.trial import Trial
from keygait.verifier.profiles.profiles import Entry, Profile

# Chosen on KLiCKe dev with benchmarks/template_updates.py. Any laxer, and the closest impostor
# gains faster than the person does.
CONFIDENT_FMR = 0.001
STREAK = 3
MOST_LEARNED = 20
_ORDINARY_FMR = 0.01
# Past this, the learned samples would barely move the template, and pooling it takes time.
_MOST_SAMPLES_TO_LEARN = 200


def may_learn(profile: Profile) -> bool:
    return profile.label is not None or profile.count <= _MOST_SAMPLES_TO_LEARN


def weigh(trial: Trial, streak: int) -> tuple[int, bool]:
    """The streak after one more match, and whether that match is trusted.

    Someone who gets through by trying again and again fails in between, and has no streak.
    """
    anchors = {
        label: profile.template if label else profile.anchor or profile.template
        for label, profile in trial.profiles.items()
    }
    lowest = max(
        calibration.thresholds.rates[-1]
        for label, profile in trial.profiles.items()
        if (calibration := trial.model.scorer(label).calibrations.get(profile.device))
    )

    def passes(fmr: float) -> bool:
        judgement = trial.judge_against(anchors, max(fmr, lowest))
        return not (judgement.fault or judgement.failed)

    # A password that is getting faster seldom matches confidently, so the streak must do.
    confident = passes(CONFIDENT_FMR if None in trial.parts else _ORDINARY_FMR)
    streak = min(streak + 1, STREAK) if confident or passes(_ORDINARY_FMR) else 0
    return streak, confident and streak == STREAK


def learn(entries: Sequence[Entry], entry: Entry, label: Label = None) -> list[Entry]:
    """Add an entry, and drop the oldest learned ones past the limit.

    Learned free typing may also not outweigh the enrolled.
    """
    enrolled = [each for each in entries if not each.learned]
    learned = [*(each for each in entries if each.learned), entry._replace(learned=True)]
    room = sum(each.keystrokes for each in (learned if label else enrolled))
    kept = []
    for each in reversed(learned[-MOST_LEARNED:]):
        if each.keystrokes <= room:
            room -= each.keystrokes
            kept.append(each)
    return sorted([*enrolled, *reversed(kept)], key=lambda each: each.added_at)
