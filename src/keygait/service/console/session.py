"""Who may use the console, and that a form came from one of its own pages.

A cookie holds a random token, and the store holds the session that it opens. So a session ends on
every replica when its operator signs out, and also when its key is withdrawn.
"""

import hashlib
import hmac
from dataclasses import dataclass

from fastapi import Request, Response

from keygait.service.api_keys import Role, bearer_key, key_name
from keygait.service.backend import Backend
from keygait.service.web.problems import ForbiddenError, UnauthorizedError

SESSION_SECONDS = 8 * 3600
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Session:
    """`token` goes into each form, and another site can neither read nor guess it.

    `by` names the operator in the record of what they do.
    """

    token: str
    by: str

    def confirm(self, offered: str) -> None:
        if not hmac.compare_digest(offered.encode(), self.token.encode()):
            raise ForbiddenError("this form is out of date, or is not the console's: reload it")


def cookie_name(backend: Backend) -> str:
    """Browsers ignore ports in cookies, so each store's console has a name of its own."""
    return f"keygait_console_{backend.verifier.sessions.store_id}"


async def find_session(request: Request, backend: Backend) -> Session:
    """The session of the cookie, or of a bearer key such as a single sign-on proxy adds."""
    if token := request.cookies.get(cookie_name(backend)):
        kept = await backend.run(backend.verifier.sessions.find, token)
        if kept and (key := bytes.fromhex(kept["key"])) in backend.keys.hashes(Role.ADMIN):
            return _session(token.encode(), kept["operator"], key)
    if not (bearer := bearer_key(request.headers.get("authorization", ""))):
        raise UnauthorizedError("")
    key = backend.keys.require(Role.ADMIN, bearer)
    return _session(key, request.headers.get("x-forwarded-user", ""), key)


async def start_session(
    request: Request, response: Response, backend: Backend, key: str, operator: str
) -> None:
    kept = {"key": backend.keys.require(Role.ADMIN, key.encode()).hex(), "operator": operator}
    # Signing in again replaces the cookie, after which nobody could sign the old one out.
    await _drop_session(request, backend)
    token = await backend.run(backend.verifier.sessions.start, kept, SESSION_SECONDS)
    set_cookie(request, response, cookie_name(backend), token, SESSION_SECONDS)


async def end_session(request: Request, response: Response, backend: Backend) -> None:
    await _drop_session(request, backend)
    set_cookie(request, response, cookie_name(backend), "", 0)


def refuse_other_sites(request: Request) -> None:
    """Browsers say where a form came from. Over plain HTTP they give only its origin."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site:
        own = site == "same-origin"
    else:
        own = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not own:
        raise ForbiddenError("only the console's own pages may send this form")


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: int) -> None:
    # Behind a proxy that ends TLS, only the browser knows the scheme.
    secure = request.headers.get("origin", str(request.url)).startswith("https:")
    # With no path, the browser scopes the cookie to the console, under whatever prefix it has.
    response.set_cookie(
        name, value, seconds, path=None, secure=secure, httponly=True, samesite="strict"
    )


async def _drop_session(request: Request, backend: Backend) -> None:
    if token := request.cookies.get(cookie_name(backend)):
        await backend.run(backend.verifier.sessions.end, token)


def _session(secret: bytes, operator: str, key: bytes) -> Session:
    by = f"{operator.strip()[:_LONGEST_NAME] or 'Someone'} in the console, with {key_name(key)}"
    return Session(hashlib.sha256(b"form" + secret).hexdigest(), by)
