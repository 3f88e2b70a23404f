"""Turn what the panels found in a document's sessions into stretches and one decision."""

import math
from collections.abc import Mapping
from itertools import combinations, groupby, pairwise
from typing import NamedTuple

import numpy as np

from keygait.keystrokes.quality import Fault
from keygait.model.decision import Decision
from keygait.model.judgement import Judgement
from keygait.review.detect.attribution import Attribution, Basis, Span, Stretch
from keygait.review.detect.drafts import SHORTEST_PASSAGE, Draft, Session, too_short
from keygait.review.detect.evidence import PIECE_KEYSTROKES
from keygait.review.detect.known import Enrolment, Known
from keygait.review.detect.panel import Finding, Rates
from keygait.review.detect.scripts import scripted_runs
from keygait.review.detect.typists import connected
from keygait.review.detect.writers import ALIKE, Voice
from keygait.review.detect.writing import Writing
from keygait.scoring.embedding import pool
from keygait.scoring.scripted import has_fixed_delays

_COPY = Fault(
    "replay",
    "the document holds a copy of the known typing, which cannot show who typed it this time",
)
_UNCLEAR = Fault(
    "unclear",
    "the typing is neither close enough to the known typing to confirm the person, nor far enough "
    "from it to doubt them. More known typing would help",
)
_THE_WRITER = -1
# A match needs evidence below this. Noise that everyone shares makes others look faintly alike.
_CONFIRMS = -5.0
# A change is placed no more exactly than this, in keystrokes.
_NEAR = 2 * PIECE_KEYSTROKES


class _Verdict(NamedTuple):
    """`typist` is `None` for typing that was not judged."""

    typist: int | None
    decision: Decision = Decision.INCONCLUSIVE
    score: float | None = None
    threshold: float | None = None
    fault: Fault | None = None


class _Heard(NamedTuple):
    """`outside` says that the evidence rests on typing from beyond this document."""

    finding: Finding
    evidence: float | None
    level: float
    outside: bool
    confirms: bool

    @property
    def unlike(self) -> bool:
        return self.evidence is not None and self.evidence > self.level


def attribute(
    draft: Draft, known: Known, findings: Mapping[Session, Finding | Fault], rates: Rates
) -> Attribution:
    document = draft.document
    outcomes = {each: each.fault or findings[each] for each in draft.sessions}
    judged = {each: found for each, found in outcomes.items() if isinstance(found, Finding)}
    faults = {each: found for each, found in outcomes.items() if isinstance(found, Fault)}
    main = max(judged or draft.sessions, key=lambda each: len(each.writing), default=None)
    enrolment = known.devices[main.device if main else document.device]
    model, device = enrolment.model, main.device if main else document.device

    heard = {
        voice: _hear(voice, found, known.devices[session.device], rates)
        for session, found in judged.items()
        for voice in found.voices
    }
    marks = [mark for each in _verdicts(heard, known, rates).items() for mark in _marks(*each)]
    if not judged or sum(len(each.writing) for each in faults) >= SHORTEST_PASSAGE:
        marks += [(each.start, _unjudged(each, why, device)) for each, why in faults.items()]
    scripts = scripted_runs(model, Writing.of(document)) if len(document) else []
    marks.sort(key=lambda mark: mark[0])
    stretches = _stretches(draft, marks, scripts, enrolment)

    decisions = {each.decision for each in stretches} or {Decision.INCONCLUSIVE}
    decision = next(
        d for d in (Decision.NO_MATCH, Decision.INCONCLUSIVE, Decision.MATCH) if d in decisions
    )
    reasons = [_COPY if draft.copies else None, *(verdict.fault for _, verdict in marks)]
    why = next(filter(None, reasons), too_short(0)) if decision is Decision.INCONCLUSIVE else None
    if why and len(document) and has_fixed_delays(document):
        fixed = "the keys come at fixed delays, as a script sends them"
        why = Fault(why.code, f"{fixed}; {why.message}")
    changes = [later.start for each, later in pairwise(stretches) if each.typist != later.typist]
    flagged = decision is Decision.NO_MATCH or bool(changes)
    others = {
        witness
        for voice, each in heard.items()
        for witness in each.finding.voices[voice].witnesses
        if witness.session and witness.document != voice.document
    }
    supervised = enrolment.template.keystrokes if enrolment.template else 0
    calibration = model.bundle.calibrations.get(device)
    basis = Basis(supervised)
    if main in judged:
        found = judged[main]
        documents = len({each.document for each in others})
        two_known = found.work.two_typists_known(found.level)
        basis = Basis(supervised, documents, found.classmates, found.levels, two_known)
    return Attribution(
        decision=decision,
        code=why.code if why else None,
        reason=why.message if why else None,
        flagged=flagged,
        strength=_strength(heard, flagged),
        scripted=bool(scripts) or any(each.scripted for each in stretches),
        changes=changes,
        stretches=stretches,
        scripts=[Span.of(document, *run) for run in scripts],
        copies=[Span.of(document, *run) for run in draft.copies],
        judged_keystrokes=sum(len(each.writing) for each in judged),
        known_keystrokes=supervised + sum(len(each.writing) for each in others),
        compared_with=basis,
        fmr=max(rates.fmr, calibration.lowest_fmr if calibration else 0),
        false_flags=rates.false_flags,
        model_id=model.id_for(device),
    )


def _hear(voice: Voice, finding: Finding, known: Enrolment, rates: Rates) -> _Heard:
    evidence, witnesses = finding.voices[voice]
    if known.template and all(each.session for each in witnesses):
        judged = _judge([voice], known, rates)
        if judged.score is not None and not judged.fault:
            # A likelihood ratio is below r for at most a share r of the person's own typing.
            level = -math.log(rates.false_flags)
            return _Heard(finding, -judged.score, level, True, judged.score > 0)
    outside = any(each.document != voice.document for each in witnesses)
    return _Heard(finding, evidence, finding.level, outside, (evidence or 0) < _CONFIRMS)


def _judge(voices: list[Voice], known: Enrolment, rates: Rates) -> Judgement:
    if not known.template:
        return Judgement(fault=known.missing)
    typed = pool(known.model.embed([each.writing.sample() for each in voices]))
    return known.model.judge({None: known.template}, {None: typed}, rates.fmr)


def _verdicts(heard: dict[Voice, _Heard], known: Known, rates: Rates) -> dict[Voice, _Verdict]:
    """One verdict for each typist on each kind of device, over all that they typed there."""
    typists = _typists(heard)
    groups: dict[tuple[int, Enrolment], list[Voice]] = {}
    for voice, typist in typists.items():
        groups.setdefault((typist, known.devices[voice.writing.document.device]), []).append(voice)
    verdicts: dict[Voice, _Verdict] = {}
    for (typist, enrolment), voices in groups.items():
        score, threshold, _, fault, failed = _judge(voices, enrolment, rates)[:5]
        if typist != _THE_WRITER and any(heard[each].outside for each in voices):
            decision, fault = Decision.NO_MATCH, None
        elif fault or failed or not all(heard[each].confirms for each in voices):
            decision, fault = Decision.INCONCLUSIVE, fault or _UNCLEAR
        else:
            decision = Decision.MATCH
        verdicts |= dict.fromkeys(voices, _Verdict(typist, decision, score, threshold, fault))
    return verdicts


def _typists(heard: dict[Voice, _Heard]) -> dict[Voice, int]:
    """Of a session's voices, only the most alike is the writer's, unless others clearly are too."""

    def doubt(voice: Voice) -> float:
        evidence = heard[voice].evidence
        return -voice.pieces if evidence is None else evidence

    def is_own(voice: Voice) -> bool:
        finding, evidence, *_ = heard[voice]
        clearly = evidence is not None and evidence < ALIKE
        return not heard[voice].unlike and (clearly or voice is min(finding.voices, key=doubt))

    def alike(first: Voice, second: Voice) -> bool:
        work = heard[first].finding.work
        if first.session is second.session or work is not heard[second].finding.work:
            return False
        apart = work.apart[work.voices.index(first), work.voices.index(second)]
        return bool(apart <= heard[first].finding.level)

    others = [voice for voice in heard if not is_own(voice)]
    pairs = (
        (a, b) for (a, one), (b, other) in combinations(enumerate(others), 2) if alike(one, other)
    )
    labels = connected(len(others), pairs).tolist()
    return dict.fromkeys(heard, _THE_WRITER) | dict(zip(others, labels, strict=True))


def _marks(voice: Voice, verdict: _Verdict) -> list[tuple[int, _Verdict]]:
    """The keystrokes of the document at which this voice takes over."""
    assert voice.session
    assert voice.chosen is not None
    firsts = np.flatnonzero(np.diff(voice.chosen.astype(int), prepend=0) > 0)
    places = np.where(firsts > 0, voice.session.writing.places[firsts], 0) + voice.session.start
    return [(place, verdict) for place in places.tolist()]


def _unjudged(session: Session, why: Fault, device: str) -> _Verdict:
    if session.device != device:
        why = Fault("other_device", f"the {session.device} typing was not judged: {why.message}")
    return _Verdict(None, fault=why)


def _stretches(
    draft: Draft,
    marks: list[tuple[int, _Verdict]],
    scripts: list[tuple[int, int]],
    known: Enrolment,
) -> list[Stretch]:
    """Typing that was not judged counts as no change of typist."""
    document = draft.document
    marks = [next(alike) for _, alike in groupby(marks, lambda mark: mark[1])]
    edges = [0, *(start for start, _ in marks[1:]), len(document)]
    sittings = np.array([each.start for each in document.by_sitting() if each.start])
    typist = next((each.typist for _, each in marks if each.typist is not None), _THE_WRITER)
    numbers, stretches = {typist: 0}, []
    for start, end, (_, verdict) in zip(edges, edges[1:], marks, strict=False):
        before, typist = typist, typist if verdict.typist is None else verdict.typist
        copied = any(first < end and last > start for first, last in draft.copies)
        scripted = any(min(end, b) - max(start, a) > (b - a) / 3 for a, b in scripts)
        passes_a_copy = copied and verdict.decision is Decision.MATCH
        stretches.append(
            Stretch.of(
                document,
                start,
                end,
                typist=numbers.setdefault(typist, len(numbers)),
                decision=Decision.INCONCLUSIVE if passes_a_copy else verdict.decision,
                scripted=scripted or known.model.scripted(document[start:end]),
                copied=copied,
                score=verdict.score,
                threshold=verdict.threshold,
                starts_sitting=typist != before and bool((abs(sittings - start) <= _NEAR).any()),
            )
        )
    return stretches


def _strength(heard: dict[Voice, _Heard], flagged: bool) -> float | None:
    excesses = [each.finding.change for each in heard.values()]
    excesses += [each.evidence - each.level for each in heard.values() if each.evidence is not None]
    if not math.isfinite(strength := max(excesses, default=-math.inf)):
        return None
    return float(strength if flagged else min(strength, 0))
