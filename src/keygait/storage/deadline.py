"""Keep a call that its caller has given up on from changing the store."""

import threading
import time
from contextvars import ContextVar, Token
from typing import Self

from keygait.storage.errors import DeadlineError


class Deadline:
    """Within `with Deadline(seconds):`, no transaction starts or commits once the time is up.

    The time runs from when the deadline is made, so it covers a wait in a queue of threads.
    """

    def __init__(self, seconds: float) -> None:
        self._ends = time.monotonic() + seconds
        self._lock = threading.Lock()
        self._abandoned = self._committing = False
        self._token: Token[Deadline | None]

    def __enter__(self) -> Self:
        self._token = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)

    def abandon(self) -> bool:
        """Give up, from any thread. True if the call will store nothing.

        False if its commit has begun: the caller should then wait for the answer.
        """
        with self._lock:
            self._abandoned = not self._committing
            return self._abandoned

    def check(self, *, committing: bool) -> None:
        with self._lock:
            if self._abandoned or (not self._committing and time.monotonic() > self._ends):
                raise DeadlineError("the call ran out of time, and nothing was stored")
            self._committing |= committing


_current: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


def check_deadline(*, committing: bool = False) -> None:
    """Raise if this thread's call has a deadline that has passed."""
    if deadline := _current.get():
        deadline.check(committing=committing)
