"""Operators' sessions. They live in the store, so that every replica sees one end."""

import json
import secrets
from dataclasses import dataclass

from keygait.verifier.store.schema import sessions
from keygait.verifier.store.sealed import Store


@dataclass(frozen=True)
class Sessions:
    """Only a keyed hash of each token is stored."""

    _store: Store

    @property
    def store_id(self) -> str:
        """The same on every replica, and different for every store."""
        return self._store.digest(b"store id")[:4].hex()

    def start(self, content: dict[str, str], seconds: float) -> str:
        """Return the token under which `find` gives `content` for that long."""
        store, token = self._store, secrets.token_urlsafe(32)
        row = {"slot": self._slot(token), "expires_at": store.now() + seconds}
        with store.transaction(write=True) as connection:
            key = store.current_key(connection)
            sealed = store.seal(key, sessions, row, json.dumps(content).encode())
            connection.execute(sessions.insert(), sealed)
        return token

    def find(self, token: str) -> dict[str, str] | None:
        live = sessions.select().where(
            sessions.c.slot == self._slot(token), sessions.c.expires_at >= self._store.now()
        )
        with self._store.transaction(write=False) as connection:
            row = connection.execute(live).mappings().first()
        return None if row is None else dict(json.loads(self._store.open(sessions, row)))

    def end(self, token: str) -> None:
        with self._store.transaction(write=True) as connection:
            connection.execute(sessions.delete().filter_by(slot=self._slot(token)))

    def _slot(self, token: str) -> bytes:
        return self._store.digest(b"session", token.encode())
