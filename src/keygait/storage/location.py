"""Read where a store is. What was given may hold a password, so no error quotes it."""

import os
import re
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy import exc

from keygait.errors import KeygaitError
from keygait.settings import StoreSettings
from keygait.storage.private_files import data_folder

Location = str | os.PathLike[str] | sa.URL | None

_EXPECTED = (
    "the store must be a file's path, or a URL such as sqlite:///people.db "
    "or postgresql://user@host/database"
)
_SCHEME = re.compile(r"\w[\w+]+:")
_KEYWORDS = re.compile(
    r"""(^|[\s;"'])(host|hostaddr|port|dbname|database|user|password|pwd|service|server)\s*=""",
    re.IGNORECASE,
)
_BURIED_URL = re.compile(r"://|postgres\w*:|:[^/\\]*@")
_SEVERAL_HOSTS = re.compile(r"postgres[\w+]*://(?:[^/@]*@)?([^/?@]*,[^/?@]*)(?:[/?]|$)")
_HOST = re.compile(r"\[?(.*?)\]?(?::(\d+))?")
_SQLITE_MODES = ("ro", "rw", "rwc", "memory")
# SQLAlchemy's users add these by habit. Connections are already set up for threads, and to wait.
_NEEDLESS_PARAMETERS = ("uri", "check_same_thread", "cache", "timeout")


def read_only(location: Location, name: str = "people") -> sa.URL:
    """The same store, for a caller that must change nothing, not even its format."""
    url = parse(location, name)
    in_memory = url.drivername == "sqlite" and not url.database
    return url if in_memory else url.update_query_dict({"mode": "ro"})


def parse(location: Location, name: str = "people") -> sa.URL:
    """A PostgreSQL URL, or a SQLite one with an absolute path or, in memory, none.

    With no location and no KEYGAIT_DB, it is the store of that `name` in the data folder.
    """
    if isinstance(location, sa.URL):
        return location
    if location is None:
        location = StoreSettings.read().db or data_folder() / f"{name}.db"
    text = os.fspath(location) if isinstance(location, str | os.PathLike) else ""
    if not text or "\0" in text:
        raise KeygaitError(_EXPECTED)
    if _KEYWORDS.search(text):
        raise KeygaitError(f"{_EXPECTED}, and not a list of settings such as host=...")
    if not _SCHEME.match(text):
        if _BURIED_URL.search(text):
            raise KeygaitError(f"{_EXPECTED}, with no quote, space or other text before the URL")
        return _sqlite(sa.URL.create("sqlite", database=text))
    with suppress(exc.ArgumentError, ValueError):
        url = _url(text)
        if url.get_backend_name() == "sqlite" and not url.host:
            return _sqlite(url)
        if url.get_backend_name() in ("postgres", "postgresql"):
            if any("@" in str(part) for part in (url.host, url.database, url.query.get("host"))):
                raise KeygaitError("in a URL, write a password's @ as %40, and its / as %2F")
            return url.set(drivername="postgresql+psycopg")
    raise KeygaitError(_EXPECTED)


def _url(text: str) -> sa.URL:
    """SQLAlchemy takes libpq's list of hosts only as parameters."""
    if not (several := _SEVERAL_HOSTS.match(text)):
        return sa.make_url(text)
    places = [found for each in several[1].split(",") if (found := _HOST.fullmatch(each))]
    hosts = {
        "host": ",".join(place[1] for place in places),
        "port": ",".join(place[2] or "5432" for place in places),
    }
    return sa.make_url(text[: several.start(1)] + text[several.end(1) :]).update_query_dict(hosts)


def _sqlite(url: sa.URL) -> sa.URL:
    mode, path = url.query.get("mode", "rwc"), url.database or ""
    if mode not in _SQLITE_MODES or url.query.keys() - {"mode", *_NEEDLESS_PARAMETERS}:
        raise KeygaitError("a SQLite URL takes one parameter: mode=ro, mode=rw or mode=rwc")
    if "uri" in url.query:
        path = path.removeprefix("file:")
    if mode == "memory" or path in ("", ":memory:"):
        return sa.URL.create("sqlite")
    file = str(Path(path).expanduser().resolve())
    return sa.URL.create("sqlite", database=file, query={"mode": mode})
