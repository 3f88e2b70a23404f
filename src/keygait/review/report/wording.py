"""A report's amounts and labels in ordinary words."""

from collections.abc import Callable, Iterator

from keygait.keystrokes.edits import Origin
from keygait.model.decision import Decision
from keygait.review.detect.attribution import Stretch
from keygait.review.report.findings import Findings

ORIGINS: dict[Origin, str] = {
    "typed": "Typed",
    "pasted": "Pasted from outside",
    "suggested": "Suggested by a program",
    "dictated": "Dictated",
    "unknown": "Of unknown origin",
    "corrected": "Corrected by a spelling tool",
    "given": "Given at the start",
}
DEVICES = {"physical": "Keyboard", "touch": "Touch screen"}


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


def percent(share: float) -> str:
    """Rounding never turns some into none, or most into all."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def comparison(report: Findings, stretch: Stretch) -> str:
    if stretch.decision is Decision.MATCH:
        return "Like the writer's other typing"
    if stretch.decision is Decision.NO_MATCH:
        return "Unlike the writer's other typing"
    if report.known_keystrokes:
        return "Cannot tell"
    return f"Rhythm {typist_name(stretch)}" if report.changes else "Not compared"


def shade(report: Findings, stretch: Stretch) -> str:
    """The style that marks a stretch on the page."""
    by_rhythm = report.changes and not report.known_keystrokes
    return f"rhythm-{stretch.typist % 4}" if by_rhythm else str(stretch.decision)


def basis(report: Findings) -> str:
    """What the typing was compared with."""
    used = report.compared_with
    amounts = (
        (used.supervised_keystrokes, "keystroke", "of the writer's known typing"),
        (used.other_documents, "other document", "by the writer"),
        (used.classmates, "other writer", "in the group"),
    )
    parts = [f"{counted(number, noun)} {rest}" for number, noun, rest in amounts if number]
    return "; ".join(parts) or "No other typing"


_FACTS: dict[str, tuple[str, Callable[[float], str]]] = {
    "writing_ms": ("Time spent", duration),
    "sittings": ("Sittings", "{:,.0f}".format),
    "long_pauses": ("Pauses of 30 seconds or more", "{:,.0f}".format),
    "keystrokes_per_minute": ("Keystrokes a minute, between such pauses", "{:,.0f}".format),
    "deleted_share": ("Written and deleted again", percent),
}


def process(report: Findings) -> Iterator[tuple[str, str, str]]:
    """Each fact's label, its value, and the class's range."""
    for name, value in report.process.items():
        label, shown = _FACTS[name]
        usual = dict.fromkeys(map(shown, report.class_range.get(name, ())))
        yield label, shown(value), " to ".join(usual)


def captions(report: Findings) -> list[str]:
    """What the slider says at each moment of the text's growth."""
    return [
        f"After {duration(max(moment.at_ms, 0))}. "
        f"{counted(moment.deleted, 'character')} written by then did not stay."
        for moment in report.growth
    ]
