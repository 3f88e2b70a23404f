"""API keys, and what each may do."""

import hashlib
import secrets
from collections.abc import Iterable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any

from keygait.errors import KeygaitError
from keygait.service.web.problems import ForbiddenError, UnauthorizedError
from keygait.settings import ServiceSettings
from keygait.storage.private_files import data_folder, write_private

# Nothing limits attempts to guess a key. A program that embeds the service may add such a limit.
_SHORTEST_SERVED, _SHORTEST_EMBEDDED = 16, 10


class Role(StrEnum):
    """No role includes another. A key that needs two is listed under both."""

    DECIDE = "decide"
    ADMIN = "admin"
    METRICS = "metrics"


class ApiKeys:
    """The valid keys. `api_key` has every role; `by_role` lists any number of keys for each.

    Only hashes are kept and compared, so the time of a look-up says nothing about a key.
    """

    def __init__(self, api_key: str | None, by_role: Mapping[str, Iterable[str]]) -> None:
        self._hashes: dict[Role, set[bytes]] = {role: set() for role in Role}
        for role, keys in by_role.items():
            if role not in self._hashes or isinstance(keys, str):
                raise KeygaitError(f"keys maps a role ({', '.join(Role)}) to a list of API keys")
            self._hashes[Role(role)].update(map(_checked_hash, keys))
        if api_key is not None or not any(self._hashes.values()):
            for hashes in self._hashes.values():
                hashes.add(_checked_hash(api_key))

    def require(self, role: Role, key: bytes) -> bytes:
        """The hash of a key that has the role. Any other key raises."""
        offered = _hash(key)
        if offered in self._hashes[role]:
            return offered
        if any(offered in hashes for hashes in self._hashes.values()):
            raise ForbiddenError(f"this needs a key with the role `{role}`")
        raise UnauthorizedError("send the service's API key as `Authorization: Bearer KEY`")

    def hashes(self, role: Role) -> frozenset[bytes]:
        return frozenset(self._hashes[role])


def find_keys(settings: ServiceSettings) -> tuple[dict[str, Any], Path | None]:
    """`create_app`'s keys. If none is set, one is kept in a file, which is returned too."""
    by_role = {
        Role.DECIDE: settings.decide_keys,
        Role.ADMIN: settings.admin_keys,
        Role.METRICS: settings.metrics_keys,
    }
    for role, keys in by_role.items():
        for each in keys:
            _checked(each, f"each key in KEYGAIT_{role.upper()}_KEYS")
    if key := settings.api_key.strip():
        _checked(key, "KEYGAIT_API_KEY")
    if key or any(by_role.values()):
        return {"api_key": key or None, "keys": by_role}, None
    file = data_folder() / "api.key"
    if not file.exists():
        write_private(file, secrets.token_hex(32) + "\n")
    return {"api_key": _checked(file.read_text("utf-8"), f"the API key in {file}")}, file


def key_name(hashed: bytes) -> str:
    """What the record of actions calls a key: the start of its SHA-256."""
    return f"key {hashed[:4].hex()}"


def bearer_key(authorization: str) -> bytes:
    """The key in an Authorization header, or nothing."""
    scheme, _, key = authorization.partition(" ")
    return key.encode("latin-1") if scheme.lower() == "bearer" else b""


def _checked(key: object, source: str, shortest: int = _SHORTEST_SERVED) -> str:
    if not isinstance(key, str) or len(key.strip()) < shortest:
        raise KeygaitError(
            f"{source} must be text of at least {shortest} characters, so that it cannot be "
            "guessed: make one with `openssl rand -hex 32`"
        )
    return key.strip()


def _checked_hash(key: object) -> bytes:
    return _hash(_checked(key, "an API key", _SHORTEST_EMBEDDED).encode())


def _hash(key: bytes) -> bytes:
    return hashlib.sha256(key.strip()).digest()
