"""Checks on the numbers that callers give."""

import sys
from numbers import Real

from keygait.errors import KeygaitError

_MOST_DAYS = 36_500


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
