"""Read a request's body and names, whatever they hold."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Annotated, TypeVar
from urllib.parse import quote, unquote_to_bytes

from fastapi import Request
from pydantic import AfterValidator
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from keygait.errors import KeygaitError
from keygait.keystrokes.edits import MAX_EDITS
from keygait.keystrokes.sample import MAX_KEYSTROKES, InvalidSampleError, Sample
from keygait.service.web.problems import BodyTooLargeError

# Room for the longest sample (1.1 MB), with all its edits (9 MB) and its text (3 MB).
MAX_BODY_BYTES = 16 * 2**20
# A body of nothing but empty lists would take twenty times its size to parse. This allows one for
# each paste, two for each edit, and those in a text.
_MOST_BRACKETS = MAX_KEYSTROKES + 2 * MAX_EDITS + 50_000
_LONG_BODY_BYTES = 2**16
_long_bodies = ThreadPoolExecutor(1, "keygait-parse")

Parsed = TypeVar("Parsed")


def read_query(request: Request, known: Sequence[str], *, strict: bool) -> dict[str, str]:
    """A parameter that was ignored could widen an erasure, or leave a laxer rate in force."""
    given: dict[str, str] = {}
    for name, value in request.query_params.multi_items() if request.scope["query_string"] else ():
        if name in known and name not in given:
            given[name] = value
        elif strict:
            fault = "is given twice" if name in known else "is unknown"
            takes = ", ".join(known) or "none"
            raise KeygaitError(f"the parameter {name[:40]!r} {fault}: this route takes {takes}")
    return given


async def read_body(request: Request, limit: int = MAX_BODY_BYTES) -> bytes:
    body = bytearray()
    # `int` refuses thousands of digits, even if they are leading zeros.
    with suppress(ValueError):
        _limit_size(float(request.headers.get("content-length", 0)), limit)
    try:
        async for chunk in request.stream():
            body += chunk
            _limit_size(len(body), limit)
    except ClientDisconnect:
        raise KeygaitError("the body was cut off") from None
    return bytes(body)


async def read_sample(request: Request) -> Sample:
    return await read_json(request, Sample.from_json)


async def read_json(request: Request, parse: Callable[[bytes], Parsed]) -> Parsed:
    """The body, read as JSON whatever its declared type. A long one keeps nobody else waiting."""
    body = await read_body(request)
    if len(body) < _LONG_BODY_BYTES:
        return parse(body)

    def parse_long() -> Parsed:
        if body.count(b"[") + body.count(b"{") > _MOST_BRACKETS:
            raise InvalidSampleError("not a sample: the JSON has too many nested lists or objects")
        return parse(body)

    return await asyncio.get_running_loop().run_in_executor(_long_bodies, parse_long)


def _limit_size(size: float, limit: int) -> None:
    if size > limit:
        raise BodyTooLargeError(f"the body is larger than {limit:,} bytes")


class KeepEscapes:
    """Route on the path as it was sent, so that `%2F` stays inside its name."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            # ASGI lets a server leave the raw path out. Slashes in names are then lost to us.
            raw = scope.get("raw_path") or quote(scope["path"], errors="surrogatepass").encode()
            scope["path"] = raw.partition(b"?")[0].decode("latin-1")
        await self._app(scope, receive, send)


def _unescape(segment: str) -> str:
    try:
        return unquote_to_bytes(segment.encode("latin-1")).decode()
    except UnicodeError:
        raise ValueError("must be percent-encoded UTF-8") from None


# A path parameter behind `KeepEscapes`.
Segment = Annotated[str, AfterValidator(_unescape)]
