"""Requests to a platform, bounded in time and size."""

import json
import time
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from importlib.metadata import version
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

import httpx
from pydantic import AfterValidator, BaseModel, ValidationError

from keygait.errors import KeygaitError, describe_problems
from keygait.service.web.problems import HttpError

TIMEOUT_SECONDS = 10
_MOST_BYTES = 8 * 2**20
_LOOPBACK = ("localhost", "127.0.0.1", "::1")

Shape = TypeVar("Shape", bound=BaseModel)


class PlatformError(HttpError):
    """`answered` is the status that the platform gave, if it gave one."""

    status, code = 502, "platform_failed"

    def __init__(self, url: str, cause: str, answered: int | None = None) -> None:
        super().__init__(f"the platform at {urlsplit(url).hostname} {cause}")
        self.answered = answered


def _secure(url: str) -> str:
    parts = urlsplit(url)
    is_local = parts.scheme == "http" and parts.hostname in _LOOPBACK
    if not parts.hostname or not (parts.scheme == "https" or is_local) or not url.isprintable():
        raise ValueError("must be an address that starts with https://")
    return url


# Tokens travel to these, and pages link to them.
Address = Annotated[str, AfterValidator(_secure)]


def read(shape: type[Shape], content: object, what: str) -> Shape:
    try:
        return shape.model_validate(content)
    except ValidationError as error:
        raise KeygaitError(f"{what} cannot be used: {describe_problems(error)[:400]}") from None


def call(method: str, url: str, bearer: str = "", **options: Any) -> tuple[Any, str | None]:
    """Return the answer's JSON if it has any, and the next page that its `Link` header names."""
    headers = {"Accept": "application/json", **options.pop("headers", {})}
    headers |= {"Authorization": f"Bearer {bearer}"} if bearer else {}
    body, give_up = bytearray(), time.monotonic() + TIMEOUT_SECONDS
    try:
        with _client().stream(
            method, url, headers=headers, timeout=TIMEOUT_SECONDS, **options
        ) as response:
            if not response.is_success:
                status = response.status_code
                raise PlatformError(url, f"answered with status {status}", status)
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _MOST_BYTES or time.monotonic() > give_up:
                    raise PlatformError(url, "sent too much, or too slowly")
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise PlatformError(url, f"cannot be reached ({type(error).__name__})") from None
    try:
        return json.loads(body), response.links.get("next", {}).get("url")
    except (ValueError, RecursionError):
        return None, None


@cache
def _client() -> httpx.Client:
    """It follows no redirects and keeps no cookies. Canvas refuses a request with no user agent."""
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    return httpx.Client(headers={"User-Agent": f"keygait/{version('keygait')}"}, cookies=no_cookies)
