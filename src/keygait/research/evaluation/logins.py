"""Trials of a fixed text, in which every impostor types the owner's text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from keygait.errors import KeygaitError
from keygait.keystrokes.features import SHIFT
from keygait.keystrokes.quality import MIN_FIXED_KEYSTROKES
from keygait.keystrokes.sample import Sample
from keygait.research.protocols.trials import PROBES, Population, Trials, make_trials

_CMU_DAYS, _CMU_ENTRIES = 8, 50
_BACKSPACE = 8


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


def cmu_trials(
    sessions: Population[Sample], day: int, entries: Sequence[int], impostors_day: int
) -> Trials[Sample]:
    """Some `entries` of one day enrol, and the first five of each of the next three are genuine.

    The impostor probes are the others' first five of `impostors_day`. Days count from 1, and
    entries from 0.
    """
    if any(len(own) != _CMU_DAYS * _CMU_ENTRIES for own in sessions.values()):
        raise KeygaitError("expected the CMU table, with 400 entries for each person")

    def typed(own: Sequence[Sample], days: Sequence[int], places: Sequence[int]) -> list[Sample]:
        return [as_fixed_text(own[(d - 1) * _CMU_ENTRIES + n]) for d in days for n in places]

    days = [day + 1, day + 2, day + 3, impostors_day]
    probes = [probe for own in sessions.values() for probe in typed(own, days, range(PROBES))]
    owners, turns = np.divmod(np.arange(len(probes)), len(days) * PROBES)
    is_own, intrudes = owners == np.arange(len(sessions))[:, None], turns >= 3 * PROBES
    enrolments: list[Sequence[Sample]] = [typed(own, [day], entries) for own in sessions.values()]
    genuine, impostor = is_own & ~intrudes, ~is_own & intrudes
    return Trials(list(sessions), enrolments, probes, owners, genuine, impostor)


def same_openings(sessions: Population[Sample], length: int) -> Iterator[list[Sample]]:
    """For each text that several people copied without a slip, each one's first keystrokes."""
    by_text: dict[bytes, dict[str, Sample]] = defaultdict(dict)
    for name, own in sessions.items():
        for session in own:
            kept = np.flatnonzero(session.codes != SHIFT)[:length]
            press, release, codes = session.press[kept], session.release[kept], session.codes[kept]
            if len(kept) == length and codes.all() and _BACKSPACE not in codes:
                opening = Sample.from_arrays(press, release, codes, session.device, "text")
                by_text[codes.tobytes()][name] = opening
    return (list(typists.values()) for typists in by_text.values() if len(typists) > 1)
