"""Add typing to a text's profiles, and hand over from an earlier network's to the current one."""

from collections.abc import Collection, Sequence

from keygait.model.judgement import Label
from keygait.verifier.decide.probe import Probe
from keygait.verifier.errors import TooManySamplesError
from keygait.verifier.profiles import profiles
from keygait.verifier.profiles.enrolled import Enrolled
from keygait.verifier.profiles.profiles import ENOUGH_SAMPLES, Entry, Profile

MAX_SAMPLES = 1000
# More enrolment than this adds little, so a larger earlier profile need not be matched in full.
_ENOUGH_TO_MOVE = 500


def add(
    enrolled: Enrolled, label: Label, probes: Sequence[Probe], *, to_earlier: bool
) -> list[Probe]:
    """Add to the current profile and, if asked, to an earlier one that decides.

    Returns the probes whose part under `label` was not enrolled already.
    """
    record, own = enrolled.record, enrolled.texts.get(label, [])
    entries = {profile: profiles.load_entries(record, profile) for profile in own}
    known = {each.identity for held in entries.values() for each in held if not each.learned}
    new = []
    for probe in probes:
        if known.isdisjoint(identities := probe.parts[label].fingerprints.identities):
            known.add(identities[0])
            new.append(probe)
    if not new:
        return []
    growing = [enrolled.deciding(label)] if own and to_earlier else []
    if not (current := next((each for each in own if each.model_id == enrolled.current_id), None)):
        enrolled.models.keep(record.connection, enrolled.current, enrolled.device)
        current = Profile(enrolled.device, label, enrolled.current_id)
        enrolled.texts[label], entries[current] = [*own, current], []
    growing += [current] * (current not in growing)
    for profile in growing:
        added = [entry_of(enrolled, profile, probe) for probe in new]
        # A sample that was learned may be enrolled later.
        again = {entry.identity for entry in added}
        held = [*(each for each in entries[profile] if each.identity not in again), *added]
        # A fixed text is typed for years and its template follows the latest entries.
        entries[profile] = held[-MAX_SAMPLES:] if label else held
        limit_samples(sum(not each.learned for each in entries[profile]))
    earlier = [profile for profile in own if profile is not current]
    if _has_caught_up(enrolled, current, earlier, entries):
        current.filled |= is_filled(earlier)
        for profile in earlier:
            profiles.drop(record, profile)
        enrolled.texts[label] = growing = [current]
    for profile in growing:
        save(enrolled, profile, entries[profile])
    return new


def entry_of(enrolled: Enrolled, profile: Profile, probe: Probe) -> Entry:
    part = probe.parts[profile.label]
    kept, identity = part.kept(enrolled.model(profile.model_id)), part.fingerprints.identities[0]
    keystrokes = len(part.sample) if part.label else kept.keystrokes
    return Entry(kept.to_bytes(), enrolled.record.now, identity, probe.id, keystrokes, part.pace)


def save(enrolled: Enrolled, profile: Profile, entries: Sequence[Entry]) -> None:
    scorer = enrolled.model(profile.model_id).scorer(profile.label)
    profiles.save_entries(enrolled.record, profile, entries, scorer)


def is_filled(own: Collection[Profile]) -> bool:
    """Whether these profiles have, or once had, all the samples that `auto` enrols."""
    samples = {each for profile in own for each in profile.sample_ids[:ENOUGH_SAMPLES]}
    return len(samples) >= ENOUGH_SAMPLES or any(profile.filled for profile in own)


def limit_samples(count: int) -> None:
    if count > MAX_SAMPLES:
        raise TooManySamplesError(
            f"a person has at most {MAX_SAMPLES:,} samples for each kind of device and text: "
            "enrol fewer, or forget the person to start again"
        )


def _has_caught_up(
    enrolled: Enrolled,
    current: Profile,
    earlier: list[Profile],
    entries: dict[Profile, list[Entry]],
) -> bool:
    if not enrolled.has_thresholds(current.model_id, current.label) and any(
        enrolled.has_thresholds(each.model_id, current.label) for each in earlier
    ):
        return False
    shared = {entry.identity for entry in entries[current]}
    left_behind = (
        sum(entry.keystrokes for entry in entries[each] if entry.identity not in shared)
        for each in earlier
    )
    needed = min(max(left_behind, default=0), _ENOUGH_TO_MOVE)
    return sum(entry.keystrokes for entry in entries[current]) >= needed
