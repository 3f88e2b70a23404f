"""What the routes of one application share."""

import asyncio
import hashlib
import hmac
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import Annotated, TypeVar

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.service.monitoring import Monitor
from keygait.service.problems import UnauthorizedError
from keygait.verifier import Enrolment, Result, StoreError, Verifier, WatchResult
from keygait.verifier.store.database import CONNECTIONS

REQUEST_SECONDS = 15
HEALTH_SECONDS = 4
_LONG_KEYSTROKES = 2000

Answer = TypeVar("Answer")
Outcome = TypeVar("Outcome", bound=Enrolment | Result | WatchResult)

_bearer = HTTPBearer(auto_error=False, description="The value of KEYGAIT_API_KEY.")


class Backend:
    """The verifier, the threads that call it, the API key and the metrics."""

    def __init__(self, verifier: Verifier, api_key: str) -> None:
        if not isinstance(api_key, str) or not api_key.strip():
            raise KeygaitError("the API key must be text, and not empty")
        self.verifier = verifier
        self.monitor = Monitor()
        self._key_hash = hashlib.sha256(api_key.strip().encode()).digest()
        # There is a connection for each thread, so no kind of call waits for another kind.
        self._threads = ThreadPoolExecutor(CONNECTIONS - 2, "keygait")
        self._long_thread = ThreadPoolExecutor(1, "keygait-long")
        self._health_thread = ThreadPoolExecutor(1, "keygait-health")

    def accepts(self, key: bytes) -> bool:
        # Comparing hashes keeps the key's length out of the timing too.
        return hmac.compare_digest(hashlib.sha256(key).digest(), self._key_hash)

    async def run(self, call: Callable[..., Answer], *texts: str) -> Answer:
        """Make a blocking call off the event loop."""
        return await _within(REQUEST_SECONDS, self._threads, partial(call, *texts))

    async def weigh(self, sample: Sample, call: Callable[[], Outcome]) -> Outcome:
        """Make a call on a sample, and count its outcome. Long ones take turns, to bound memory."""
        threads = self._long_thread if len(sample) > _LONG_KEYSTROKES else self._threads
        outcome = await _within(REQUEST_SECONDS, threads, call)
        self.monitor.count(sample.device, outcome)
        return outcome

    async def check(self) -> None:
        """Raise `StoreError` unless the store can be used."""
        await _within(HEALTH_SECONDS, self._health_thread, self.verifier.check)


async def _within(seconds: float, threads: Executor, call: Callable[[], Answer]) -> Answer:
    """A database that hangs keeps its connections open, so no driver reports it."""
    try:
        async with asyncio.timeout(seconds):
            return await asyncio.get_running_loop().run_in_executor(threads, call)
    except TimeoutError:
        raise StoreError(f"the store did not answer within {seconds} s") from None


async def _authorized(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Backend:
    backend: Backend = request.app.state.backend
    if bearer is None or not backend.accepts(bearer.credentials.strip().encode("latin-1")):
        raise UnauthorizedError("send the service's API key as `Authorization: Bearer KEY`")
    return backend


# Routes name this first, so that no body is read for a stranger.
Authorized = Annotated[Backend, Depends(_authorized)]
