"""What a review found. It holds no key codes."""

from dataclasses import dataclass

from keygait.model.decision import Decision


@dataclass(frozen=True)
class Span:
    """The keystrokes `document[start:end]`, and when the first and last were pressed."""

    start: int
    end: int
    start_ms: float
    end_ms: float


@dataclass(frozen=True)
class Stretch(Span):
    """A run by one typist. Stretches by the same typist share a number, counted from 0.

    `score` compares this typist, over all their stretches, with the known typing. Reaching
    `threshold`, as a share `fmr` of other people do, is necessary for a match.
    """

    typist: int
    decision: Decision
    scripted: bool
    copied: bool
    score: float | None = None
    threshold: float | None = None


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
class Findings:
    """`decision` answers whether the known person typed all of the document.

    `flagged` means that some of it seems to be another person's: it is a `no_match`, or the
    typist changes. At most a share `false_flags` of honest documents are flagged. Pastes, copies
    and scripted typing are reported beside that, and never flag a document.

    `judged_keystrokes` leaves out editing keys, filler and copies, and is 0 if nothing could be
    said about typists at all.

    An inconclusive report has a `reason` for people and a stable `code`. Times are milliseconds
    from the first keystroke, and `progress` holds pairs of a time and the keystrokes by then.
    """

    decision: Decision
    code: str | None
    reason: str | None
    flagged: bool
    scripted: bool
    changes: list[int]
    stretches: list[Stretch]
    pastes: list[Pasted]
    pauses: list[Pause]
    scripts: list[Span]
    copies: list[Span]
    keystrokes: int
    judged_keystrokes: int
    known_keystrokes: int
    duration_ms: float
    fmr: float
    false_flags: float
    model_id: str
    progress: list[tuple[float, int]]
