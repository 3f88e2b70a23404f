"""Give a model other thresholds, cohorts or adaptations, and keep its networks."""

from collections.abc import Sequence
from dataclasses import replace

from keygait.calibration.documents import Calibration, people_needed
from keygait.calibration.fitting import USUAL_RATE, TooFewPeopleError, fit_to_people
from keygait.calibration.trials import PROBES, People
from keygait.keystrokes.sample import Device
from keygait.model.bundle import without
from keygait.model.model import Model
from keygait.scoring.embedding import Embedding, pool
from keygait.scoring.normalisation import fit_crowd
from keygait.scoring.rhythm import Cohort, RhythmScorer
from keygait.scoring.stored import Points

MOST_PEOPLE = 1000
# A trial of a fixed text runs a network, where one of free typing is a product of two vectors.
MOST_FIXED_TEXT_PEOPLE = 300
_USUAL_ENROLMENT = 5
_CROWD = 10


def recalibrate(
    model: Model, people: People, device: Device, cohort: Cohort | None = None
) -> Model:
    """The same network, with the calibration of free typing on `device` refitted to these people.

    Each person's embeddings come in time order. Without a new `cohort` the bundle's is kept.
    """
    people = enough_people(people, device)
    nearest = model.nearest_calibrated(device)
    adaptation = None if cohort else model.bundle.adaptations.get(device)
    cohort = cohort or model.cohort(nearest)
    scorer = rhythm_scorer(model, device, cohort, adaptation)
    calibration = fit_to_people(scorer, [people], model.bundle.calibrations.get(nearest))
    return with_calibration(model, device, calibration, cohort, adaptation)


def enough_people(people: People, device: Device, what: str = "samples") -> People:
    able = [own for own in people if len(own) >= 2][:MOST_PEOPLE]
    if len(able) < people_needed(USUAL_RATE):
        raise TooFewPeopleError(
            f"calibrating needs {people_needed(USUAL_RATE)} people with two or more {device} "
            f"{what} each for an FMR of 1%, and {people_needed(0.001)} for 0.1%; "
            f"found {len(able)}"
        )
    return able


def rhythm_scorer(
    model: Model, device: Device, cohort: Cohort | None, adaptation: Points | None = None
) -> RhythmScorer:
    """The raw scores that a calibration with this cohort and adaptation is fitted to."""
    adapted = {} if adaptation is None else {device: model.comparison.adapted(adaptation)}
    return replace(model.raw, cohorts={device: cohort} if cohort else {}, adapted=adapted)


def make_cohort(
    model: Model, members: Sequence[Sequence[Embedding]], others: Sequence[Sequence[Embedding]]
) -> Cohort:
    """A cohort of `members`, with its levels set on the ordinary samples of other people."""
    comparison = model.comparison
    # Rounded as a bundle stores it.
    points = comparison.points([pool(own) for own in members]).astype("f2").astype("f4")
    enrolled = comparison.points([pool(own[:_USUAL_ENROLMENT]) for own in others])
    probes = comparison.points([probe for own in others for probe in own[-PROBES:]])
    on_cohort = comparison.between(enrolled, points), comparison.between(points, probes)
    return Cohort(points, fit_crowd(*on_cohort, _CROWD))


def with_calibration(
    model: Model,
    device: Device,
    calibration: Calibration,
    cohort: Cohort | None,
    adaptation: Points | None = None,
) -> Model:
    bundle = model.bundle
    cohorts, adaptations = without(bundle.cohorts, device), without(bundle.adaptations, device)
    if cohort is not None:
        cohorts[device] = cohort.points
    if adaptation is not None:
        adaptations[device] = adaptation
    calibration = calibration.model_copy(update={"crowd": cohort and cohort.crowd})
    calibrations = {**bundle.calibrations, device: calibration}
    changed = replace(bundle, calibrations=calibrations, cohorts=cohorts, adaptations=adaptations)
    return Model(changed)


def with_fixed_text_calibration(model: Model, device: Device, calibration: Calibration) -> Model:
    calibrations = {**model.bundle.fixed_text_calibrations, device: calibration}
    return Model(replace(model.bundle, fixed_text_calibrations=calibrations))
