"""A report's findings in a teacher's words, for pages, lists and the command. None accuses."""

from typing import NamedTuple

from keygait.keystrokes.edits import NOT_TYPED
from keygait.model.decision import Decision
from keygait.review.report.findings import Findings
from keygait.review.report.provenance import untyped_share
from keygait.review.report.wording import ORIGINS, counted, duration, one_in, percent


class Note(NamedTuple):
    """One finding: what was seen, how often honest work looks so, and what to do next."""

    kind: str
    title: str
    seen: str
    how_often: str
    next_step: str
    explanations: tuple[str, ...] = ()
    deserves_a_look: bool = False


# In the order in which they lead a report and a class list.
KINDS = ("pasted", "typist", "linked", "scripted", "copied", "known", "recording")

_TALK = (
    "Ask the writer how, where and on what they wrote this, and show them this page. A short talk "
    "about the work, or a piece written in front of you, will tell you more than any timing."
)
# Each speaks of its own result alone, since another finding may stand above it.
_NOTHING = "This result calls for no action."
_SUPERVISE = "To check it, have the writer type about 200 words in front of you, and review again."
_USUAL_WAY = "Give this result no weight when you judge the work."
_NEUTRAL = "This result counts neither for nor against anyone."
_OTHER_RHYTHM = (
    "Another keyboard or computer, or a remote desktop.",
    "An injury or illness, or typing with one hand.",
    "Typing of another kind, such as copying from notes, figures or another language.",
    "Help that was allowed, such as a scribe.",
)
_WHY_UNTYPED = {
    "suggested": "Word prediction, or a writing aid that the task allows.",
    "unknown": "The writer typed it, and a fault or a browser extension lost the recording.",
}
_NOBODY_KNOWN = "There is no other typing by this writer to compare it with.", _SUPERVISE
_STRICT = (
    "The review was asked to make fewer mistakes than it can promise for such a recording.",
    "Review it again with the usual settings.",
)
_BAD_CLOCK = (
    "The recording's times are not those of fingers on keys, as happens over a remote desktop, on "
    "a very busy computer and with some privacy settings.",
    f"{_USUAL_WAY} Next time, ask the writer to try another browser or computer.",
)
_WHY_NOT = {
    "nobody_known": _NOBODY_KNOWN,
    "unknown_person": _NOBODY_KNOWN,
    "not_enrolled": (
        "There is no other typing by this writer on this kind of keyboard.",
        _SUPERVISE,
    ),
    "too_short": (
        "There is too little typing to judge, here or in the writer's other work.",
        f"{_USUAL_WAY} A review needs about 50 typed words, and does best with 200 or more.",
    ),
    "unclear": (
        "The typing is neither close enough to the writer's other typing to confirm them, nor far "
        "enough from it to doubt them.",
        f"{_NOTHING} More of the writer's work may settle it.",
    ),
    "replay": ("Some of the timing repeats other typing exactly.", _SUPERVISE),
    "uncalibrated": (
        "Too few people have typed on this kind of device, such as a phone, to know what is usual.",
        f"{_USUAL_WAY} Work that is typed on a keyboard can be reviewed.",
    ),
    "other_device": (
        "Part of the work was typed on another kind of device, and that part was not compared.",
        _USUAL_WAY,
    ),
    "missing_holds": ("This recording holds less detail than the writer's others.", _USUAL_WAY),
    "key_held_down": ("Most of the recording is one key, held down or repeated.", _USUAL_WAY),
    "unsupported_fmr": _STRICT,
    "unsupported_false_flags": _STRICT,
}


def notes(report: Findings, *, misfit: bool = False) -> list[Note]:
    """`misfit` says that the text to be shown does not fit the recording."""
    found = [
        _who_typed(report),
        _pasted(report) if report.pastes else None,
        _linked(report) if report.linked_names else None,
        _scripted(report) if report.scripted else None,
        _copied(report) if report.copies else None,
        _TWO_KNOWN if report.compared_with.two_typists_known else None,
        _EDITS_MISSING if report.edits_missing else _MISFIT if misfit else None,
    ]
    return sorted(
        filter(None, found),
        key=lambda note: KINDS.index(note.kind) if note.deserves_a_look else len(KINDS),
    )


def _who_typed(report: Findings) -> Note:
    if report.flagged:
        return _another_typist(report)
    if report.decision is Decision.MATCH or report.code == "pasted":
        usual = "" if report.much_pasted else "This is how nearly all honest typing looks. "
        what = "What was typed" if report.pastes else "The typing"
        return Note(
            "typist",
            f"{what} is like the writer's other typing",
            f"The rhythm agrees with the {report.known_keystrokes:,} keystrokes on record, and no "
            "part stands out as someone else's.",
            f"{usual}Another person's typing gets this result at most about "
            f"{one_in(report.fmr)} times.",
            "The typing itself needs no follow-up." if report.much_pasted else _NOTHING,
        )
    if not report.keystrokes:
        seen = "The recording holds no keystrokes, so there is no typing to compare."
        return Note("typist", "Nothing was typed", seen, _NEUTRAL, _USUAL_WAY)
    why, next_step = _WHY_NOT.get(report.code or "", _BAD_CLOCK)
    if report.judged_keystrokes and not report.known_keystrokes and not report.copies:
        title = "The rhythm of the typing is the same throughout"
    else:
        title = "The review cannot tell who typed this"
    steady = "No change of typist was found. " if report.judged_keystrokes else ""
    return Note("typist", title, steady + why, _NEUTRAL, next_step)


def _another_typist(report: Findings) -> Note:
    others: tuple[str, ...] = _OTHER_RHYTHM
    if unlike := [each for each in report.stretches if each.decision is Decision.NO_MATCH]:
        share = sum(each.end - each.start for each in unlike) / report.keystrokes
        what = "The typing" if share == 1 else "Part of the typing"
        title = f"{what} is unlike the writer's other typing"
        where = "All of the typing" if share == 1 else f"About {percent(share)} of the typing"
        if share < 1 and len(unlike) == 1:
            start, end = duration(unlike[0].start_ms), duration(unlike[0].end_ms)
            where += f", from {start} to {end} into the work,"
        seen = f"{where} is unlike the {report.known_keystrokes:,} keystrokes on record."
        others += ("The other typing is old, or it is the one that was not this writer's.",)
    else:
        title = "The rhythm of the typing changes along the way"
        change = next(each for each in report.stretches if each.start in report.changes)
        seen = (
            f"The document holds {len({each.typist for each in report.stretches})} different "
            f"rhythms. The first change comes after {duration(change.start_ms)}."
        )
    if any(each.starts_sitting for each in report.stretches):
        title += ", from one sitting to another"
        seen += (
            " The rhythm changes where a new sitting begins, so a new day or another keyboard may "
            "be all that changed."
        )
    how_often = (
        f"About {one_in(report.false_flags)} honest documents gets a result like this. Where few "
        "people break the rules, many of those who get it have done nothing wrong."
    )
    return Note("typist", title, seen, how_often, _TALK, others, deserves_a_look=True)


def _pasted(report: Findings) -> Note:
    sizes = [each.characters for each in report.pastes]
    share = percent(untyped_share(report, report.keystrokes))
    seen = f"{counted(sum(sizes), 'character')} came in {counted(len(sizes), 'paste')}."
    explanations = [
        "A quotation, a reference or material that the task allows.",
        "The writer's own draft, brought in from another program.",
        "Dictation or an assistive tool.",
    ]
    uncounted = ""
    if report.origins is None:
        title = f"Up to about {share} of the text arrived without being typed"
        seen += " This recording does not show how much of that still stands."
        explanations.append("The writer moved their own sentences, or used Undo.")
    else:
        kinds = [origin for origin in NOT_TYPED if origin in report.origins]
        title = f"{share} of the text was {'pasted' if kinds == ['pasted'] else 'not typed'}"
        amounts = (f"{ORIGINS[k]}: {counted(report.origins[k], 'character')}." for k in kinds)
        seen = " ".join(amounts)
        uncounted = " Moving or restoring the writer's own text is not counted."
        explanations = [_WHY_UNTYPED[k] for k in kinds if k in _WHY_UNTYPED] + explanations
    if sizes[1:]:
        seen += f" The largest of the {len(sizes):,} pieces has {counted(max(sizes), 'character')}."
    limit = f"the {percent(report.paste_limit)} from which this review points it out"
    return Note(
        "pasted",
        title,
        f"{seen} The review cannot say who wrote that text.{uncounted}",
        "Pasting is an ordinary part of writing, and how much is usual depends on the task. This "
        f"is {'at or above' if report.much_pasted else 'below'} {limit}.",
        "Read the passages that were not typed. If they are not quotations, ask the writer where "
        "they came from, and for their draft."
        if report.much_pasted
        else "Check that quotations are marked as such.",
        tuple(explanations),
        report.much_pasted,
    )


def _linked(report: Findings) -> Note:
    return Note(
        "linked",
        f"The typing is very like work under {counted(report.linked_names, 'other name')}",
        "Work that was handed in under different names has the rhythm of a single typist.",
        "Two people sometimes type alike, but a class of honest writers seldom shows a link.",
        f"Check first that nobody is listed twice. {_TALK}",
        (
            "One person has two accounts, or a file was put under the wrong name.",
            "A scribe who types for several writers.",
            "The same remote desktop or assistive tool.",
        ),
        deserves_a_look=True,
    )


def _scripted(report: Findings) -> Note:
    spans = report.scripts or [each for each in report.stretches if each.scripted]
    return Note(
        "scripted",
        "Some of the keystrokes look automatic",
        f"About {counted(sum(each.end - each.start for each in spans), 'keystroke')} are timed "
        "more like a program's than like a person's. The timeline shows where.",
        "Fewer than 1 in 100 documents that people typed look like this.",
        "Ask the writer which tools they used to enter the text.",
        (
            "Dictation, a text expander or an assistive tool that types for the writer.",
            "A remote desktop or a keyboard that passes keys on at its own pace.",
        ),
        deserves_a_look=True,
    )


def _copied(report: Findings) -> Note:
    copied = sum(each.end - each.start for each in report.copies)
    return Note(
        "copied",
        "Some of the timing repeats other typing",
        f"The timing of {counted(copied, 'keystroke')} is the same as in the typing on record. "
        "They were left out of the comparison.",
        "Nobody types a passage twice with the same timing, so one recording was sent twice.",
        "Check that the right recordings were chosen, and review again.",
        ("This document, or a draft of it, was itself saved as the known typing.",),
        deserves_a_look=True,
    )


_TWO_KNOWN = Note(
    "known",
    "The writer's known typing seems to hold two typists",
    "The typing that should be this writer's alone falls into two different rhythms.",
    "One person's typing seldom does, unless they changed keyboards.",
    f"Check that those recordings are all this writer's. {_SUPERVISE}",
    ("Two different keyboards.", "A recording was put under the wrong name."),
    deserves_a_look=True,
)
_MISFIT = Note(
    "recording",
    "The text does not fit the recording",
    "The text has another length than the recorded edits leave, so it cannot be marked. The other "
    "findings describe the recording, which may not be how this text was written.",
    "It does not happen when all of the writing is recorded.",
    "Check that the text and the recording belong together, and ask whether the work was changed "
    "somewhere else.",
    ("The text was changed after the recording ended.", "Part of the recording was lost."),
    deserves_a_look=True,
)
_EDITS_MISSING = _MISFIT._replace(
    title="Part of the recording is missing",
    seen="The recording changes text that it never saw written, so the review cannot say where "
    "all of the text came from.",
)
