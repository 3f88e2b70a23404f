"""Who may use the console, and that a form came from one of its own pages.

A session is a cookie signed with the hash of an admin key. So every worker and replica accepts it
with no shared state, it does not hold the key, and it ends when the key is withdrawn.
"""

import hmac
import secrets
import time
from dataclasses import dataclass

from fastapi import Request, Response

from keygait.service.api_keys import ApiKeys, Role, bearer_key
from keygait.service.web.problems import ForbiddenError, UnauthorizedError

COOKIE = "keygait_console"
SESSION_SECONDS = 8 * 3600


@dataclass(frozen=True)
class Session:
    """`token` goes into each form. Another site can neither read nor guess it."""

    token: str

    def confirm(self, offered: str) -> None:
        if not hmac.compare_digest(offered.encode(), self.token.encode()):
            raise ForbiddenError("this form is out of date, or is not the console's: reload it")


def find_session(request: Request, keys: ApiKeys) -> Session:
    """The session of the cookie, or of a bearer key such as a single sign-on proxy adds."""
    claim, _, signature = request.cookies.get(COOKIE, "").rpartition(".")
    for secret in keys.hashes(Role.ADMIN):
        signed = hmac.compare_digest(signature.encode(), _sign(secret, "session", claim).encode())
        if signed and time.time() < int(claim.partition(".")[0]):
            return Session(_sign(secret, "form", claim))
    if not (key := bearer_key(request.headers.get("authorization", ""))):
        raise UnauthorizedError("")
    return Session(_sign(keys.require(Role.ADMIN, key), "form", ""))


def start_session(request: Request, response: Response, keys: ApiKeys, key: str) -> None:
    secret = keys.require(Role.ADMIN, key.encode())
    claim = f"{int(time.time()) + SESSION_SECONDS}.{secrets.token_hex(16)}"
    _set_cookie(request, response, f"{claim}.{_sign(secret, 'session', claim)}", SESSION_SECONDS)


def end_session(request: Request, response: Response) -> None:
    _set_cookie(request, response, "", 0)


def refuse_other_sites(request: Request) -> None:
    """Browsers say where a form came from. Over plain HTTP they give only its origin."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site:
        own = site == "same-origin"
    else:
        own = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not own:
        raise ForbiddenError("only the console's own pages may send this form")


def _set_cookie(request: Request, response: Response, value: str, seconds: int) -> None:
    # Behind a proxy that ends TLS, only the browser knows the scheme.
    secure = request.headers.get("origin", str(request.url)).startswith("https:")
    # With no path, the browser scopes the cookie to the console, under whatever prefix it has.
    response.set_cookie(
        COOKIE, value, seconds, path=None, secure=secure, httponly=True, samesite="strict"
    )


def _sign(secret: bytes, purpose: str, claim: str) -> str:
    return hmac.new(secret, f"{purpose}:{claim}".encode(), "sha256").hexdigest()
