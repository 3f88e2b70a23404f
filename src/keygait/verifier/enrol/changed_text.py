"""Let a fixed text of a new length, such as a changed password, replace the old one.

One entry of another length may be a slip of the finger, and must not cost a person their profile.
So it takes a run of enrolments of one new length, with no use of the old text in between.
"""

from collections.abc import Sequence

from keygait.verifier.decide.probe import Part
from keygait.verifier.profiles import profiles
from keygait.verifier.profiles.enrolled import Enrolled
from keygait.verifier.profiles.profiles import NewText, Profile
from keygait.verifier.store.record import Record

ENTRIES_TO_REPLACE = 3


def length_to_enrol(enrolled: Enrolled, label: str, parts: Sequence[Part]) -> int:
    """Count these entries towards a change of text, and return the length that now holds."""
    length = len(parts[0].sample)
    if label not in enrolled.texts:
        return length
    profile = enrolled.deciding(label)
    if any(len(part.sample) != length for part in parts):
        return profile.entry_length
    if length == profile.entry_length:
        still_in_use(enrolled.record, profile)
        return length
    run = profile.new_text
    if run is None or run.length != length:
        run = NewText(length, entries=0, latest=0)
    # A retry sends the same entry again, which counts once.
    identities = [part.fingerprints.identities[0] for part in parts]
    entries = run.entries + len(set(identities) - {run.latest})
    if entries >= ENTRIES_TO_REPLACE:
        return length
    profile.new_text = NewText(length, entries, identities[-1])
    profiles.save(enrolled.record, profile)
    return profile.entry_length


def still_in_use(record: Record, profile: Profile) -> None:
    if profile.new_text:
        profile.new_text = None
        profiles.save(record, profile)


def drop_if_replaced(enrolled: Enrolled, part: Part) -> None:
    """Call before enrolling a part of the length that `length_to_enrol` gave."""
    if part.label in enrolled.texts and not enrolled.deciding(part.label).lines_up(part.sample):
        for profile in enrolled.texts.pop(part.label):
            profiles.drop(enrolled.record, profile)
