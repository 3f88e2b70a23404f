"""What a review found. It holds no key codes."""

from dataclasses import dataclass

from keygait.review.detect.attribution import Attribution


@dataclass(frozen=True)
class Pasted:
    """Text that arrived without being typed, after `keystroke` keystrokes."""

    at_ms: float
    keystroke: int
    characters: int


@dataclass(frozen=True)
class Pause:
    """A silence that began at `at_ms`, after `keystroke` keystrokes."""

    at_ms: float
    keystroke: int
    duration_ms: float


@dataclass(frozen=True)
class Findings(Attribution):
    """Who typed a document, and what else happened in it. Pastes never flag a document.

    Times are milliseconds from the first keystroke, and `progress` holds pairs of a time and the
    keystrokes by then.
    """

    pastes: list[Pasted]
    pauses: list[Pause]
    keystrokes: int
    duration_ms: float
    progress: list[tuple[float, int]]
