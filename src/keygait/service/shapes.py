"""The parameters and bodies of the routes, as OpenAPI describes them."""

from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, Literal

from fastapi import Header, Path
from pydantic import BaseModel, ConfigDict, Field

from keygait.keystrokes.sample import DEVICES, MAX_KEYSTROKES
from keygait.service.requests import Segment
from keygait.verifier import Decision, Enrolment, Erasure, Person, Result, WatchResult
from keygait.verifier.store.sealed import MAX_NAME

_TEXT = f"Any text of up to {MAX_NAME:,} characters, percent-encoded."
Name = Annotated[Segment, Path(description=f"An opaque id. {_TEXT}", examples=["user-1"])]
WatchId = Annotated[
    Segment, Path(alias="id", description=f"Names a session. {_TEXT}", examples=["session-1"])
]
IdempotencyKey = Annotated[
    str | None,
    Header(description="A retry with the same key, within an hour, gets the first answer."),
]


class _Query(BaseModel):
    # A misspelt rate must not fall back to a laxer default.
    model_config = ConfigDict(extra="forbid")


class VerifyQuery(_Query):
    fmr: float = Field(0.01, gt=0, lt=1, description="The share of impostors who may match.")


class AutoQuery(VerifyQuery):
    new_device: bool = Field(
        False, description="Enrol this kind of device although the other kind is enrolled."
    )


class WatchQuery(_Query):
    false_alarms: float = Field(
        1.0, gt=0, description="Alarms in 10,000 keystrokes of the enrolled person."
    )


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


def _column(description: str, kind: str | list[str], **limits: int) -> dict[str, Any]:
    items = {"type": kind, **limits}
    sizes = {"minItems": 1, "maxItems": MAX_KEYSTROKES}
    return {"type": ["array", "null"], "description": description, "items": items, **sizes}


# `Sample` validates the body, so that the service and the library refuse the same things.
_SAMPLE_SCHEMA = {
    "title": "Sample",
    "description": "Keystrokes in milliseconds from any origin. The lists have one length.",
    "type": "object",
    "additionalProperties": False,
    "required": ["press_ms"],
    "properties": {
        "press_ms": _column("When each key went down.", "number") | {"type": "array"},
        "release_ms": _column("When it came up, or null.", ["number", "null"]),
        "keys": _column(
            "Its browser keyCode, or null.", ["integer", "null"], minimum=0, maximum=255
        ),
        "device": {"enum": list(DEVICES), "default": "physical"},
    },
}
_PRESSES = [0, 142, 251, 398, 561, 690, 873, 985, 1160, 1302, 1419, 1633, 1748, 1921, 2034, 2215]
_SAMPLE_EXAMPLE = {
    "press_ms": _PRESSES,
    "release_ms": [press + 70 + press % 31 for press in _PRESSES],
    "keys": list(b"A SHORT SENTENCE"),
    "device": "physical",
}
SAMPLE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": _SAMPLE_SCHEMA, "example": _SAMPLE_EXAMPLE}},
    }
}

_ENROLLED = Enrolment(added=1, duplicates=0, samples=3, keystrokes=162)
_MATCH = Result(Decision.MATCH, 4.1, 1.6, fmr=0.01)
_SHORT = "too few keystrokes: 5, and 15 are needed"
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
        samples={"physical": 3, "touch": 0},
        keystrokes={"physical": 162, "touch": 0},
        models={"physical": "5f0c1b7e9a2d4c68"},
        failures=0,
    ),
    "erased": Erasure(3),
}


def examples(*names: str) -> dict[int | str, dict[str, Any]]:
    """Show these answers in OpenAPI."""
    shown = {name: {"value": asdict(_EXAMPLES[name])} for name in names}
    return {200: {"content": {"application/json": {"examples": shown}}}}
