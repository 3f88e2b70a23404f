"""What the routes of one application share."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, TypeVar

from keygait.keystrokes.sample import Sample
from keygait.service.api_keys import ApiKeys
from keygait.service.metrics import Metrics
from keygait.service.probe_batches import ProbeBatches
from keygait.service.thresholds import describe_thresholds
from keygait.service.web.problems import BusyError
from keygait.service.worker_pools import Answer, WorkerPool
from keygait.storage.database import CONNECTIONS
from keygait.verifier import Enrolment, Probe, Result, Verifier, WatchResult

REQUEST_SECONDS = 15
HEALTH_SECONDS = 4
LONG_KEYSTROKES = 2000
MOST_LONG_CALLS = 64
_ADMIN_THREADS = 2

Outcome = TypeVar("Outcome", bound=Enrolment | Result | WatchResult)


class Backend:
    """The verifier, the threads that call it, the API keys, the default FMR and the metrics."""

    def __init__(self, verifier: Verifier, keys: ApiKeys, fmr: float) -> None:
        self.verifier, self.keys, self.fmr = verifier, keys, fmr
        self.metrics, self.thresholds = Metrics(), describe_thresholds(verifier.model)
        # There is a connection for each thread, so no kind of call waits for another kind.
        # SQLite takes one writer at a time, and more threads would only fight for the interpreter.
        deciding = 1 if verifier.has_one_writer else CONNECTIONS - _ADMIN_THREADS - 2
        self._decisions = WorkerPool(deciding, "decisions")
        self._batches = ProbeBatches(verifier)
        self._admin = WorkerPool(_ADMIN_THREADS, "admin")
        self._long = WorkerPool(1, "long")
        self._health = WorkerPool(1, "health")
        self._long_turn, self._long_calls = asyncio.Lock(), 0

    async def run(self, call: Callable[..., Answer], *arguments: Any, **options: Any) -> Answer:
        """Make a blocking call that scores nothing, such as a look-up or an erasure."""
        return await self._admin.run(REQUEST_SECONDS, partial(call, *arguments, **options))

    async def run_long(self, call: Callable[[], Answer]) -> Answer:
        """Long calls take turns, to bound memory. Each one's time starts with its turn."""
        async with self._queue():
            return await self._long.run(REQUEST_SECONDS, call)

    async def weigh(self, sample: Sample, call: Callable[[], Outcome]) -> Outcome:
        """Make a call on a sample, and count its outcome."""
        if max(len(sample), len(sample.edits)) > LONG_KEYSTROKES:
            outcome = await self.run_long(call)
        else:
            outcome = await self._decisions.run(REQUEST_SECONDS, call)
        self.metrics.count(sample.device, outcome)
        return outcome

    async def decide(
        self, name: str, sample: Sample, call: Callable[[Sample | Probe], Outcome]
    ) -> Outcome:
        """As `weigh`, for a call that takes a probe, so that waiting samples share their work."""
        claim = self._batches.add(name, sample)
        try:
            return await self.weigh(sample, lambda: call(self._batches.prepared(claim)))
        finally:
            self._batches.discard(claim)

    async def check(self) -> None:
        """Raise `StoreError` unless the store can be read and written."""
        await self._health.run(HEALTH_SECONDS, self.verifier.check)

    @asynccontextmanager
    async def _queue(self) -> AsyncIterator[None]:
        if self._long_calls >= MOST_LONG_CALLS:
            raise BusyError(f"{MOST_LONG_CALLS} long requests are waiting already: try again later")
        self._long_calls += 1
        try:
            async with self._long_turn:
                yield
        finally:
            self._long_calls -= 1
