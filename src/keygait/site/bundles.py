"""Give a model other thresholds, cohorts or adaptations, and keep its networks."""

from collections.abc import Sequence
from dataclasses import replace

from keygait.calibration.documents import Calibration
from keygait.calibration.trials import PROBES
from keygait.keystrokes.sample import Device
from keygait.model.bundle import Bundle, without
from keygait.model.model import Model
from keygait.scoring.embedding import Embedding, pool
from keygait.scoring.normalisation import fit_crowd
from keygait.scoring.rhythm import Cohort, RhythmScorer
from keygait.scoring.stored import Points

MOST_PEOPLE = 1000
_USUAL_ENROLMENT = 5
_CROWD = 10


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
    model: Model, device: Device, calibration: Calibration, cohort: Cohort | None
) -> Model:
    calibration = calibration.model_copy(update={"crowd": cohort and cohort.crowd})
    bundle = calibrated(compared_anew(model.bundle, device, None), device, calibration)
    cohorts = {device: cohort.points} if cohort else {}
    return Model(replace(bundle, cohorts={**bundle.cohorts, **cohorts}))


def with_fixed_text_calibration(model: Model, device: Device, calibration: Calibration) -> Model:
    return Model(calibrated(model.bundle, device, calibration, fixed_text=True))


def calibrated(
    bundle: Bundle, device: Device, calibration: Calibration, *, fixed_text: bool = False
) -> Bundle:
    if fixed_text:
        calibrations = {**bundle.fixed_text_calibrations, device: calibration}
        return replace(bundle, fixed_text_calibrations=calibrations)
    return replace(bundle, calibrations={**bundle.calibrations, device: calibration})


def compared_anew(bundle: Bundle, device: Device, adaptation: Points | None) -> Bundle:
    """With no cohort for free typing on `device`, and with this adaptation or none."""
    adaptations = without(bundle.adaptations, device)
    if adaptation is not None:
        adaptations[device] = adaptation
    return replace(bundle, cohorts=without(bundle.cohorts, device), adaptations=adaptations)
