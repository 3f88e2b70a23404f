"""Slow down, then stop, someone who keeps failing under one name, as NIST SP 800-63B asks."""

import math

from keygait.verifier.errors import LockedError, ThrottledError
from keygait.verifier.results import Result
from keygait.verifier.store.record import Record

FREE_FAILURES = 5
WAIT_SECONDS = 30
MOST_FAILURES = 50
# A lock does not end by itself. This only tells a client when to ask again.
_LOCKED_SECONDS = 3600


def refusal(record: Record) -> ThrottledError | None:
    """Why the person may not try now."""
    failed = f"throttled after {record.failures} failures in a row"
    if record.failures >= MOST_FAILURES:
        return LockedError(f"{failed}, and locked until an operator runs `unlock`", _LOCKED_SECONDS)
    if is_suspect(record) and record.failed_at is not None:
        wait = math.ceil(record.failed_at + WAIT_SECONDS - record.now)
        if wait > 0:
            return ThrottledError(f"{failed}: try again in {wait} s, or `unlock` the person", wait)
    return None


def count(record: Record, result: Result) -> None:
    """A match clears the count of failures, and most inconclusive results leave it alone."""
    if result or result.failed:
        record.set_failures(0 if result else record.failures + 1)


def is_suspect(record: Record) -> bool:
    """Whether the person is being slowed down, even if their next try is due."""
    return record.failures >= FREE_FAILURES
