"""What a review found. It holds neither text nor key codes."""

from dataclasses import dataclass

from keygait.keystrokes.edits import Origin
from keygait.keystrokes.sittings import Sitting
from keygait.review.detect.attribution import Attribution

PASTE_LIMIT = 0.25


@dataclass(frozen=True)
class Pasted:
    """Text that arrived without being typed, after `keystroke` keystrokes.

    Where the recording has edits, `characters` counts only what still stands.
    """

    at_ms: float
    keystroke: int
    characters: int
    origin: Origin = "pasted"


@dataclass(frozen=True)
class Pause:
    """A silence that began at `at_ms`, after `keystroke` keystrokes."""

    at_ms: float
    keystroke: int
    duration_ms: float


@dataclass(frozen=True)
class Passage:
    """A run of the final text, in UTF-16 units, that came about in one way.

    It was written by `growth[moment]`, and if it was typed, during `stretches[stretch]`.
    """

    start: int
    end: int
    origin: Origin
    moment: int
    stretch: int | None


@dataclass(frozen=True)
class Moment:
    """By `at_ms`, this many characters had been written that do not stand in the end."""

    at_ms: float
    deleted: int


@dataclass(frozen=True)
class Provenance:
    """Where the final text came from.

    `origins` counts its characters by origin. `pasted_share` is the share of them, apart from what
    was given, that came from outside. Both are `None` without edits, or if `edits_missing`.
    """

    pasted_share: float | None
    origins: dict[Origin, int] | None
    edits_missing: bool
    pastes: list[Pasted]
    passages: list[Passage]
    growth: list[Moment]


@dataclass(frozen=True)
class Findings(Attribution, Provenance):
    """Who typed a document, where its text came from, and how the writing went.

    `much_pasted` means that a share of `paste_limit` or more was not typed. Such a document is
    never a match. `linked_names` counts the other names in a class that share its typist.

    `process` holds plain facts that flag nothing, and `class_range` the middle four fifths of the
    class for each. `progress` holds pairs of a time and the keystrokes by then. Times are
    milliseconds from the first keystroke.
    """

    paste_limit: float
    much_pasted: bool
    linked_names: int
    sittings: list[Sitting]
    pauses: list[Pause]
    process: dict[str, float]
    class_range: dict[str, tuple[float, float]]
    keystrokes: int
    duration_ms: float
    progress: list[tuple[float, int]]
    recording_hash: str
