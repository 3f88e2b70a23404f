"""Turn every error into a status, a stable code and a message that echoes no input."""

import asyncio
import logging
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from keygait.errors import KeygaitError
from keygait.storage.errors import StoreError
from keygait.verifier.errors import (
    IdempotencyConflictError,
    ThrottledError,
    UnknownDecisionError,
    UnknownPersonError,
)

_log = logging.getLogger("keygait")

# FastAPI would hand paths, which hold names, to any global OpenTelemetry provider.
_NO_TELEMETRY: Any = dict.fromkeys(["tracing", "metrics", "logs", "auto_configure"], False)


@dataclass(frozen=True)
class Problem:
    """Why a request was refused. `code` is stable between releases; `message` is not."""

    code: str
    message: str


class HttpError(KeygaitError):
    """A refusal that names its own status."""

    status: ClassVar[int]


class UnauthorizedError(HttpError):
    status, code = 401, "unauthorized"


class ForbiddenError(HttpError):
    status, code = 403, "forbidden"


class BodyTooLargeError(HttpError):
    status, code = 413, "body_too_large"


class BusyError(HttpError):
    status, code = 503, "busy"


class UnconfirmedError(HttpError):
    status, code = 503, "commit_unconfirmed"


_STATUSES = {
    UnknownPersonError: 404,
    UnknownDecisionError: 404,
    IdempotencyConflictError: 409,
    ThrottledError: 429,
    StoreError: 503,
    KeygaitError: 422,
}
_ROUTING_CODES = {404: "not_found", 405: "method_not_allowed"}
STATUS_CODES = {
    401: "`unauthorized`: the bearer key is missing or wrong.",
    403: "`forbidden`: the key lacks the role that this route needs.",
    404: "`unknown_person`: nobody is enrolled under the name. "
    "`unknown_decision`: their history has no such id.",
    409: "`idempotency_conflict`: the idempotency key was used for another request.",
    413: "`body_too_large`: the body is over 16 MB.",
    422: "`invalid_sample`, `invalid_input`, `invalid_name` or `unsupported_fmr`: the request is "
    "malformed. "
    "`too_short`, `wrong_unit`, `coarse_clock`, `key_held_down` or `too_many_samples`: "
    "the sample cannot be enrolled.",
    429: "`throttled` or `locked`: too many failures in a row. See `Retry-After`.",
    503: "`store_unavailable`, `wrong_key` or `store_damaged`: the store cannot be used. "
    "`busy`: too many long requests are waiting. `stopping`: the service is stopping. "
    "`commit_unconfirmed`: the database hung in its commit, so the change may be stored.",
}


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Describe these statuses for OpenAPI."""
    return {status: {"model": Problem, "description": STATUS_CODES[status]} for status in statuses}


def explain(error: KeygaitError) -> tuple[int, Problem, dict[str, str]]:
    """The status, the body and the headers that answer an error."""
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    if isinstance(error, HttpError):
        status = error.status
    message, headers = str(error), {}
    if isinstance(error, ThrottledError):
        headers["Retry-After"] = str(error.retry_after)
    elif isinstance(error, UnauthorizedError):
        headers["WWW-Authenticate"] = "Bearer"
    elif isinstance(error, BusyError):
        headers["Retry-After"] = "10"
    elif isinstance(error, StoreError):
        # The cause names hosts and paths, and /healthz answers anyone.
        _log.error("%s", error)
        message = "the store cannot be used: the service's log says why"
    return status, Problem(error.code, message), headers


def new_app(**options: Any) -> FastAPI:
    """A FastAPI application that answers every refusal with a `Problem`, and traces nothing."""
    # FastAPI's own pages would load scripts from another site.
    app = FastAPI(docs_url=None, redoc_url=None, telemetry=_NO_TELEMETRY, **options)

    @app.exception_handler(KeygaitError)
    async def refused(_: Request, error: KeygaitError) -> JSONResponse:
        return _answer(*explain(error))

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return _answer(422, Problem(KeygaitError.code, f"{first['loc'][-1]!s:.40}: {first['msg']}"))

    @app.exception_handler(HTTPException)
    async def unrouted(_: Request, error: HTTPException) -> JSONResponse:
        code = _ROUTING_CODES.get(error.status_code, KeygaitError.code)
        return _answer(error.status_code, Problem(code, error.detail), dict(error.headers or {}))

    return app


def explain_stop(app: ASGIApp) -> ASGIApp:
    """Middleware for the requests that uvicorn cancels as it stops, which would get a 500."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except asyncio.CancelledError:
            if scope["type"] != "http":
                raise
            problem = Problem(
                "stopping", "the service is stopping: retry with the same Idempotency-Key"
            )
            await _answer(503, problem)(scope, receive, send)

    return answer


def _answer(status: int, problem: Problem, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse(asdict(problem), status, headers)
