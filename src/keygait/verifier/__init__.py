"""Decisions about people, and the store that remembers them."""

from keygait.model.decision import Decision
from keygait.storage.deadline import Deadline
from keygait.storage.errors import DeadlineError, StoreError
from keygait.verifier.decide.probe import Probe
from keygait.verifier.decide.trial import HINTS
from keygait.verifier.errors import (
    LockedError,
    ThrottledError,
    UnknownDecisionError,
    UnknownPersonError,
    UnusableSampleError,
)
from keygait.verifier.history.decisions import OUTCOMES
from keygait.verifier.history.overview import Overview, Period
from keygait.verifier.results import (
    Candidate,
    EnrolledSample,
    Enrolment,
    Erasure,
    PastDecision,
    Person,
    ProfileSummary,
    Result,
    WatchResult,
)
from keygait.verifier.site.status import Audit, Thresholds
from keygait.verifier.verifier import Verifier

__all__ = [
    "HINTS",
    "OUTCOMES",
    "Audit",
    "Candidate",
    "Deadline",
    "DeadlineError",
    "Decision",
    "EnrolledSample",
    "Enrolment",
    "Erasure",
    "LockedError",
    "Overview",
    "PastDecision",
    "Period",
    "Person",
    "Probe",
    "ProfileSummary",
    "Result",
    "StoreError",
    "Thresholds",
    "ThrottledError",
    "UnknownDecisionError",
    "UnknownPersonError",
    "UnusableSampleError",
    "Verifier",
    "WatchResult",
]
