"""Alembic migrations, the same for SQLite and PostgreSQL."""

import logging
import threading
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from keygait.verifier.errors import StoreError

# Alembic keeps the running migration in module globals.
_RUNNING = threading.Lock()


def upgrade(connection: Connection, revision: str | None, target: str = "head") -> None:
    """Bring a store from `revision` to the newest, inside the caller's transaction."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with _RUNNING:
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if revision is not None and revision not in known:
            raise StoreError("this store was written by a later release: upgrade keygait")
        if revision is not None:
            logging.getLogger("keygait").warning(
                "Migrating the store to this release's format, which earlier releases cannot open."
            )
        command.upgrade(config, target)
