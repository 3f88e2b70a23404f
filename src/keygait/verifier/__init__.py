"""Decisions about people, and the store that remembers them."""

from keygait.verifier.errors import (
    DeadlineError,
    LockedError,
    StoreError,
    ThrottledError,
    UnknownPersonError,
    UnusableSampleError,
)
from keygait.verifier.outcomes import (
    Candidate,
    Decision,
    Enrolment,
    Erasure,
    Person,
    Result,
    WatchResult,
)
from keygait.verifier.store.deadline import Deadline
from keygait.verifier.verifier import Verifier

__all__ = [
    "Candidate",
    "Deadline",
    "DeadlineError",
    "Decision",
    "Enrolment",
    "Erasure",
    "LockedError",
    "Person",
    "Result",
    "StoreError",
    "ThrottledError",
    "UnknownPersonError",
    "UnusableSampleError",
    "Verifier",
    "WatchResult",
]
