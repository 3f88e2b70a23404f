"""Cut a site's own table of typing into the samples that calibration takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from keygait.calibration.conditions import USUAL_KEYSTROKES
from keygait.calibration.documents import people_needed
from keygait.calibration.fitting import USUAL_RATE, TooFewPeopleError, fit_to_people
from keygait.calibration.trials import PROBES
from keygait.keystrokes.quality import MIN_FIXED_KEYSTROKES, fault
from keygait.keystrokes.sample import Device, Sample
from keygait.model.judgement import Label
from keygait.model.model import Model
from keygait.site.bundles import (
    MOST_PEOPLE,
    make_cohort,
    rhythm_scorer,
    with_calibration,
    with_fixed_text_calibration,
)
from keygait.site.fit import Kind
from keygait.site.fitting import SiteFit, most_people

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


def fit_table(
    model: Model, people: Population, device: Device, label: Label = None, *, adapt: bool = True
) -> SiteFit:
    """Fit a bundle to people's free typing or, with a `label`, to their entries of a text."""
    everyone = list(people.values())
    drawn = [everyone[place] for place in np.random.default_rng(0).permutation(len(everyone))]
    if not model.scorer(label).devices:
        model, drawn = _first_thresholds(model, drawn, device, label)
    kind, keep = Kind(device, label is not None), model.scorer(label).keep
    site = SiteFit(model, rivals=False, adapt=adapt)
    site.add(kind, [{label: keep(first_and_last(own))} for own in drawn[: most_people(kind)]])
    return site


def _first_thresholds(
    model: Model, people: list[Sequence[Sample]], device: Device, label: Label
) -> tuple[Model, list[Sequence[Sample]]]:
    """A calibration for a bundle that has none, and the people who did not become its cohort."""
    if len(people) < (fewest := people_needed(USUAL_RATE)):
        raise TooFewPeopleError(
            f"a bundle's first thresholds need {fewest} people with two samples each; "
            f"found {len(people)}"
        )
    least, most = _COHORT_SIZES
    spare = min(most, len(people) // 3, len(people) - people_needed(0.001))
    spare = spare if spare >= least and label is None else 0
    scorer, others = model.scorer(label), people[spare:]
    kept: list[Any] = [scorer.keep(first_and_last(own)) for own in others[:MOST_PEOPLE]]
    if label is not None:
        calibration = fit_to_people(scorer.raw, [kept], None)
        return with_fixed_text_calibration(model, device, calibration), others
    members = [model.embed(own[:PROBES]) for own in people[:spare]]
    cohort = make_cohort(model, members, kept) if members else None
    calibration = fit_to_people(rhythm_scorer(model, device, cohort), [kept], None)
    return with_calibration(model, device, calibration, cohort), others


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
