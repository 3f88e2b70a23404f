"""The key file, and AES-256-GCM under its keys.

The file has one key a line, oldest first. A sealed value is a format byte, the id of its key,
a nonce and the ciphertext.
"""

import hashlib
import os
import re
import secrets
from pathlib import Path

import sqlalchemy as sa
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from keygait.errors import KeygaitError
from keygait.settings import StoreSettings
from keygait.storage.database import Database
from keygait.storage.errors import DamagedStoreError, StoreKeyError
from keygait.storage.private_files import config_folder, data_folder, write_private

KeyFile = str | os.PathLike[str] | None

_PREFIX = "keygait-key-1:"
_LINE = re.compile(_PREFIX + "[0-9a-f]{64}")
_FORMAT = b"\x01"
_ID_END = 9
_NONCE_END = _ID_END + 12


def key_id_in(column: sa.Column[bytes]) -> sa.ColumnElement[bytes]:
    return sa.func.substr(column, 2, _ID_END - 1, type_=sa.LargeBinary)


def key_id(sealed: bytes) -> bytes:
    """Which key a value is sealed under."""
    return sealed[1:_ID_END]


class KeyRing:
    """The keys in the file at `path` or, without one, those in `text`."""

    def __init__(self, path: Path | None, text: str = "") -> None:
        self.path = path
        self._ciphers = {} if path else _ciphers(self._lines(text))

    def __str__(self) -> str:
        return str(self.path or "KEYGAIT_ENCRYPTION_KEY")

    def newest(self, *, create: bool = False) -> bytes:
        """The id of the file's last key. `create` makes the file if there is none."""
        if self.path:
            if create and not self.path.exists():
                self._write([new_key()], replace=False)
            self._ciphers = _ciphers(self._read())
        return list(self._ciphers)[-1]

    def add(self) -> None:
        """Append a new key. The old ones stay, since backups are sealed under them."""
        self._write([*self._read(), new_key()], replace=True)

    def seal(self, key: bytes, content: bytes, context: bytes) -> bytes:
        """Encrypt under the key with this id. It opens only with the same `context`."""
        nonce = secrets.token_bytes(_NONCE_END - _ID_END)
        return _FORMAT + key + nonce + self._cipher(key).encrypt(nonce, content, context)

    def require(self, sealed: bytes) -> None:
        """Raise unless the key that sealed a value is among these."""
        self._cipher(key_id(sealed))

    def open(self, sealed: bytes, context: bytes) -> bytes:
        try:
            if sealed[:1] != _FORMAT or len(sealed) < _NONCE_END:
                raise InvalidTag
            cipher = self._cipher(key_id(sealed))
            return cipher.decrypt(sealed[_ID_END:_NONCE_END], sealed[_NONCE_END:], context)
        except InvalidTag:
            raise DamagedStoreError(
                "a row of the store was altered or belongs to someone else: restore a backup, "
                "or forget the person and enrol them again"
            ) from None

    def _cipher(self, key: bytes) -> AESGCM:
        if key not in self._ciphers:
            # The key may have been rotated since the file was last read.
            self.newest()
        if key not in self._ciphers:
            raise StoreKeyError(
                f"wrong key: {self} does not hold the key that this store is encrypted with. "
                "Name the right file with --key-file or KEYGAIT_KEY_FILE"
            )
        return self._ciphers[key]

    def _read(self) -> list[str]:
        try:
            return self._lines(self._file.read_text("utf-8-sig", errors="replace"))
        except OSError as error:
            raise StoreKeyError(
                f"cannot read the key file {self.path}: {error.strerror}. The store is unreadable "
                "without it: put it back, or name it with --key-file or KEYGAIT_KEY_FILE"
            ) from None

    def _lines(self, text: str) -> list[str]:
        lines = text.replace(",", " ").split()
        if not lines or not all(map(_LINE.fullmatch, lines)):
            raise StoreKeyError(
                f"{self} holds no keygait key, or is damaged: a key is {_PREFIX} and 64 "
                "hexadecimal digits, as `keygait new-key` prints it"
            )
        return lines

    def _write(self, lines: list[str], *, replace: bool) -> None:
        try:
            if self._file.parent == config_folder():
                config_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            write_private(self._file.resolve(), "\n".join(lines) + "\n", replace=replace)
        except OSError as error:
            message = f"cannot write the key file {self.path}: {error.strerror}"
            raise StoreKeyError(message) from None

    @property
    def _file(self) -> Path:
        if self.path is None:
            raise StoreKeyError(
                "there is no key file to add a key to: append the output of `keygait new-key` to "
                "KEYGAIT_ENCRYPTION_KEY after a space, restart every replica, and try again"
            )
        return self.path


def find_keys(database: Database, name: str, key_file: KeyFile, key: str | None = None) -> KeyRing:
    """The keys that an argument names, else a variable, else those in the default file."""
    if not isinstance(key_file, str | os.PathLike | None) or not isinstance(key, str | None):
        raise KeygaitError("key_file must be a path, and key must be text")
    if database.in_memory:
        return KeyRing(None, new_key())
    if not key_file and not key:
        settings = StoreSettings.read()
        key_file, variable = settings.key_file, settings.encryption_key
        key = variable.get_secret_value() if variable else None
    if key_file and key:
        raise KeygaitError("give the key in a file or in KEYGAIT_ENCRYPTION_KEY, and not both")
    if key:
        return KeyRing(None, key)
    return KeyRing(Path(key_file or _default_key_file(database.file, name)).expanduser().absolute())


def _default_key_file(store: Path | None, name: str) -> Path:
    """A copy of the data folder must not carry the key, unless the key is there already."""
    folder = data_folder(create=False)
    if store is None:
        near = folder / "postgresql.key"
    else:
        near = store.with_suffix(".key.key" if store.suffix == ".key" else ".key")
    if near.exists() or (store and store != (folder / f"{name}.db").resolve()):
        return near
    return config_folder() / near.name


def new_key() -> str:
    """A line for a key file."""
    return _PREFIX + secrets.token_hex(32)


def _ciphers(lines: list[str]) -> dict[bytes, AESGCM]:
    keys = [bytes.fromhex(line.removeprefix(_PREFIX)) for line in lines]
    return {hashlib.sha256(b"key id" + key).digest()[: _ID_END - 1]: AESGCM(key) for key in keys}
