"""Trials of a fixed text, in which every impostor types the owner's text."""

from keygait.errors import KeygaitError
from keygait.keystrokes.quality import MIN_FIXED_KEYSTROKES
from keygait.keystrokes.sample import Sample
from keygait.research.protocols.trials import PROBES, Population, Trials, make_trials


def as_fixed_text(sample: Sample) -> Sample:
    return Sample.from_arrays(sample.press, sample.release, sample.codes, sample.device, "text")


def entry_trials(sessions: Population[Sample], enrol: int) -> Trials[Sample]:
    """Each session is an entry of one text. The first ones enrol, and the last five probe."""
    usable = {
        name: [as_fixed_text(entry) for entry in own if len(entry) >= MIN_FIXED_KEYSTROKES]
        for name, own in sessions.items()
    }
    people = {name: own for name, own in usable.items() if len(own) >= enrol + PROBES}
    if len(people) < 2:
        raise KeygaitError(
            f"measuring a fixed text needs 2 people who each have {enrol + PROBES} sessions of "
            f"{MIN_FIXED_KEYSTROKES} keystrokes or more; found {len(people)} of {len(sessions)}"
        )
    return make_trials(people, enrol)
