"""Which matches join a template, and how much of it they may become.

A match of free typing is judged against the enrolled samples alone, which learning never changes.
So a sample that gets in does not ease the way for the next, and an impostor cannot drag the
template towards their own typing. A new password gets faster for weeks and leaves its first
entries far behind, so a fixed text is judged against its latest entries, learned ones included.
"""

from collections.abc import Sequence

from keygait.model.judgement import Label
from keygait.verifier.decide.probe import Part, Probe
from keygait.verifier.decide.trial import Trial
from keygait.verifier.enrol import changed_text, profile_growth
from keygait.verifier.profiles import profiles
from keygait.verifier.profiles.enrolled import Enrolled
from keygait.verifier.profiles.profiles import Entry, Profile
from keygait.verifier.results import Result

# Chosen on KLiCKe dev with benchmarks/template_updates.py. Any laxer, and the closest impostor
# gains faster than the person does.
CONFIDENT_FMR = 0.001
STREAK = 3
MOST_LEARNED = 20
_ORDINARY_FMR = 0.01
# Past this, the learned samples would barely move the template, and pooling it takes time.
_MOST_SAMPLES_TO_LEARN = 200


def follow(
    enrolled: Enrolled, probe: Probe, trial: Trial, result: Result, adapt: bool | None
) -> None:
    """Let a trusted match update the person's templates, or move them to the current network."""
    record, judged = enrolled.record, [trial.profiles[label] for label in trial.parts]
    for profile in judged if result else ():
        changed_text.still_in_use(record, profile)
    moving = [label for label, part in probe.parts.items() if _is_behind(enrolled, part)]
    learners = [each for each in judged if _learns(each, adapt) and each.label not in moving]
    if not (moving or learners) or not (result or result.failed):
        return
    streak, trusted = weigh(trial, min(each.streak for each in judged)) if result else (0, False)
    for profile in judged:
        if profile.streak != streak:
            profile.streak = streak
            profiles.save(record, profile)
    if not trusted:
        return
    for label in moving:
        profile_growth.add(enrolled, label, [probe], to_earlier=False)
    for profile in learners:
        entry = profile_growth.entry_of(enrolled, profile, probe)
        entries = learn(profiles.load_entries(record, profile), entry, profile.label)
        profile_growth.save(enrolled, profile, entries)


def weigh(trial: Trial, streak: int) -> tuple[int, bool]:
    """The streak after one more match, and whether that match is trusted.

    Someone who gets through by trying again and again fails in between, and has no streak.
    """
    lowest = max(
        calibration.thresholds.rates[-1]
        for label, profile in trial.profiles.items()
        if (calibration := trial.model.scorer(label).calibrations.get(profile.device))
    )

    def passes(fmr: float) -> bool:
        judgement = trial.judge(max(fmr, lowest), anchored=True)
        return not (judgement.fault or judgement.failed)

    # A password that is getting faster seldom matches confidently, so the streak must do.
    is_free = None in trial.parts
    confident = passes(CONFIDENT_FMR if is_free else _ORDINARY_FMR)
    ordinary = confident or (is_free and passes(_ORDINARY_FMR))
    streak = min(streak + 1, STREAK) if ordinary else 0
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


def _learns(profile: Profile, adapt: bool | None) -> bool:
    if profile.label:
        return adapt is None or adapt
    return bool(adapt) and profile.count <= _MOST_SAMPLES_TO_LEARN


def _is_behind(enrolled: Enrolled, part: Part) -> bool:
    """Whether an earlier network still judges this text, and the current one should learn it.

    Where the current one has no thresholds, it learns as much as the site needs to fit them.
    """
    if part.label not in enrolled.texts:
        return False
    profile = enrolled.deciding(part.label)
    newer = [each for each in enrolled.texts[part.label] if each is not profile]
    return (
        profile.model_id != enrolled.current_id
        and profile.lines_up(part.sample)
        and (
            enrolled.has_thresholds(enrolled.current_id, part.label)
            or not profile_growth.is_filled(newer)
        )
    )
