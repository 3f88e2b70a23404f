"""Threads that make the verifier's blocking calls, within a time limit."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from keygait.service.web.problems import UnconfirmedError
from keygait.verifier import Deadline, StoreError

_COMMIT_SECONDS = 10
_TICK_SECONDS = 0.025

Answer = TypeVar("Answer")


class WorkerPool:
    """A queue of calls, and the threads that work through it.

    Answers go back when the queue is empty, or else at the next tick. Under load, the event loop
    and a thread then take long turns instead of interrupting each other for every request, which
    saves a sixth of the CPU time. A request that comes alone is answered at once.
    """

    def __init__(self, threads: int, name: str) -> None:
        self._threads = ThreadPoolExecutor(threads, f"keygait-{name}")
        self._queued: set[Deadline] = set()
        self._finished: deque[asyncio.Future[None]] = deque()

    async def run(self, seconds: float, call: Callable[[], Answer]) -> Answer:
        """A database that hangs keeps its connections open, so only a time limit notices it."""
        deadline = Deadline(seconds)

        def work() -> Answer:
            self._queued.discard(deadline)
            with deadline:
                return call()

        # The requests that arrived with this one are read first.
        await asyncio.sleep(0)
        self._queued.add(deadline)
        running = self._threads.submit(work)
        try:
            await self._wait(running, seconds)
            if not running.done() and deadline.abandon():
                raise StoreError(f"the store did not answer within {seconds} s")
            await self._wait(running, min(seconds, _COMMIT_SECONDS))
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
            self._queued.discard(deadline)

    async def _wait(self, running: Future[Answer], seconds: float) -> None:
        if running.done():
            return
        loop = asyncio.get_running_loop()
        woken, until = loop.create_future(), loop.time() + seconds

        def tick() -> None:
            if woken.done() or running.done() or loop.time() >= until:
                _wake(woken)
            else:
                # All waiting requests tick together. The half keeps a rounded clock off the edge.
                loop.call_at((loop.time() / _TICK_SECONDS + 1.5) // 1 * _TICK_SECONDS, tick)

        tick()
        running.add_done_callback(lambda _: self._hand_back(woken))
        await woken

    def _hand_back(self, woken: asyncio.Future[None]) -> None:
        self._finished.append(woken)
        with suppress(IndexError):
            # A queue that never empties must not pile up those whom a tick has woken.
            while not self._queued or self._finished[0].done():
                waiting = self._finished.popleft()
                with suppress(RuntimeError):  # The loop has closed.
                    if not waiting.done():
                        waiting.get_loop().call_soon_threadsafe(_wake, waiting)


def _wake(waiting: asyncio.Future[None]) -> None:
    if not waiting.done():
        waiting.set_result(None)
