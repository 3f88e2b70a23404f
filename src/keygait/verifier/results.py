"""What the verifier answers. The service and `--json` print these field for field."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from keygait.keystrokes.quality import Fault
from keygait.model.decision import Decision


@dataclass(frozen=True)
class Result:
    """A match is `score >= threshold`, which a share `fmr` of impostors reach.

    An inconclusive result has no threshold. It has a `reason` for people and a stable `code`.
    `hints` name what may explain a `no_match`. `skipped` has a code for each part of the sample
    that did not count, by its label, with "" for free typing. `scripted` never changes the
    decision. `id` names the decision in the person's history, if one is kept. `fit` names the
    site's own calibration, if one made the threshold.
    """

    decision: Decision
    score: float | None = None
    threshold: float | None = None
    reason: str | None = None
    code: str | None = None
    fmr: float | None = None
    hints: tuple[str, ...] = ()
    skipped: dict[str, str] = field(default_factory=dict, hash=False)
    scripted: bool = False
    shadow: bool = False
    id: str | None = None
    fit: str | None = None

    @classmethod
    def inconclusive(cls, fault: Fault, score: float | None = None) -> "Result":
        return cls(Decision.INCONCLUSIVE, score, reason=fault.message, code=fault.code)

    def __post_init__(self) -> None:
        # A kept answer comes back from JSON with a plain string and a list.
        object.__setattr__(self, "decision", Decision(self.decision))
        object.__setattr__(self, "hints", tuple(self.hints))

    @property
    def failed(self) -> bool:
        """Whether the score was too low, even where missing release times excuse that."""
        return self.decision is Decision.NO_MATCH or self.code == "missing_holds"

    def __bool__(self) -> bool:
        """True only for a match, so that `if verifier.verify(...)` lets nobody else in."""
        return self.decision is Decision.MATCH


@dataclass(frozen=True)
class Enrolment:
    """How many samples were added or already there, and what their profile now holds.

    Where they have several labels, `samples` counts the profile that has the fewest, and
    `keystrokes` counts them all. `skipped` and `scripted` are as in `Result`. `withheld` has the
    places of samples that were left out as clearly another typist's. `reason` and `code` say so,
    or warn of typing that was enrolled although it could not be verified.
    """

    added: int
    duplicates: int
    samples: int
    keystrokes: int
    skipped: dict[str, str] = field(default_factory=dict, hash=False)
    scripted: bool = False
    reason: str | None = None
    code: str | None = None
    sample_ids: tuple[str, ...] = field(default=(), compare=False)
    withheld: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "sample_ids", tuple(self.sample_ids))
        object.__setattr__(self, "withheld", tuple(self.withheld))


@dataclass(frozen=True)
class WatchResult:
    """The alarm rises when `evidence` of another typist reaches `limit`, and stays up.

    `reason` and `code` say why this piece of typing was not counted.
    """

    alarm: bool
    evidence: float
    keystrokes: int
    limit: float | None = None
    reason: str | None = None
    code: str | None = None


@dataclass(frozen=True)
class Candidate:
    """One person that a sample may come from."""

    name: str
    decision: Decision
    score: float
    threshold: float | None


@dataclass(frozen=True)
class ProfileSummary:
    """What is enrolled of one fixed text, or of free typing, on one kind of device."""

    device: str
    fixed_text: str | None
    model: str
    samples: int
    keystrokes: int
    sample_ids: tuple[str, ...]


@dataclass(frozen=True)
class Person:
    """What is enrolled for each kind of device, and the count of failures in a row.

    `last_seen` is when typing was last enrolled or scored under the name.
    """

    name: str
    samples: dict[str, int]
    keystrokes: dict[str, int]
    models: dict[str, str]
    failures: int
    last_seen: str | None = None
    profiles: tuple[ProfileSummary, ...] = ()


@dataclass(frozen=True)
class EnrolledSample:
    """One sample, or its part under one label. A template update added a `learned` one."""

    id: str
    device: str
    fixed_text: str | None
    added_at: str
    keystrokes: int
    learned: bool


@dataclass(frozen=True)
class Erasure:
    """How many enrolled samples were erased."""

    deleted: int


@dataclass(frozen=True)
class PastDecision:
    """A decision in a person's history, with the fields of its `Result`.

    `call` is verify, auto or watch. `fixed_text` has the sample's labels. `outcome` is what the
    application later reported.
    """

    id: str
    time: str
    call: str
    decision: Decision
    score: float | None
    threshold: float | None
    fmr: float | None
    model: str
    code: str | None
    reason: str | None
    hints: tuple[str, ...]
    device: str
    fixed_text: tuple[str, ...]
    keystrokes: int
    scripted: bool
    shadow: bool
    outcome: str | None = None
    outcome_time: str | None = None
    fit: str | None = None


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
