"""Calibrate a bundle on a site's own table of typing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from keygait.calibration.conditions import USUAL_KEYSTROKES
from keygait.calibration.documents import people_needed
from keygait.calibration.trials import PROBES
from keygait.keystrokes.quality import fault
from keygait.keystrokes.sample import Device, Sample
from keygait.model.model import Model
from keygait.model.recalibration import MOST_PEOPLE, make_cohort, recalibrate

Population = Mapping[str, Sequence[Sample]]

ENROLMENTS = 10
_SAMPLES = ENROLMENTS + PROBES
# A longer session is an essay or a visit rather than one sample.
_LONGEST_SAMPLE = 4 * USUAL_KEYSTROKES
# Below the verifier's least, since some corpora hold nothing but passwords.
_SHORTEST_SAMPLE = 8
_COHORT_SIZES = (40, 500)


@dataclass(frozen=True)
class Site:
    """The people who have two or more usable samples, and counts of what was left out."""

    people: dict[str, list[Sample]]
    unusable_samples: int
    people_left_out: int

    @classmethod
    def of(cls, sessions: Population) -> Self:
        cut = {name: _samples(own) for name, own in sessions.items()}
        usable = {
            name: [sample for sample in own if not fault(sample, _SHORTEST_SAMPLE)]
            for name, own in cut.items()
        }
        unusable = sum(map(len, cut.values())) - sum(map(len, usable.values()))
        people = {name: own for name, own in usable.items() if len(own) >= 2}
        return cls(people, unusable, len(sessions) - len(people))


def calibrate_on(model: Model, people: Population, device: Device) -> Model:
    """Refit the calibration for `device`, and the cohort too where there are people to spare."""
    everyone = list(people.values())
    drawn = [everyone[place] for place in np.random.default_rng(0).permutation(len(everyone))]
    least, most = _COHORT_SIZES
    spare = min(most, len(drawn) // 3, len(drawn) - people_needed(0.001))
    spare = spare if spare >= least else 0
    embedded = [model.embed(first_and_last(own)) for own in drawn[spare:][:MOST_PEOPLE]]
    members = [model.embed(own[:PROBES]) for own in drawn[:spare]]
    cohort = make_cohort(model, members, embedded) if members else None
    return recalibrate(model, embedded, device, cohort)


def first_and_last(samples: Sequence[Sample]) -> list[Sample]:
    """As many as calibration enrols and probes with."""
    return [*samples[:ENROLMENTS], *samples[ENROLMENTS:][-PROBES:]]


def _samples(sessions: Sequence[Sample]) -> list[Sample]:
    """Short sessions whole, and evenly spaced sentences' worth from long ones."""
    samples = []
    for session in sessions:
        if len(session) <= _LONGEST_SAMPLE:
            samples.append(session)
            continue
        count = min(-(-_SAMPLES // len(sessions)), len(session) // USUAL_KEYSTROKES)
        starts = np.arange(count) * (len(session) // count)
        samples += [session[start : start + USUAL_KEYSTROKES] for start in starts]
    return samples
