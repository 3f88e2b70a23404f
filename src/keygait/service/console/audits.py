"""An audit takes seconds, so it runs behind the page, and its result is kept for a while."""

import threading
import time
from concurrent.futures import Future
from typing import NamedTuple

from keygait.verifier import Audit, Verifier

FRESH_SECONDS = 3600


class Run(NamedTuple):
    started: float
    result: Future[Audit]


class Audits:
    """One worker's latest audit. It holds rates alone, and no names."""

    def __init__(self, verifier: Verifier, fmr: float) -> None:
        self._verifier, self._fmr = verifier, fmr
        self._latest: Run | None = None

    def since(self, time_asked: float) -> Run:
        """The audit that is running, or one begun after `time_asked` and within the hour."""
        run, now = self._latest, time.time()
        if run is None or (
            run.result.done() and run.started < max(time_asked, now - FRESH_SECONDS)
        ):
            self._latest = run = Run(now, Future())
            # A daemon, so that it never delays the service's stop.
            threading.Thread(target=self._measure, args=[run.result], daemon=True).start()
        elif run.result.done() and run.result.exception():
            # A failure is shown once, and the next visit tries again.
            self._latest = None
        return run

    def _measure(self, result: Future[Audit]) -> None:
        try:
            result.set_result(self._verifier.audit(fmr=self._fmr))
        except Exception as error:
            result.set_exception(error)
