"""What the routes of one application share."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, TypeVar

from keygait.keystrokes.sample import Sample
from keygait.service.access import Keys
from keygait.service.monitoring import Monitor
from keygait.service.problems import BusyError, UnconfirmedError
from keygait.service.thresholds import describe_thresholds
from keygait.verifier import Deadline, Enrolment, Result, StoreError, Verifier, WatchResult
from keygait.verifier.store.database import CONNECTIONS

REQUEST_SECONDS = 15
COMMIT_SECONDS = 10
HEALTH_SECONDS = 4
LONG_KEYSTROKES = 2000
MOST_LONG_CALLS = 64
_ADMIN_THREADS = 2

Answer = TypeVar("Answer")
Outcome = TypeVar("Outcome", bound=Enrolment | Result | WatchResult)


class Backend:
    """The verifier, the threads that call it, the API keys, the default FMR and the metrics."""

    def __init__(self, verifier: Verifier, keys: Keys, fmr: float) -> None:
        self.verifier, self.keys, self.fmr = verifier, keys, fmr
        self.monitor, self.thresholds = Monitor(), describe_thresholds(verifier.model)
        # There is a connection for each thread, so no kind of call waits for another kind.
        # SQLite takes one writer at a time, and more threads would only fight for the interpreter.
        deciding = 1 if verifier._store.database.is_sqlite else CONNECTIONS - _ADMIN_THREADS - 2
        self._decision_threads = ThreadPoolExecutor(deciding, "keygait")
        self._admin_threads = ThreadPoolExecutor(_ADMIN_THREADS, "keygait-admin")
        self._long_thread = ThreadPoolExecutor(1, "keygait-long")
        self._health_thread = ThreadPoolExecutor(1, "keygait-health")
        self._long_turn, self._long_calls = asyncio.Lock(), 0

    async def run(self, call: Callable[..., Answer], *arguments: Any, **options: Any) -> Answer:
        """Make a blocking call that scores nothing, such as a look-up or an erasure."""
        bound = partial(call, *arguments, **options)
        return await _within(REQUEST_SECONDS, self._admin_threads, bound)

    async def run_long(self, call: Callable[[], Answer]) -> Answer:
        """Long calls take turns, to bound memory. Each one's time starts with its turn."""
        async with self._queue():
            return await _within(REQUEST_SECONDS, self._long_thread, call)

    async def weigh(self, sample: Sample, call: Callable[[], Outcome]) -> Outcome:
        """Make a call on a sample, and count its outcome."""
        if len(sample) > LONG_KEYSTROKES:
            outcome = await self.run_long(call)
        else:
            outcome = await _within(REQUEST_SECONDS, self._decision_threads, call)
        self.monitor.count(sample.device, outcome)
        return outcome

    async def check(self) -> None:
        """Raise `StoreError` unless the store can be read and written."""
        await _within(HEALTH_SECONDS, self._health_thread, self.verifier.check)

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


async def _within(seconds: float, threads: Executor, call: Callable[[], Answer]) -> Answer:
    """A database that hangs keeps its connections open, so no driver reports it."""
    deadline = Deadline(seconds)

    def work() -> Answer:
        with deadline:
            return call()

    running = asyncio.get_running_loop().run_in_executor(threads, work)
    try:
        await asyncio.wait([running], timeout=seconds)
        if not running.done() and deadline.abandon():
            raise StoreError(f"the store did not answer within {seconds} s")
        if not running.done():
            await asyncio.wait([running], timeout=min(seconds, COMMIT_SECONDS))
        if not running.done():
            raise UnconfirmedError(
                "the database did not confirm its commit, so the change may have been stored: "
                "retry with the same Idempotency-Key"
            )
        return running.result()
    finally:
        # Also when the service is stopping, and gives up on the request.
        deadline.abandon()
        running.cancel()
