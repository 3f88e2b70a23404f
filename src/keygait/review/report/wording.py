"""A report in ordinary words, for the page and the command line. It never accuses."""

from typing import NamedTuple

from keygait.model.decision import Decision
from keygait.review.detect.attribution import Stretch
from keygait.review.report.findings import Findings


class Note(NamedTuple):
    """What was seen, how often honest work looks like that, and what else could explain it."""

    title: str
    seen: str
    how_often: str
    explanations: tuple[str, ...] = ()


_OTHER_RHYTHM = (
    "Another keyboard or computer, or a remote desktop.",
    "An injury or illness, or typing with one hand.",
    "Typing of another kind, such as copying from notes, figures or another language.",
    "Help that was allowed, such as a scribe.",
)
_WHY_NOT = {
    "replay": "Some of the timing repeats the earlier typing exactly, so it cannot show who typed "
    "it this time.",
    "too_short": "There is too little typing to judge.",
    "unclear": "The typing is neither close enough to the earlier typing to confirm the person, "
    "nor far enough from it to doubt them.",
    "nobody_known": "No earlier typing was given, so the review cannot say who typed it.",
    "unknown_person": "This person has no earlier typing on record to compare it with.",
    "not_enrolled": "This person has no earlier typing on this kind of keyboard on record.",
    "uncalibrated": "The model has not been calibrated for this kind of typing.",
}


def duration(ms: float) -> str:
    """Rounded to the two largest units.

    >>> duration(42_000), duration(125_000), duration(5_400_000)
    ('42 s', '2 min 5 s', '1 h 30 min')
    """
    seconds = round(ms / 1000)
    for large, name, small, small_name in (
        (86_400, "d", 3600, "h"),
        (3600, "h", 60, "min"),
        (60, "min", 1, "s"),
    ):
        if seconds >= large:
            rest = seconds % large // small
            return f"{seconds // large} {name}" + (f" {rest} {small_name}" if rest else "")
    return f"{seconds} s"


def clock(ms: float) -> str:
    """Time since the first keystroke, as a stopwatch shows it."""
    minutes, seconds = divmod(round(abs(ms) / 1000), 60)
    hours, minutes = divmod(minutes, 60)
    sign = "-" if ms <= -500 else ""
    return sign + (f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def one_in(rate: float) -> str:
    return f"1 in {round(1 / rate):,}"


def typist_name(stretch: Stretch) -> str:
    return chr(ord("A") + stretch.typist % 26) + str(stretch.typist // 26 or "")


def comparison(report: Findings, stretch: Stretch) -> str:
    if stretch.decision is Decision.MATCH:
        return "Like the earlier typing"
    if stretch.decision is Decision.NO_MATCH:
        return "Unlike the earlier typing"
    return "Cannot tell" if report.known_keystrokes else "Not compared"


def headline(report: Findings) -> str:
    if report.decision is Decision.MATCH:
        return "The typing is like this person's earlier typing throughout"
    if report.decision is Decision.NO_MATCH:
        whole = all(each.decision is Decision.NO_MATCH for each in report.stretches)
        return f"{'The' if whole else 'Part of the'} typing is unlike this person's earlier typing"
    if report.changes:
        return "The rhythm of the typing changes along the way"
    if report.judged_keystrokes and not report.known_keystrokes and not report.copies:
        return "The rhythm of the typing is the same throughout"
    return "The review cannot tell who typed this"


def notes(report: Findings) -> list[Note]:
    """The note on who typed comes first."""
    found = [_who_typed(report)]
    if report.scripted:
        found.append(_scripted(report))
    if report.copies:
        copied = sum(each.end - each.start for each in report.copies)
        found.append(
            Note(
                "Some of the timing repeats the earlier typing",
                f"The timing of {counted(copied, 'keystroke')} is the same as in the typing on "
                "record. They were left out of the comparison.",
                "Nobody types a passage twice with the same timing, so this is one recording that "
                "was sent twice.",
                (
                    "This document, or a draft of it, was itself saved as the earlier typing.",
                    "The wrong file was chosen, or the page sent its recording again.",
                ),
            )
        )
    if report.pastes:
        found.append(_pasted(report))
    return found


def _who_typed(report: Findings) -> Note:
    flags = (
        f"About {one_in(report.false_flags)} honest documents gets a result like this, so in a "
        f"group of {round(3 / report.false_flags):,} honest writers it could happen to three."
    )
    if report.decision is Decision.MATCH:
        return Note(
            headline(report),
            f"The rhythm agrees with the {report.known_keystrokes:,} keystrokes on record, and no "
            "part stands out as someone else's.",
            "This is how nearly all honest work looks. A document that another person typed gets "
            f"this result at most about {one_in(report.fmr)} times.",
        )
    if report.decision is Decision.NO_MATCH:
        unlike = [each for each in report.stretches if each.decision is Decision.NO_MATCH]
        share = sum(each.end - each.start for each in unlike) / report.keystrokes
        where = (
            "The whole document" if share == 1 else f"About {max(share, 0.01):.0%} of the typing"
        )
        if share < 1 and len(unlike) == 1:
            start, end = duration(unlike[0].start_ms), duration(unlike[0].end_ms)
            where += f", from {start} to {end} into the work,"
        seen = (
            f"{where} differs in rhythm from the {report.known_keystrokes:,} keystrokes on record."
        )
        others = (*_OTHER_RHYTHM, "The earlier typing is old, or was not this person's.")
        return Note(headline(report), seen, flags, others)
    why = _WHY_NOT.get(report.code or "", "The recording cannot be judged.")
    if report.code == "too_short" or report.code not in _WHY_NOT:
        why += f" The reason given is: {report.reason}."
    if report.changes:
        rhythms = len({each.typist for each in report.stretches})
        seen = (
            f"The document holds {rhythms} different rhythms. The first change comes "
            f"{duration(report.stretches[1].start_ms)} into the work. {why}"
        )
        return Note(headline(report), seen, flags, _OTHER_RHYTHM)
    steady = "No change of typist was found. " if report.judged_keystrokes else ""
    return Note(
        headline(report), steady + why, "This result counts neither for nor against anyone."
    )


def _scripted(report: Findings) -> Note:
    spans = report.scripts or [each for each in report.stretches if each.scripted]
    return Note(
        "Some of the keystrokes look automatic",
        f"About {counted(sum(each.end - each.start for each in spans), 'keystroke')} are timed "
        "more like a program's than like a person's. The timeline shows where.",
        "Fewer than 1 in 100 documents that people typed look like this.",
        (
            "Dictation, a text expander or an assistive tool that types for the writer.",
            "A remote desktop or a keyboard that passes keys on at its own pace.",
        ),
    )


def _pasted(report: Findings) -> Note:
    sizes = [each.characters for each in report.pastes]
    largest = f" The largest had {max(sizes):,}." if sizes[1:] else ""
    return Note(
        f"{counted(sum(sizes), 'character')} arrived without being typed",
        f"{counted(sum(sizes), 'character')} came in {counted(len(sizes), 'paste')}, beside "
        f"{counted(report.keystrokes, 'keystroke')}.{largest} The review never sees pasted text, "
        "so it cannot say where that came from or who wrote it.",
        "Pasting is an ordinary part of writing, and is not flagged. The result above covers only "
        "what was typed.",
        (
            "Moving or restoring the writer's own sentences, or bringing in their own draft.",
            "A quotation or a reference.",
            "Dictation, a spelling correction or a suggestion from the keyboard.",
        ),
    )
