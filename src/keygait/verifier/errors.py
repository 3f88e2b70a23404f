"""Errors of the verifier that a caller may want to tell apart."""

from keygait.errors import KeygaitError


class UnknownPersonError(KeygaitError):
    """The store has nobody under the name."""

    code = "unknown_person"

    def __init__(self, message: str = "nobody is enrolled under this name") -> None:
        super().__init__(message)


class UnknownDecisionError(KeygaitError):
    """The person's history has no decision with the id."""

    code = "unknown_decision"

    def __init__(
        self, message: str = "this person has no such decision, or it has expired"
    ) -> None:
        super().__init__(message)


class UnusableSampleError(KeygaitError):
    """A valid sample is too poor to enrol or identify. `code` is that of its quality fault.

    `index` is its place among the samples of the call.
    """

    def __init__(self, reason: str, code: str = "unusable_sample", index: int = 0) -> None:
        super().__init__(f"sample {index + 1}: {reason}" if index else reason)
        self.reason, self.code, self.index = reason, code, index


class TooManySamplesError(KeygaitError):
    """A profile is full."""

    code = "too_many_samples"


class InvalidNameError(KeygaitError):
    """A name, watch id or label could not stand in a URL's path."""

    code = "invalid_name"


class CommittedError(Exception):
    """Wraps a refusal that must leave a trace: its transaction commits, and `error` is raised."""

    def __init__(self, error: KeygaitError) -> None:
        self.error = error


class ThrottledError(KeygaitError):
    """Too many failures in a row. Try again in `retry_after` seconds."""

    code = "throttled"

    def __init__(self, message: str, retry_after: int = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class LockedError(ThrottledError):
    """So many failures in a row that only `unlock` helps."""

    code = "locked"


class IdempotencyConflictError(KeygaitError):
    """An idempotency key came back with another request."""

    code = "idempotency_conflict"
