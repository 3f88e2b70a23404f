"""Prometheus metrics. Their labels come from fixed sets, so none can hold a name."""

import os
import time

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keygait.keystrokes.sample import Device
from keygait.service.web.server import METRICS_FOLDER
from keygait.verifier import Enrolment, PastDecision, Result, WatchResult

# Every scraper reads this version, and it is the one that `generate_latest` writes.
FORMAT = "text/plain; version=0.0.4; charset=utf-8"
_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    """One application's counts."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "keygait_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "keygait_request_seconds",
            "Time to answer a request.",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._decisions = Counter(
            "keygait_decisions",
            "Verifications, with the code of the inconclusive ones.",
            ["device", "decision", "code"],
            registry=registry,
        )
        self._enrolled = Counter(
            "keygait_enrolled_samples", "Samples enrolled.", ["device"], registry=registry
        )
        self._pieces = Counter(
            "keygait_watch_pieces",
            "Pieces sent to watches, by the alarm and by the code of any not counted.",
            ["device", "alarm", "code"],
            registry=registry,
        )
        self._outcomes = Counter(
            "keygait_outcomes",
            "What applications reported after decisions.",
            ["decision", "outcome"],
            registry=registry,
        )

    def count_outcome(self, reported: PastDecision) -> None:
        self._outcomes.labels(reported.decision, reported.outcome).inc()

    def count(self, device: Device, answer: Enrolment | Result | WatchResult) -> None:
        if isinstance(answer, Enrolment):
            self._enrolled.labels(device).inc(answer.added)
        elif isinstance(answer, Result):
            self._decisions.labels(device, answer.decision, answer.code or "").inc()
        else:
            self._pieces.labels(device, str(answer.alarm).lower(), answer.code or "").inc()

    def report(self) -> bytes:
        registry = self._registry
        if METRICS_FOLDER in os.environ:
            registry = CollectorRegistry()
            MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)

    def timed(self, app: ASGIApp) -> ASGIApp:
        """Middleware that counts and times requests by the name of their route."""

        async def answer(scope: Scope, receive: Receive, send: Send) -> None:
            status, started = 500, time.perf_counter()

            async def note_status(message: Message) -> None:
                nonlocal status
                status = message.get("status", status)
                await send(message)

            try:
                await app(scope, receive, note_status)
            finally:
                if scope["type"] == "http":
                    route = getattr(scope.get("route"), "name", "other")
                    self._requests.labels(route, status).inc()
                    self._seconds.labels(route).observe(time.perf_counter() - started)

        return answer
