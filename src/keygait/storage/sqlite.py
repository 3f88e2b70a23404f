"""A SQLite connection that several processes can write through, fairly and safely."""

import sqlite3
import sys
import time
from collections.abc import Callable
from io import BufferedReader
from pathlib import Path

if sys.platform != "win32":
    import fcntl

WAIT_SECONDS = 10
# The first version with upserts and with today's way of renaming a table.
_LEAST_VERSION = (3, 26)
# Before this version, a checkpoint that runs while another connection commits can lose the commit
# and corrupt the file. SQLite's page on write-ahead logging calls it the WAL-reset bug.
_HAS_RESET_BUG = sqlite3.sqlite_version_info < (3, 51, 3) and sys.platform != "win32"
_SETTINGS = ("foreign_keys = ON", "secure_delete = ON", "wal_autocheckpoint = 4000")


class Connection(sqlite3.Connection):
    """A writer calls `begin` or `checkpoint`, and then `end_turn`."""

    def __init__(self, file: Path | None, *, read_only: bool) -> None:
        if sqlite3.sqlite_version_info < _LEAST_VERSION:
            raise sqlite3.NotSupportedError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and keygait needs "
                f"{'.'.join(map(str, _LEAST_VERSION))} or later: upgrade it, or use PostgreSQL"
            )
        # With mode=ro, a reader would leave the log's two files behind.
        address = f"{file.as_uri()}?mode=rw" if file else ":memory:"
        super().__init__(
            address, WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        self._tuning: tuple[int, bool] | None = None
        self._log: BufferedReader | None = None
        try:
            if read_only:
                self.execute("PRAGMA query_only = ON")
            else:
                # When two processes make this switch at once, SQLite refuses one without waiting.
                _insist(lambda: self.execute("PRAGMA journal_mode = WAL"))
            for setting in _SETTINGS:
                self.execute(f"PRAGMA {setting}")
            if file and _HAS_RESET_BUG and not read_only:
                # The log exists from the first read until the last connection closes. SQLite takes
                # no locks on it, so closing this handle drops none of SQLite's own.
                _insist(lambda: self.execute("PRAGMA schema_version").fetchall())
                self._log = Path(f"{file}-wal").open("rb")  # noqa: SIM115
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._log:
            self._log.close()
        super().close()

    def begin(self, *, write: bool, flush: bool) -> None:
        self._tune(0 if write else WAIT_SECONDS, flush=flush)
        if write:
            self._take_turn()
        _insist(lambda: self.execute("BEGIN IMMEDIATE" if write else "BEGIN"))

    def checkpoint(self, *, empty: bool) -> bool:
        """Copy the log's pages into the file, and say whether all are there."""
        # Writers wait while this waits, so it gives way to a long read.
        self._tune(1, flush=True)
        self._take_turn()
        mode = "TRUNCATE" if empty else "PASSIVE"
        ((busy, logged, copied),) = self.execute(f"PRAGMA wal_checkpoint({mode})")
        return not busy and logged == copied

    def end_turn(self) -> None:
        """Undo whatever was not committed, and let the next writer in."""
        self.rollback()
        if self._log:
            fcntl.flock(self._log, fcntl.LOCK_UN)

    def _take_turn(self) -> None:
        """SQLite checkpoints as a commit ends, so this keeps every checkpoint from every writer."""
        if log := self._log:
            _insist(lambda: fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB))

    def _tune(self, wait_seconds: int, *, flush: bool) -> None:
        if self._tuning != (wait_seconds, flush):
            self.execute(f"PRAGMA synchronous = {'FULL' if flush else 'NORMAL'}")
            self.execute(f"PRAGMA busy_timeout = {1000 * wait_seconds}")
            self._tuning = wait_seconds, flush


def _insist(step: Callable[[], object]) -> None:
    """Retry while the store is busy. SQLite's ever longer sleeps let one worker starve another."""
    give_up = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < give_up:
        try:
            step()
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
        except BlockingIOError:
            pass
        time.sleep(0.0002)
    raise sqlite3.OperationalError("database is locked")
