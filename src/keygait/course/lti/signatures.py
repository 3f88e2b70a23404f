"""Sign the app's messages, and check those of a platform. LTI signs with RS256."""

import json
import secrets
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any

from joserfc import jws, jwt
from joserfc.errors import JoseError
from joserfc.jwk import RSAKey

from keygait.course.lti.calls import PlatformError, call
from keygait.course.lti.records import Platform, SigningKey
from keygait.course.store import CourseStore
from keygait.service.web.problems import HttpError

_ALGORITHM = "RS256"
_LIFETIME_SECONDS = 300
_KEYS_KEPT_SECONDS = 600
# Some platforms add header fields of their own.
_RULES = jws.JWSRegistry(algorithms=[_ALGORITHM], strict_check_header=False)

_fetched: dict[str, tuple[float, list[Any]]] = {}


class RefusedError(HttpError):
    status, code = 401, "launch_refused"


def public_keys(store: CourseStore) -> dict[str, Any]:
    """Canvas rejects a key without `alg` and `use`."""
    key = _own_key(store)
    public = key.as_dict(private=False)
    return {"keys": [{**public, "kid": key.thumbprint(), "alg": _ALGORITHM, "use": "sig"}]}


def sign(store: CourseStore, claims: dict[str, Any]) -> str:
    """Call it outside a transaction, since the first call stores the key."""
    key, now = _own_key(store), int(store.now())
    # A platform whose clock is a little behind would take the message for one from the future.
    fresh = {"iat": now - 5, "exp": now + _LIFETIME_SECONDS, "jti": secrets.token_hex(16)}
    return jwt.encode({"alg": _ALGORITHM, "kid": key.thumbprint()}, claims | fresh, key)


def verified(platform: Platform, token: str) -> dict[str, Any]:
    """The claims of a token that one of the platform's published keys has signed."""
    url = platform.keys_url
    fetched_at, keys = _fetched.get(url, (0, []))
    claims = _decoded(token, keys) if time.monotonic() < fetched_at + _KEYS_KEPT_SECONDS else None
    if claims is None:
        # The platform may have rotated its keys.
        published, _ = call("GET", url)
        if not isinstance(published, dict) or not isinstance(published.get("keys"), list):
            raise PlatformError(url, "did not send its public keys")
        _fetched[url] = time.monotonic(), published["keys"]
        claims = _decoded(token, published["keys"])
    if claims is None:
        raise RefusedError("this launch does not bear the platform's signature")
    return claims


def _decoded(token: str, keys: list[Any]) -> dict[str, Any] | None:
    for key in keys:
        with suppress(
            JoseError, ValueError, TypeError, LookupError, AttributeError, RecursionError
        ):
            return jwt.decode(token, RSAKey.import_key(dict(key)), registry=_RULES).claims
    return None


def _own_key(store: CourseStore) -> RSAKey:
    with store.records(write=False) as db:
        kept = db.find(SigningKey, "current")
    if kept is None:
        made = SigningKey(private_jwk=RSAKey.generate_key(2048).as_dict(private=True))
        with store.records(write=True) as db:
            db.put_if_new(made)
            kept = db.get(SigningKey, made.id)
    return _loaded(json.dumps(kept.private_jwk))


@lru_cache(maxsize=4)
def _loaded(private_jwk: str) -> RSAKey:
    """Checking a private key takes far longer than signing with it."""
    return RSAKey.import_key(json.loads(private_jwk))
