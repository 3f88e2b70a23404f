"""Cut a site's own table of typing into the samples that calibration takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from keygait.calibration.conditions import USUAL_KEYSTROKES
from keygait.calibration.documents import people_needed
from keygait.calibration.trials import PROBES
from keygait.keystrokes.quality import MIN_FIXED_KEYSTROKES, fault
from keygait.keystrokes.sample import Device, Sample
from keygait.model.judgement import Label
from keygait.model.model import Model
from keygait.model.recalibration import MOST_PEOPLE, make_cohort
from keygait.model.site import SiteFit
from keygait.scoring.rhythm import Cohort
from keygait.scoring.stored import Kept

Population = Mapping[str, Sequence[Sample]]

ENROLMENTS = 10
_SAMPLES = ENROLMENTS + PROBES
# A longer session is an essay or a visit rather than one sample.
_LONGEST_SAMPLE = 4 * USUAL_KEYSTROKES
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
            name: [sample for sample in own if not fault(sample, MIN_FIXED_KEYSTROKES)]
            for name, own in cut.items()
        }
        unusable = sum(map(len, cut.values())) - sum(map(len, usable.values()))
        people = {name: own for name, own in usable.items() if len(own) >= 2}
        return cls(people, unusable, len(sessions) - len(people))


def kept_people(
    model: Model, people: Population, label: Label
) -> tuple[list[dict[Label, list[Kept]]], Cohort | None]:
    """A fair draw of the people, and a cohort for free typing where there are some to spare."""
    everyone = list(people.values())
    drawn = [everyone[place] for place in np.random.default_rng(0).permutation(len(everyone))]
    least, most = _COHORT_SIZES
    spare = min(most, len(drawn) // 3, len(drawn) - people_needed(0.001))
    spare = spare if spare >= least and label is None else 0
    keep = model.scorer(label).keep
    kept: list[Any] = [keep(first_and_last(own)) for own in drawn[spare:][:MOST_PEOPLE]]
    members = [model.embed(own[:PROBES]) for own in drawn[:spare]]
    return [{label: own} for own in kept], make_cohort(model, members, kept) if members else None


def calibrate_on(model: Model, people: Population, device: Device, label: Label = None) -> Model:
    """The model fitted to people's free typing or, with a `label`, their entries of a text."""
    fit = SiteFit(model)
    kept, cohort = kept_people(model, people, label)
    fit.add(kept, device, cohort)
    return fit.finished()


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
