"""Changes to a text, as counts with no text in them, and where each of its characters came from.

Counts and positions are UTF-16 units, as in a browser. Edits apply in the order given, whatever
their times, to a text that starts empty.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from keygait.errors import InvalidSampleError

Origin = Literal[
    "typed",
    "corrected",
    "dictated",
    "pasted",
    "suggested",
    "given",
    "moved",
    "restored",
    "unknown",
]
ORIGINS: tuple[Origin, ...] = get_args(Origin)
OUTSIDE: tuple[Origin, ...] = ("pasted", "suggested")
NOT_TYPED: tuple[Origin, ...] = (*OUTSIDE, "dictated", "unknown")
# These repeat text that the document has held, so they keep its origin.
COPIES: tuple[Origin, ...] = ("moved", "restored")

MAX_EDITS = 100_000
MAX_TEXT = 500_000
MAX_INSERTED = 5_000_000
# Above Unix time in nanoseconds, so that a wrong unit is named rather than called too large.
MAX_TIME = 1e20


class Edit(NamedTuple):
    """At `position`, `deleted` characters gave way to `inserted` others.

    The `source` of moved or restored text is `(edits_ago, position)`: where it stood just before
    the edit that many places earlier. Without one, it is the latest deletion of the same length.
    """

    at_ms: float
    position: int
    deleted: int = 0
    inserted: int = 0
    origin: Origin = "typed"
    source: tuple[int, int] | None = None

    def to_dict(self) -> dict[str, Any]:
        fields = self._asdict()
        source = fields.pop("source")
        return {**fields, "source": list(source)} if source else fields


def parse_edits(given: object) -> list[Edit]:
    """Check the form and size of edits. Whether they fit together is for `trace` to find."""
    if not isinstance(given, list | tuple):
        raise InvalidSampleError("edits must be a list")
    if len(given) > MAX_EDITS:
        raise InvalidSampleError(f"edits has more than {MAX_EDITS:,} entries")
    edits, length, inserted = [], 0, 0
    for number, fields in enumerate(given):
        try:
            edit = _edit(fields.to_dict() if isinstance(fields, Edit) else fields)
        except ValueError as error:
            raise InvalidSampleError(f"edits[{number}]: {error}") from None
        length, inserted = length + edit.inserted - edit.deleted, inserted + edit.inserted
        if length > MAX_TEXT or inserted > MAX_INSERTED:
            raise InvalidSampleError(
                f"edits may make a text of {MAX_TEXT:,} characters, and insert {MAX_INSERTED:,} "
                "in all"
            )
        edits.append(edit)
    return edits


def trace(edits: Sequence[Edit]) -> NDArray[np.intc] | None:
    """For each character that stands in the end, the index of the edit that first wrote it.

    A copy whose source cannot be found counts as written by the copying edit. The result is
    `None` if an edit lies outside the text, which means that some are missing.

    >>> paste, key, cut = Edit(0, 0, 0, 2, "pasted"), Edit(1, 2, 0, 1), Edit(2, 0, 2)
    >>> trace([paste, key, cut, Edit(3, 1, 0, 2, "moved")])
    array([1, 0, 0], dtype=int32)
    """
    wanted = _sources(edits)
    text, copies = array("i"), {}
    for number, edit in enumerate(edits):
        for copier, start in wanted.get(number, ()):
            copies[copier] = text[start : start + edits[copier].inserted]
        if edit.position + edit.deleted > len(text):
            return None
        new = copies.pop(number, array("i"))
        if len(new) != edit.inserted:
            new = array("i", [number]) * edit.inserted
        text[edit.position : edit.position + edit.deleted] = new
    return np.array(text, np.intc)


def utf16_length(text: str) -> int:
    """A text's length as edits count it."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _sources(edits: Sequence[Edit]) -> dict[int, list[tuple[int, int]]]:
    """By the edit before which they must be read: each copying edit, and where its text starts."""
    wanted, deletions = defaultdict(list), {}
    for number, edit in enumerate(edits):
        deletions[edit.deleted] = number, edit.position
        if edit.origin not in COPIES or not edit.inserted:
            continue
        if edit.source:
            wanted[number - edit.source[0]].append((number, edit.source[1]))
        elif edit.inserted in deletions:
            before, start = deletions[edit.inserted]
            wanted[before].append((number, start))
    return wanted


def _edit(fields: object) -> Edit:
    if not isinstance(fields, Mapping) or not fields.keys() <= set(Edit._fields):
        raise ValueError(f"an edit is an object with no fields but {', '.join(Edit._fields)}")
    inserted = _count("inserted", fields.get("inserted", 0))
    origin = fields.get("origin", None if inserted else "typed")
    if not isinstance(origin, str) or origin not in ORIGINS:
        raise ValueError(f"origin must be one of {', '.join(ORIGINS)}")
    if (source := fields.get("source")) is not None:
        if origin not in COPIES or not isinstance(source, list | tuple) or len(source) != 2:
            raise ValueError("source is a pair [edits_ago, position], for moved or restored text")
        source = _count("source", source[0]), _count("source", source[1])
    return Edit(
        checked_time(fields.get("at_ms")),
        _count("position", fields.get("position")),
        _count("deleted", fields.get("deleted", 0)),
        inserted,
        origin,
        source,
    )


def checked_time(value: Any) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and abs(value) <= MAX_TIME):
        raise ValueError("at_ms must be a time in milliseconds")
    return float(value)


def _count(field: str, value: Any) -> int:
    whole = isinstance(value, Integral) or (
        isinstance(value, float) and math.isfinite(value) and value.is_integer()
    )
    if isinstance(value, bool) or not whole or value < 0:
        raise ValueError(f"{field} must be a whole number, 0 or more: an edit holds no text")
    return int(value)
