"""Checks on the numbers and names that callers give."""

import re
import sys
from numbers import Real
from urllib.parse import unquote

from keygait.errors import KeygaitError
from keygait.verifier.errors import InvalidNameError

_MOST_DAYS = 36_500
# URL parsers drop some blanks, take a backslash for a slash, and end a path at ? or #.
_DOT_SEGMENT = re.compile(r"(^|[/\\])[\x00- ]*\.[\x00- ]*(\.[\x00- ]*)?([/\\?#]|$)")


def is_positive(number: object) -> bool:
    if isinstance(number, bool) or not isinstance(number, Real):
        return False
    return number > 0 and number <= sys.float_info.max  # type: ignore[operator]


def require_count(name: str, count: object, *, optional: bool = False) -> None:
    if not (optional and count is None) and not (isinstance(count, int) and 0 < count < 2**62):
        raise KeygaitError(f"{name} must be a whole number, 1 or more")


def require_days(name: str, days: float) -> float:
    if not is_positive(days) or days > _MOST_DAYS:
        raise KeygaitError(f"{name} must be a number of days above 0, and at most {_MOST_DAYS:,}")
    return float(days)


def require_addressable(kind: str, text: str) -> None:
    """HTTP clients resolve dots, so ending the watch `..` would erase its person instead."""
    if _DOT_SEGMENT.search(unquote(text)):
        raise InvalidNameError(
            f"the {kind} must not be '.' or '..', or hold either between slashes: in a URL, "
            "that would name something else"
        )
