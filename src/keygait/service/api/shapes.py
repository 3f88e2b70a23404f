"""The parameters and answers of the routes, as OpenAPI describes them."""

from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, Literal

from fastapi import Header, Path, Query
from pydantic import TypeAdapter

from keygait.service.web.requests import Segment
from keygait.verifier import (
    Candidate,
    Decision,
    Enrolment,
    Erasure,
    PastDecision,
    Person,
    ProfileSummary,
    Result,
    WatchResult,
)
from keygait.verifier.store.sealed import MAX_NAME

_TEXT = f"Any text of up to {MAX_NAME:,} characters."
Name = Annotated[Segment, Path(description=f"An opaque id. {_TEXT}", examples=["user-1"])]
WatchId = Annotated[Segment, Path(description=f"Names a session. {_TEXT}", examples=["session-1"])]
DecisionId = Annotated[Segment, Path(description="The `id` in the decision's answer.")]
Outcome = Annotated[
    Literal["passed", "failed", "abandoned", "fraud"],
    Query(description="How another check ended, or `fraud` if it proved to be someone else."),
]
IdempotencyKey = Annotated[
    str | None,
    Header(description="A retry with the same key, within an hour, gets the first answer."),
]
Fmr = Annotated[
    float | None,
    Query(
        gt=0,
        lt=1,
        description="The share of impostors who may match. Default: KEYGAIT_FMR, or 0.01.",
    ),
]


@dataclass(frozen=True)
class AutoEnrolment(Enrolment):
    """The sample was enrolled, and nothing was decided."""

    action: Literal["enrol"] = field(default="enrol", kw_only=True)


@dataclass(frozen=True)
class AutoResult(Result):
    """The sample was verified, and was not enrolled."""

    action: Literal["verify"] = field(default="verify", kw_only=True)


@dataclass(frozen=True)
class WatchEnd:
    """`ended` is false if there was no such watch, or it had expired."""

    ended: bool


_MODEL, _SAMPLE_ID, _TIME = "5f0c1b7e9a2d4c68", "9b1e44c07d3a52f6", "2026-03-02T09:14:05+00:00"
_ENROLLED = Enrolment(added=1, duplicates=0, samples=1, keystrokes=54, sample_ids=(_SAMPLE_ID,))
_MATCH = Result(Decision.MATCH, 4.1, 1.6, fmr=0.01)
_SHORT = "too few keystrokes: 5, and 15 are needed"
_PAST = PastDecision(
    id="064c06f3a1b2c47e19d05a",
    time=_TIME,
    call="verify",
    decision=Decision.NO_MATCH,
    score=-0.8,
    threshold=1.6,
    fmr=0.01,
    model=_MODEL,
    code=None,
    reason=None,
    hints=("slower_than_usual",),
    device="physical",
    fixed_text=("password",),
    keystrokes=12,
    scripted=False,
    shadow=False,
)
_EXAMPLES: dict[str, Any] = {
    "enrolled": _ENROLLED,
    "match": _MATCH,
    "no_match": Result(Decision.NO_MATCH, -7.3, 1.6, fmr=0.01),
    "inconclusive": Result(Decision.INCONCLUSIVE, reason=_SHORT, code="too_short"),
    "enrolling": AutoEnrolment(**asdict(_ENROLLED)),
    "verifying": AutoResult(**asdict(_MATCH)),
    "quiet": WatchResult(False, 0.4, 120, 7.5),
    "alarm": WatchResult(True, 11.2, 180, 7.5),
    "ended": WatchEnd(True),
    "person": Person(
        "user-1",
        samples={"physical": 1, "touch": 0},
        keystrokes={"physical": 54, "touch": 0},
        models={"physical": _MODEL},
        failures=0,
        last_seen=_TIME,
        profiles=(ProfileSummary("physical", None, _MODEL, 1, 54, (_SAMPLE_ID,)),),
    ),
    "history": [_PAST],
    "reported": replace(_PAST, outcome="passed", outcome_time=_TIME),
    "erased": Erasure(3),
    "found": [Candidate("user-1", Decision.MATCH, 4.1, 1.6)],
}


def answers(*names: str) -> dict[int | str, dict[str, Any]]:
    """Show these example answers in OpenAPI."""
    as_json = TypeAdapter[Any](Any).dump_python
    shown = {name: {"value": as_json(_EXAMPLES[name], mode="json")} for name in names}
    return {200: {"content": {"application/json": {"examples": shown}}}}
