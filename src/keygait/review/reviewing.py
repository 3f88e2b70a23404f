"""Review a class, or one document as a class of one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from numbers import Real
from typing import Any

from keygait.errors import KeygaitError
from keygait.keystrokes.quality import Fault
from keygait.keystrokes.sample import DEVICES, Device, Sample
from keygait.model.model import Model, ModelSource, load_model
from keygait.review.detect.attribution import Attribution, Link
from keygait.review.detect.drafts import Session
from keygait.review.detect.known import Known
from keygait.review.detect.panel import Finding, Panel, Rates, Writer
from keygait.review.detect.verdicts import attribute
from keygait.review.detect.writing import Recording, poorest
from keygait.review.detect.yardsticks import bundled_model
from keygait.review.report.class_report import ClassReport, make_class_report
from keygait.review.report.findings import PASTE_LIMIT
from keygait.review.report.report import Report, make_report

Typing = Sample | Iterable[Sample]
Progress = Callable[[int, int], object]

FALSE_LINKS = 0.02
_LOWEST_RATE, _HIGHEST_RATE = 0.002, 0.1


class UnsupportedFlagRateError(KeygaitError):
    """The levels cannot back the share of honest work that was asked for."""

    code = "unsupported_false_flags"


def review(
    document: Sample,
    known: Typing | None = None,
    *,
    model: ModelSource = None,
    fmr: float = 0.01,
    false_flags: float = 0.01,
    paste_limit: float = PASTE_LIMIT,
) -> Report:
    """Cut a document into stretches by typist, and compare each with the `known` typing.

    Another person's stretch passes as a match at most a share `fmr` of the time, and about a
    share `false_flags` of honest documents are flagged. Nothing is stored.
    """
    typing = Known.of_samples(_loaded(model), _samples("known", known))
    return review_known(document, typing, fmr, false_flags, paste_limit)


def review_known(
    document: Sample, known: Known, fmr: float, false_flags: float, paste_limit: float
) -> Report:
    if not isinstance(document, Sample):
        raise KeygaitError("the document must be one Sample")
    rates = _rates(known.devices[document.device].model, fmr, false_flags, FALSE_LINKS)
    typists, _ = _who_typed({"": [document]}, {"": known}, rates, None)
    return make_report(document, typists[""][0], paste_limit)


def review_class(
    documents: Mapping[str, Typing],
    known: Mapping[str, Typing] | None = None,
    *,
    model: ModelSource = None,
    fmr: float = 0.01,
    false_flags: float = 0.01,
    false_links: float = FALSE_LINKS,
    paste_limit: float = PASTE_LIMIT,
    progress: Progress | None = None,
) -> ClassReport:
    """Judge each writer's `documents` against their other work and against their classmates.

    `known` holds supervised typing. About a share `false_links` of classes get any false link.
    `progress` is called with the steps that are done and their total.
    """
    model = _loaded(model)
    rates = _rates(model, fmr, false_flags, false_links)
    work = _by_name("documents", documents)
    supervised = _by_name("known", {} if known is None else known)
    typing = Known.of_class(model, {name: supervised.get(name, []) for name in work})
    typists, links = _who_typed(work, typing, rates, progress)
    return make_class_report(work, typists, links, paste_limit)


def _who_typed(
    documents: Mapping[str, Sequence[Sample]],
    known: Mapping[str, Known],
    rates: Rates,
    progress: Progress | None,
) -> tuple[dict[str, list[Attribution]], list[Link]]:
    drafts = {name: [known[name].draft(each) for each in own] for name, own in documents.items()}
    panels: dict[tuple[Device, Recording], dict[str, Writer]] = defaultdict(dict)
    total, done = sum(map(len, drafts.values())), count(1)
    for name, own in drafts.items():
        for device in DEVICES:
            usable = [[s for s in d.sessions if s.device == device and not s.fault] for d in own]
            if kinds := [session.writing.recording for each in usable for session in each]:
                enrolment = known[name].devices[device]
                recording = poorest([*kinds, enrolment.recording])
                panels[device, recording][name] = Writer(enrolment, usable)
                total += len(kinds)

    def tick() -> None:
        if progress:
            progress(next(done), total)

    findings: dict[Session, Finding | Fault] = {}
    links: list[Link] = []
    for (device, recording), writers in panels.items():
        found, linked = Panel(device, recording, writers, rates).judge(tick)
        findings |= found
        links += linked
    typists: dict[str, list[Attribution]] = {name: [] for name in drafts}
    for name, own in drafts.items():
        for draft in own:
            typists[name].append(attribute(draft, known[name], findings, rates))
            tick()
    return typists, sorted(links, key=lambda link: -link.strength)


def _loaded(model: ModelSource) -> Model:
    return model if isinstance(model, Model) else load_model(model) if model else bundled_model()


def _samples(name: str, typing: object) -> list[Sample]:
    listed = [] if typing is None else [typing] if isinstance(typing, Sample) else typing
    samples: list[Any] = list(listed) if isinstance(listed, Iterable) else [listed]
    if not all(isinstance(sample, Sample) for sample in samples):
        raise KeygaitError(f"{name} must be a Sample or a list of them")
    return samples


def _by_name(name: str, people: object) -> dict[str, list[Sample]]:
    if not isinstance(people, Mapping) or not all(isinstance(each, str) for each in people):
        raise KeygaitError(f"{name} must map each writer's name to a list of Samples")
    return {each: _samples(f"each writer's {name}", own) for each, own in people.items()}


def _rates(model: Model, fmr: float, false_flags: float, false_links: float) -> Rates:
    model.check_fmr(fmr)
    for name, rate in (("false_flags", false_flags), ("false_links", false_links)):
        if not (isinstance(rate, Real) and _LOWEST_RATE <= float(rate) <= _HIGHEST_RATE):
            raise UnsupportedFlagRateError(
                f"{name} must be a fraction from {_LOWEST_RATE} to {_HIGHEST_RATE}, such as 0.01"
            )
    return Rates(float(fmr), float(false_flags), float(false_links))
