"""Decide what a probe's parts show about a person's templates, or why they show nothing."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from keygait.calibration.calibrated import CalibratedScorer, UnsupportedRateError
from keygait.calibration.fusion import Fusion, fuse
from keygait.keystrokes.quality import Fault
from keygait.scoring.stored import Kept, Pooled

Label = str | None
"""The name of a fixed text, or `None` for free typing."""
Parts = Mapping[Label, Pooled]
Scorers = Callable[[Label], CalibratedScorer]

MISALIGNED = Fault(
    "misaligned",
    "this entry cannot be lined up with the enrolled ones, because it has another number of "
    "keystrokes. If the text has changed, erase it and enrol it again",
)
_MISSING_HOLDS = Fault(
    "missing_holds",
    "most of these keys have no release time, as with an input method editor, but the enrolled "
    "typing had them. Without them, a low score does not show another typist",
)


class Judgement(NamedTuple):
    """With a `fault` there is no decision. `fmr` is the rate that the calibration data back.

    `failed` marks a score below its threshold, even where a fault excuses it.
    """

    score: float | None = None
    threshold: float | None = None
    fmr: float | None = None
    fault: Fault | None = None
    failed: bool = False


def reference(scorers: Scorers, template: Parts) -> Label:
    """The part whose thresholds stand for the whole template, so that no probe can change them."""

    def rank(label: Label) -> tuple[bool, bool, str]:
        return template[label].device not in scorers(label).devices, label is not None, label or ""

    return min(template, key=rank)


def judge(
    scorers: Scorers, fusion: Fusion, template: Parts, probes: Mapping[Label, Kept], fmr: float
) -> Judgement:
    """Parts of the probe that are not enrolled, or cannot be lined up, give no evidence."""
    device = next(iter(probes.values())).device
    shared = [label for label in probes if label in template]
    if not shared:
        what = "free" if None in probes else "fixed-text"
        labels = "" if None in probes else " under these labels"
        message = f"this person has no {device} {what} typing enrolled{labels}"
        return Judgement(fault=Fault("not_enrolled", message))
    ready = [label for label in shared if device in scorers(label).devices]
    if not ready:
        scores = [scorers(each).compare([template[each]], [probes[each]])[0, 0] for each in shared]
        if not (scores := [score for score in scores if not math.isnan(score)]):
            return Judgement(fault=MISALIGNED)
        what = "typing" if None in shared else "typing of a fixed text"
        message = f"the model has no thresholds for {device} {what}: `keygait calibrate` fits them"
        return Judgement(float(sum(scores)), fault=Fault("uncalibrated", message))

    trials = {label: scorers(label).trial(template[label], probes[label]) for label in ready}
    trials = {label: trial for label, trial in trials.items() if not math.isnan(trial.score)}
    if not trials:
        return Judgement(fault=MISALIGNED)
    main = reference(scorers, template)
    scale = trials.get(main) or scorers(main).scale(template[main])
    omits = any(trials) and any(label and label not in trials for label in template)
    if list(trials) == [main] and not omits:
        score = scale.score
    else:
        keystrokes = [probes[label].keystrokes for label in trials]
        score = fuse(list(trials.values()), keystrokes, scale, fusion, omits)
    try:
        for label in {*trials, main}:
            scorers(label).check_fmr(fmr, device)
    except UnsupportedRateError as error:
        return Judgement(score, fault=Fault(error.code, str(error)))

    threshold = scale.threshold(fmr)
    lost = (
        probes[each].extent.missing_holds - template[each].extent.missing_holds for each in trials
    )
    if score < threshold and min(lost) > 0.5:
        return Judgement(score, fault=_MISSING_HOLDS, failed=True)
    backed = max(scorers(label).calibrations[device].lowest_fmr for label in trials)
    return Judgement(score, threshold, max(float(fmr), backed), failed=score < threshold)
