"""How profiles grow: by enrolment, by trusted matches, and by moving to another network."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from keygait.keystrokes.sample import DEVICES
from keygait.model.judgement import MISALIGNED, Label
from keygait.verifier.decide.probe import Part, Probe
from keygait.verifier.decide.trial import Enrolled, Trial, lines_up
from keygait.verifier.enrol import learning
from keygait.verifier.errors import TooManySamplesError, UnusableSampleError
from keygait.verifier.profiles import profiles
from keygait.verifier.profiles.profiles import ENOUGH_SAMPLES, Entry, Origin, Profile
from keygait.verifier.results import Enrolment

MAX_SAMPLES = 1000
MAX_TEXTS = 32
# More enrolment than this adds little, so a larger earlier profile need not be matched in full.
_ENOUGH_TO_MOVE = 500

Typed = tuple[Probe, Part]


def limit_samples(count: int) -> None:
    if count > MAX_SAMPLES:
        raise TooManySamplesError(
            f"a person has at most {MAX_SAMPLES:,} samples for each kind of device and text: "
            "enrol fewer, or forget the person to start again"
        )


def refuse_faults(probes: Sequence[Probe]) -> None:
    for index, probe in enumerate(probes):
        if problem := probe.fault:
            raise UnusableSampleError(problem.message, problem.code, index)


def enrol(
    enrolled: Enrolled, probes: Sequence[Probe], only: Collection[Label] | None = None
) -> Enrolment:
    """Enrol the usable parts that are not enrolled already, or those with `only` these labels."""
    texts, skipped = _by_label(enrolled, probes, only)
    if len({*enrolled.texts, *texts} - {None}) > MAX_TEXTS:
        raise TooManySamplesError(
            f"a person has at most {MAX_TEXTS} fixed texts for each kind of device: forget one"
        )
    added: set[Probe] = set()
    for label, typed in texts.items():
        added.update(_add(enrolled, label, typed, to_earlier=True))
    for probe in filter(added.__contains__, probes):
        probe.remember_enrolled(enrolled.record)
    if any(texts):
        _retire_unlabelled(enrolled)
    if added:
        enrolled.record.mark_seen()
    held = [enrolled.deciding(label) for label in texts]
    code, reason = next((each.unfamiliar for each in probes if each.unfamiliar), (None, None))
    return Enrolment(
        len(added),
        len(probes) - len(added),
        min(profile.count for profile in held),
        sum(profile.keystrokes for profile in held),
        skipped,
        any(probe.scripted for probe in probes),
        reason,
        code,
        tuple(profiles.sample_id(probe.id) for probe in probes),
    )


def open_to_auto(
    enrolled: Enrolled, probe: Probe, *, new_device: bool, new_text: bool
) -> Collection[Label]:
    """The labels that `auto` may enrol. With none, it verifies."""
    everything = profiles.load(enrolled.record) if not new_device else []
    own = [profile for each in enrolled.texts.values() for profile in each]
    labels = [*probe.parts, *probe.faults]
    if _is_filled(own):
        young = [label for label in probe.parts if not _is_filled(enrolled.texts.get(label, []))]
        return young if new_text else []
    others = ([each for each in everything if each.device == kind] for kind in DEVICES)
    return [] if any(map(_is_filled, others)) else labels


def follow(enrolled: Enrolled, probe: Probe, trial: Trial, *, matched: bool, adapt: bool) -> None:
    """After a decision, let a trusted match move the person over, or update their templates."""
    judged = [trial.profiles[label] for label in trial.parts]
    relabelling = trial.whole
    moving = [
        label
        for label, part in probe.parts.items()
        if enrolled.has_thresholds(enrolled.current, label)
        and _may_move(enrolled, part, relabelling=relabelling)
    ]
    learners = [each for each in judged if adapt and not relabelling and learning.may_learn(each)]
    learners = [each for each in learners if each.label not in moving]
    if not (moving or learners):
        return
    before = min(profile.streak for profile in judged)
    streak, trusted = learning.weigh(trial, before) if matched else (0, False)
    for profile in judged:
        if profile.streak != streak:
            profile.streak = streak
            profiles.save(enrolled.record, profile)
    if not trusted:
        return
    for label in moving:
        _add(enrolled, label, [(probe, probe.parts[label])], to_earlier=False)
    for profile in learners:
        entry = _entry(enrolled, profile, probe, probe.parts[profile.label])
        entries = learning.learn(
            profiles.load_entries(enrolled.record, profile), entry, profile.label
        )
        _save(enrolled, profile, entries)
    if relabelling and any(label and _is_filled(enrolled.texts[label]) for label in moving):
        _retire_unlabelled(enrolled)


def _may_move(enrolled: Enrolled, part: Part, *, relabelling: bool) -> bool:
    if part.label not in enrolled.texts:
        return relabelling and len(enrolled.texts) <= MAX_TEXTS
    profile = enrolled.deciding(part.label)
    behind = enrolled.model_of(profile) is not enrolled.current
    return lines_up(profile, part) and (behind or (relabelling and part.label is not None))


def _is_filled(own: Collection[Profile]) -> bool:
    samples = {each for profile in own for each in profile.sample_ids[:ENOUGH_SAMPLES]}
    return len(samples) >= ENOUGH_SAMPLES or any(each.origin & Origin.FILLED for each in own)


def _by_label(
    enrolled: Enrolled, probes: Sequence[Probe], only: Collection[Label] | None
) -> tuple[dict[Label, list[Typed]], dict[str, str]]:
    """The parts to enrol, and the codes of those to skip. A sample must have one to enrol."""
    held = (enrolled.deciding(label) for label in enrolled.texts if label)
    lengths = {profile.label: profile.keystrokes // profile.count for profile in held}
    texts = defaultdict(list)
    skipped: dict[str, str] = {}
    for index, probe in enumerate(probes):
        offered = [part for part in probe.parts.values() if only is None or part.label in only]
        odd = [
            part
            for part in offered
            if part.label and lengths.setdefault(part.label, len(part.sample)) != len(part.sample)
        ]
        if len(odd) == len(offered):
            label = odd[0].label
            raise UnusableSampleError(
                f"this entry of {label!r} has {len(odd[0].sample)} keystrokes, and the others have "
                f"{lengths[label]}. If the text has changed, forget that fixed text first",
                MISALIGNED.code,
                index,
            )
        skipped |= probe.skipped([(part.label, MISALIGNED.code) for part in odd])
        for part in offered:
            if part not in odd:
                texts[part.label].append((probe, part))
    return texts, skipped


def _add(
    enrolled: Enrolled, label: Label, typed: Sequence[Typed], *, to_earlier: bool
) -> list[Probe]:
    """Add what is new to the current profile and, if asked, to an earlier one that decides."""
    record, model_id = enrolled.record, enrolled.current.id_for(enrolled.device)
    own = enrolled.texts.get(label, [])
    entries = {profile: profiles.load_entries(record, profile) for profile in own}
    known = {each.identity for held in entries.values() for each in held if not each.learned}
    new = []
    for probe, part in typed:
        if known.isdisjoint(part.fingerprints.identities):
            known.add(part.fingerprints.identities[0])
            new.append((probe, part))
    if not new:
        return []
    growing = [enrolled.deciding(label)] if own and to_earlier else []
    if not (current := next((each for each in own if each.model_id == model_id), None)):
        enrolled.models.keep(record.connection, enrolled.current, enrolled.device)
        current = Profile(enrolled.device, label, model_id)
        current.origin = max((each.origin & Origin.BEFORE_LABELS for each in own), default=0)
        enrolled.texts[label], entries[current] = [*own, current], []
    growing += [current] * (current not in growing)
    for profile in growing:
        added = [_entry(enrolled, profile, *each) for each in new]
        # A sample that an update brought in may be enrolled later.
        again = {entry.identity for entry in added}
        held = [*(each for each in entries[profile] if each.identity not in again), *added]
        # A fixed text is typed for years and its template follows the latest entries.
        entries[profile] = held[-MAX_SAMPLES:] if label else held
        limit_samples(sum(not each.learned for each in entries[profile]))
    if _has_caught_up(enrolled, current, entries):
        earlier = [profile for profile in entries if profile is not current]
        current.origin |= Origin.FILLED if _is_filled(earlier) else 0
        for profile in earlier:
            profiles.drop(record, profile)
        enrolled.texts[label] = growing = [current]
    for profile in growing:
        _save(enrolled, profile, entries[profile])
    return [probe for probe, _ in new]


def _has_caught_up(
    enrolled: Enrolled, current: Profile, entries: dict[Profile, list[Entry]]
) -> bool:
    earlier = [profile for profile in entries if profile is not current]
    if not enrolled.has_thresholds(enrolled.current, current.label) and any(
        enrolled.has_thresholds(enrolled.model_of(each), current.label) for each in earlier
    ):
        return False
    shared = {entry.identity for entry in entries[current]}
    left_behind = (
        sum(entry.keystrokes for entry in entries[each] if entry.identity not in shared)
        for each in earlier
    )
    needed = min(max(left_behind, default=0), _ENOUGH_TO_MOVE)
    return sum(entry.keystrokes for entry in entries[current]) >= needed


def _retire_unlabelled(enrolled: Enrolled) -> None:
    for profile in enrolled.texts.get(None, []):
        profiles.stop_standing_in(enrolled.record, profile)


def _entry(enrolled: Enrolled, profile: Profile, probe: Probe, part: Part) -> Entry:
    kept, identity = part.kept(enrolled.model_of(profile)), part.fingerprints.identities[0]
    keystrokes = len(part.sample) if part.label else kept.keystrokes
    return Entry(kept.to_bytes(), enrolled.record.now, identity, probe.id, keystrokes, part.pace)


def _save(enrolled: Enrolled, profile: Profile, entries: Sequence[Entry]) -> None:
    scorer = enrolled.model_of(profile).scorer(profile.label)
    profiles.save_entries(enrolled.record, profile, entries, scorer)
