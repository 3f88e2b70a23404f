"""What a review found about who typed. It holds no key codes."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from keygait.keystrokes.sample import Sample
from keygait.model.decision import Decision

Levels = Literal["class", "bundle", "borrowed"]


@dataclass(frozen=True)
class Span:
    """The keystrokes `document[start:end]`, and when the first and last were pressed."""

    start: int
    end: int
    start_ms: float
    end_ms: float

    @classmethod
    def of(cls, document: Sample, start: int, end: int, **more: Any) -> Self:
        times = float(document.press[start]), float(document.press[end - 1])
        return cls(start, end, *times, **more)


@dataclass(frozen=True)
class Stretch(Span):
    """A run by one typist. Stretches by the same typist share a number, counted from 0.

    `score` compares this typist, over all their stretches, with the known typing. Reaching
    `threshold`, as a share `fmr` of other people do, is necessary for a match.

    A stretch `starts_sitting` if the change to it falls where a later sitting begins, so that a
    new day or another keyboard could explain it.
    """

    typist: int
    decision: Decision
    scripted: bool
    copied: bool
    score: float | None = None
    threshold: float | None = None
    starts_sitting: bool = False


@dataclass(frozen=True)
class Basis:
    """What a document was compared with.

    `other_documents` counts those of the writer's that served beside their supervised typing.
    `classmates` counts the other people in the class or the store. `levels` says whose honest
    work set the levels for flags, and is `None` if nothing was judged. They are "borrowed" from
    physical keyboards where nobody has measured them for this kind of device.
    """

    supervised_keystrokes: int = 0
    other_documents: int = 0
    classmates: int = 0
    levels: Levels | None = None
    two_typists_known: bool = False


@dataclass(frozen=True)
class Attribution:
    """`decision` answers whether the known person typed all of the document.

    `flagged` means that some of it seems to be another person's: it is a `no_match`, or the
    typist changes. At most a share `false_flags` of honest documents are flagged. Copies and
    scripted typing are reported beside that, and never flag a document. `strength` orders the
    documents of a class: it is how far the evidence of another typist lies above its level.

    `judged_keystrokes` leaves out editing keys, filler and copies, and is 0 if nothing could be
    said about typists at all. `known_keystrokes` is all the writer's typing that it was compared
    with. An inconclusive decision has a `reason` for people and a stable `code`.
    """

    decision: Decision
    code: str | None
    reason: str | None
    flagged: bool
    strength: float | None
    scripted: bool
    changes: list[int]
    stretches: list[Stretch]
    scripts: list[Span]
    copies: list[Span]
    judged_keystrokes: int
    known_keystrokes: int
    compared_with: Basis
    fmr: float
    false_flags: float
    model_id: str


@dataclass(frozen=True)
class Link:
    """One typist behind several names.

    `documents` holds each document's name and index, and `known` the names whose known typing
    is by that typist too. `strength` is how far the likeness lies above its level.
    """

    documents: list[tuple[str, int]]
    known: list[str]
    strength: float
