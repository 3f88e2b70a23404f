"""Review a document, with or without typing that is known to be one person's."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from os import PathLike

import numpy as np

from keygait.errors import KeygaitError
from keygait.keystrokes.familiarity import as_typed, unfamiliar
from keygait.keystrokes.quality import Fault, fault
from keygait.keystrokes.sample import Sample
from keygait.model.decision import Decision
from keygait.model.model import Model, Template, load_model
from keygait.review.detect.attribution import Attribution, Basis, Span, Stretch
from keygait.review.detect.copies import copied_from
from keygait.review.detect.levels import Settings
from keygait.review.detect.scripts import scripted_runs
from keygait.review.detect.verdicts import Examiner, Verdict, bundled_model
from keygait.review.detect.writing import Mask, Writing, runs
from keygait.review.report.report import Report, make_report
from keygait.scoring.scripted import has_fixed_delays
from keygait.scoring.stored import Pooled

_NOBODY_KNOWN = Fault("nobody_known", "there is no known typing to compare the document with")
_COPY = Fault(
    "replay",
    "the document holds a copy of the known typing, which cannot show who typed it this time",
)
_SHORTEST_COPY = 20


def review(
    document: Sample,
    known: Sample | Iterable[Sample] | None = None,
    *,
    model: Model | str | PathLike[str] | None = None,
    fmr: float = 0.01,
    false_flags: float = 0.01,
) -> Report:
    """Cut a document into stretches by typist, and compare each with the `known` typing.

    Another person's stretch passes as a match at most a share `fmr` of the time, and at most a
    share `false_flags` of honest documents are flagged. Nothing is stored.
    """
    document = _checked(document)
    model = model if isinstance(model, Model) else load_model(model) if model else bundled_model()
    samples = [known] if isinstance(known, Sample) else [] if known is None else known
    samples = list(samples) if isinstance(samples, Iterable) else [samples]
    if not all(isinstance(sample, Sample) for sample in samples):
        raise KeygaitError("known must be a Sample or a list of them")
    template, missing = _enrol(model, samples, document)
    copied = copied_from(document, samples) if samples else None
    return review_enrolled(
        document, model, template, fmr=fmr, false_flags=false_flags, copied=copied, missing=missing
    )


def review_enrolled(
    document: Sample,
    model: Model,
    template: Template | None,
    *,
    fmr: float = 0.01,
    false_flags: float = 0.01,
    copied: Mask | None = None,
    missing: Fault | None = None,
) -> Report:
    """As `review`, against a template. `missing` says why there is none.

    `copied` marks each keystroke, or each gap, that repeats the typing behind the template.
    """
    document = _checked(document)
    examiner = Examiner.of(model, document.device, fmr, false_flags)
    settings = examiner.calibration.settings if examiner else Settings()
    known, missing = _known(template, missing, document, settings)
    copies = _copies(copied, len(document))
    left_out = np.zeros(len(document), bool)
    for start, end in copies:
        left_out[start:end] = True
    writing = Writing.of(document, left_out)

    obstacle = _obstacle(writing, examiner, settings)
    if examiner is None or obstacle:
        edges, labels, verdicts = [0, len(document)], [0], {0: Verdict()}
    else:
        each, verdicts = examiner.examine(writing, known)
        firsts = np.flatnonzero(np.diff(each)) + 1
        edges = [0, *writing.places[firsts * settings.piece_keystrokes].tolist(), len(document)]
        labels = each[[0, *firsts]].tolist()

    scripts = scripted_runs(model, Writing.of(document))
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    stretches = []
    for (start, end), label in zip(pairwise(edges), labels, strict=True):
        verdict, has_copy = verdicts[label], bool(left_out[start:end].any())
        passes_a_copy = has_copy and verdict.decision is Decision.MATCH
        scripted = any(min(end, b) - max(start, a) > (b - a) / 3 for a, b in scripts)
        stretches.append(
            Stretch(
                **vars(Span.of(document, start, end)),
                typist=numbers[label],
                decision=Decision.INCONCLUSIVE if passes_a_copy else verdict.decision,
                scripted=scripted or model.scripted(document[start:end]),
                copied=has_copy,
                score=verdict.score,
                threshold=verdict.threshold,
            )
        )

    decisions = {stretch.decision for stretch in stretches}
    decision = next(
        d for d in (Decision.NO_MATCH, Decision.INCONCLUSIVE, Decision.MATCH) if d in decisions
    )
    faults = [_COPY if copies else None, obstacle, missing, *(v.fault for v in verdicts.values())]
    why = next(filter(None, faults), None) if decision is Decision.INCONCLUSIVE else None
    if why and has_fixed_delays(document):
        why = Fault(
            why.code, f"the keys come at fixed delays, as a script sends them; {why.message}"
        )
    calibration = model.bundle.calibrations.get(document.device)
    typists = Attribution(
        decision=decision,
        code=why.code if why else None,
        reason=why.message if why else None,
        flagged=decision is Decision.NO_MATCH or len(stretches) > 1,
        scripted=bool(scripts) or any(stretch.scripted for stretch in stretches),
        changes=edges[1:-1],
        stretches=stretches,
        scripts=[Span.of(document, *run) for run in scripts],
        copies=[Span.of(document, *run) for run in copies],
        judged_keystrokes=0 if obstacle else len(writing),
        known_keystrokes=known.keystrokes if known else 0,
        fmr=max(float(fmr), calibration.lowest_fmr if calibration else 0),
        false_flags=float(false_flags),
        model_id=model.id_for(document.device),
        strength=None,
        compared_with=Basis(
            known.keystrokes if known else 0, levels=None if obstacle else "bundle"
        ),
    )
    return make_report(document, typists)


def _checked(document: object) -> Sample:
    if not isinstance(document, Sample):
        raise KeygaitError("the document must be one Sample")
    return as_typed(document)


def _enrol(
    model: Model, known: list[Sample], document: Sample
) -> tuple[Pooled | None, Fault | None]:
    """The template of the free typing on the document's kind of device, or why there is none."""
    free = [part for sample in known if (part := as_typed(sample).parts().get(None))]
    usable = [sample for sample in dict.fromkeys(free) if sample.device == document.device]
    if known and not usable:
        return None, Fault(
            "not_enrolled", f"none of the known typing is free {document.device} typing"
        )
    for sample in usable:
        if problem := fault(sample, 1):
            return None, Fault(problem.code, f"in the known typing, {problem.message}")
    if size := model.bundle.manifest.length:
        # Such a network reads only the start of each sample.
        usable = [
            s[at : at + size] for s in usable for at in range(0, max(1, len(s) - size + 1), size)
        ]
    return (model.scorer().enrol(usable) if usable else None), None


def _known(
    template: Template | None, missing: Fault | None, document: Sample, settings: Settings
) -> tuple[Pooled | None, Fault | None]:
    if template is None:
        return None, missing or _NOBODY_KNOWN
    known = template.get(None) if isinstance(template, Mapping) else template
    if known is None or known.device != document.device:
        return None, Fault(
            "not_enrolled", f"this person has no free {document.device} typing enrolled"
        )
    if known.keystrokes < settings.fewest_known:
        message = (
            f"too little known typing: {known.keystrokes} keystrokes, "
            f"and {settings.fewest_known} are needed"
        )
        return None, Fault("too_short", message)
    return known, None


def _copies(copied: Mask | None, keystrokes: int) -> list[tuple[int, int]]:
    if copied is None:
        return []
    if len(copied) < keystrokes:
        copied = np.r_[copied, False] | np.r_[False, copied]
    return runs(copied, min(_SHORTEST_COPY, keystrokes))


def _obstacle(writing: Writing, examiner: Examiner | None, settings: Settings) -> Fault | None:
    """Why nothing can be said about who typed the document."""
    if problem := fault(writing.document, 1):
        return problem
    if len(writing) < settings.fewest_keystrokes:
        return Fault(
            "too_short",
            f"too little typing: {len(writing)} keystrokes without editing keys and filler, and "
            f"{settings.fewest_keystrokes} are needed",
        )
    if examiner is None:
        return Fault(
            "uncalibrated",
            f"the model is not calibrated to review {writing.document.device} typing: "
            "`keygait calibrate --table` does that",
        )
    return unfamiliar(writing.sample()) or examiner.unsupported(writing)
