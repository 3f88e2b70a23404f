"""Decide which samples, and which of their parts, join a person's profiles."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from keygait.keystrokes.sample import DEVICES
from keygait.model.judgement import MISALIGNED, Label
from keygait.verifier.arguments import require_addressable
from keygait.verifier.decide.probe import Part, Probe
from keygait.verifier.decide.replay import remember_enrolled
from keygait.verifier.enrol import changed_text, profile_growth
from keygait.verifier.enrol.profile_growth import is_filled
from keygait.verifier.enrol.strangers import OTHER_TYPIST
from keygait.verifier.errors import CommittedError, TooManySamplesError, UnusableSampleError
from keygait.verifier.profiles import profiles
from keygait.verifier.profiles.enrolled import Enrolled
from keygait.verifier.results import Enrolment

MAX_TEXTS = 32

Texts = dict[Label, list[Probe]]


def refuse_faults(probes: Sequence[Probe]) -> None:
    for index, probe in enumerate(probes):
        if problem := probe.fault:
            raise UnusableSampleError(problem.message, problem.code, index)


def open_to_auto(
    enrolled: Enrolled, probe: Probe, *, new_device: bool, new_text: bool
) -> Collection[Label]:
    """The labels that `auto` may enrol. With none, it verifies."""
    if is_filled([profile for own in enrolled.texts.values() for profile in own]):
        return [
            label
            for label, part in probe.parts.items()
            if new_text
            and not (
                is_filled(enrolled.texts.get(label, []))
                and enrolled.deciding(label).lines_up(part.sample)
            )
        ]
    everything = [] if new_device else profiles.load(enrolled.record)
    kinds = ([each for each in everything if each.device == kind] for kind in DEVICES)
    return [] if any(map(is_filled, kinds)) else [*probe.parts, *probe.faults]


def sort_by_text(
    enrolled: Enrolled, probes: Sequence[Probe], only: Collection[Label] | None = None
) -> tuple[Texts, dict[str, str]]:
    """The probes to enrol under each label, or `only` these, and the codes of skipped parts.

    Every entry of a fixed text must have one length, and each probe must have a part to enrol.
    """
    offered = [[label for label in each.parts if only is None or label in only] for each in probes]
    lengths, texts = {}, defaultdict(list)
    skipped: dict[str, str] = {}
    for label in filter(None, dict.fromkeys(label for own in offered for label in own)):
        require_addressable("label", label)
        parts = [probe.parts[label] for probe in probes if label in probe.parts]
        lengths[label] = changed_text.length_to_enrol(enrolled, label, parts)
    for index, (probe, labels) in enumerate(zip(probes, offered, strict=True)):
        odd = [each for each in labels if each and len(probe.parts[each].sample) != lengths[each]]
        if len(odd) == len(labels):
            error = _misaligned(probe.parts[odd[0]], lengths[odd[0]], index)
            # The entry still counts towards a change of text.
            raise CommittedError(error) if odd[0] in enrolled.texts else error
        skipped |= probe.skipped() | dict.fromkeys(odd, MISALIGNED.code)
        for each in labels:
            if each not in odd:
                texts[each].append(probe)
    if len({*enrolled.texts, *texts} - {None}) > MAX_TEXTS:
        raise TooManySamplesError(
            f"a person has at most {MAX_TEXTS} fixed texts for each kind of device: forget one"
        )
    return texts, skipped


def enrol(
    enrolled: Enrolled,
    probes: Sequence[Probe],
    texts: Texts,
    skipped: dict[str, str],
    withheld: Collection[Probe] = (),
) -> Enrolment:
    """Add the parts that `sort_by_text` chose, but for those of the `withheld` probes."""
    added: set[Probe] = set()
    for label, typed in texts.items():
        if typed := [probe for probe in typed if probe not in withheld]:
            changed_text.drop_if_replaced(enrolled, typed[0].parts[label])
            added.update(profile_growth.add(enrolled, label, typed, to_earlier=True))
    for probe in filter(added.__contains__, probes):
        remember_enrolled(enrolled.record, probe.fingerprints)
    if added:
        enrolled.record.mark_seen()
    held = [enrolled.deciding(label) for label in texts if label in enrolled.texts]
    unfamiliar = next(filter(None, (probe.unfamiliar for probe in probes)), None)
    code, reason = OTHER_TYPIST if withheld else unfamiliar or (None, None)
    return Enrolment(
        added=len(added),
        duplicates=len(probes) - len(added) - len(withheld),
        samples=min((profile.count for profile in held), default=0),
        keystrokes=sum(profile.keystrokes for profile in held),
        skipped=skipped,
        scripted=any(probe.scripted for probe in probes),
        reason=reason,
        code=code,
        sample_ids=tuple(profiles.sample_id(probe.id) for probe in probes),
        withheld=tuple(index for index, probe in enumerate(probes) if probe in withheld),
    )


def _misaligned(part: Part, length: int, index: int) -> UnusableSampleError:
    return UnusableSampleError(
        f"this entry of {part.label!r} has {len(part.sample)} keystrokes, and the others have "
        f"{length}. If the text has changed, forget that fixed text first, or enrol "
        f"{changed_text.ENTRIES_TO_REPLACE} entries of the new one in a row",
        MISALIGNED.code,
        index,
    )
