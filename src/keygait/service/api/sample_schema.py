"""A sample's JSON, as OpenAPI describes it.

`Sample` itself validates the body, so that the service and the library refuse the same things.
"""

from typing import Any

from keygait.keystrokes.edits import MAX_EDITS, ORIGINS
from keygait.keystrokes.sample import DEVICES, MAX_KEYSTROKES, MAX_LABEL_LENGTH
from keygait.keystrokes.simulated import typing
from keygait.keystrokes.sittings import MAX_SITTINGS

Schema = dict[str, Any]


def _list(description: str, items: Schema, most: int = MAX_KEYSTROKES) -> Schema:
    return {"type": ["array", "null"], "description": description, "items": items, "maxItems": most}


def _pair(first: Schema, second: Schema) -> Schema:
    return {"type": "array", "prefixItems": [first, second], "minItems": 2, "maxItems": 2}


def _object(required: list[str], **properties: Schema) -> Schema:
    closed = {"type": "object", "additionalProperties": False}
    return closed | {"required": required, "properties": properties}


_TIME, _COUNT = {"type": "number"}, {"type": "integer", "minimum": 0}
_DEVICE = {"enum": list(DEVICES), "default": "physical"}
_LABEL = {"type": ["string", "null"], "minLength": 1, "maxLength": MAX_LABEL_LENGTH}
_EDIT = _object(
    ["at_ms", "position"],
    at_ms=_TIME,
    position=_COUNT,
    deleted=_COUNT,
    inserted=_COUNT,
    origin={"enum": list(ORIGINS)},
    source=_pair(_COUNT, _COUNT),
)
_FIELDS = {
    "press_ms": _list("When each key went down.", _TIME) | {"type": "array"},
    "release_ms": _list("When it came up, or null.", {"type": ["number", "null"]}),
    "keys": _list(
        "Its browser keyCode, or null.", {"type": ["integer", "null"], "minimum": 0, "maximum": 255}
    ),
    "device": _DEVICE | {"description": "`physical`, the default, or `touch`."},
    "fixed_text": {
        "description": "Names a text that is typed the same way each time, such as "
        "`password`. One label, or one for each keystroke with null for free typing.",
        "anyOf": [_LABEL, {"type": "array", "items": _LABEL, "maxItems": MAX_KEYSTROKES}],
    },
    "pastes": _list(
        "`[at_ms, characters]` for each time that text arrived untyped.",
        _pair(_TIME, _COUNT | {"minimum": 1}),
    ),
    "edits": _list(
        "Each change to a document: its `at_ms`, `position`, `deleted`, `inserted` and `origin`.",
        _EDIT,
        MAX_EDITS,
    ),
    "sittings": _list(
        "The `at_ms` and `device` of each sitting's start.",
        _object(["at_ms"], at_ms=_TIME, device=_DEVICE),
        MAX_SITTINGS,
    ),
}


def example(attempt: int, keystrokes: int = 60) -> Schema:
    """A simulated typist's sample. Each attempt differs, since the same one twice is a replay."""
    return typing(0, attempt, keystrokes).to_dict()


def sample_body(shown: Schema, **more_fields: Schema) -> Schema:
    """A route's `openapi_extra`, with `shown` as its example."""
    description = (
        "Keystrokes in milliseconds from any origin. The first three lists have one length."
    )
    schema = {"title": "Document" if more_fields else "Sample", "description": description}
    content = {"schema": schema | _object(["press_ms"], **_FIELDS, **more_fields), "example": shown}
    return {"requestBody": {"required": True, "content": {"application/json": content}}}
