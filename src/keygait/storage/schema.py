"""What makes one kind of store, and the tables that every kind has."""

import pkgutil
import threading
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module

import sqlalchemy as sa

from keygait.storage.errors import StoreError

# Alembic keeps the running migration in module globals.
_MIGRATING = threading.Lock()

common = sa.MetaData()


def sealed_column() -> sa.Column[bytes]:
    """A table's one encrypted column. Its value is bound to the table and the primary key."""
    return sa.Column("sealed", sa.LargeBinary, nullable=False)


version = sa.Table(
    "keygait_version", common, sa.Column("version_num", sa.String(32), primary_key=True)
)

# One row: the secret behind all keyed hashes. The key that seals it is the store's current key.
secret = sa.Table(
    "keygait_secret",
    common,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sealed_column(),
    sa.CheckConstraint("id = 1", name="keygait_one_secret"),
)

# What was erased, under random ids. A restore repeats those that its backup lacks.
erasures = sa.Table(
    "keygait_erasures", common, sa.Column("id", sa.LargeBinary, primary_key=True), sealed_column()
)


@dataclass(frozen=True)
class Schema:
    """A kind of store. Rows of a table with an `expires_at` column are deleted after that time.

    `name` is that of its default file. `revision` is four digits, after a prefix that differs
    between kinds. The commands report how many rows `counted` has, as one or several `nouns`.
    `migrations` names a package with a module for each revision, once there is more than one.
    """

    name: str
    revision: str
    metadata: sa.MetaData
    counted: sa.Table
    nouns: tuple[str, str]
    migrations: str | None = None

    @cached_property
    def tables(self) -> list[sa.Table]:
        """Each comes after those that it refers to."""
        return [secret, erasures, *self.metadata.sorted_tables]

    def owns(self, revision: str) -> bool:
        return revision[:-4] == self.revision[:-4]

    def found_in(self, connection: sa.Connection) -> str | None:
        """The database's revision, or None if it holds no store. It must be one that we can use."""
        found = revision_of(connection)
        if found and not self.owns(found):
            raise StoreError(
                "this database holds another kind of keygait store. The verifier and the course "
                "app each need one of their own: name it with --db"
            )
        if found and found > self.revision:
            raise StoreError("this store was written by a later release: upgrade keygait")
        return found

    def count(self, connection: sa.Connection) -> int:
        return connection.scalar(sa.select(sa.func.count()).select_from(self.counted)) or 0

    def upgrade(self, connection: sa.Connection, target: str | None = None) -> None:
        """Bring a database to the revision `target`, or the newest, in the caller's transaction."""
        found, target = self.found_in(connection), target or self.revision
        if found == target:
            return
        version.create(connection, checkfirst=True)
        if found is None and target == self.revision:
            for table in self.tables:
                table.create(connection)
        else:
            self._migrate(connection, found or "", target)
        connection.execute(version.delete())
        connection.execute(version.insert(), {"version_num": target})

    def _migrate(self, connection: sa.Connection, found: str, target: str) -> None:
        # Alembic takes longer to import than a whole verification takes.
        from alembic.migration import MigrationContext
        from alembic.operations import Operations

        package = import_module(str(self.migrations))
        with _MIGRATING, Operations.context(MigrationContext.configure(connection)):
            for name in sorted(each.name for each in pkgutil.iter_modules(package.__path__)):
                step = import_module(f"{package.__name__}.{name}")
                if found < step.revision <= target:
                    step.upgrade()


def revision_of(connection: sa.Connection) -> str | None:
    if not connection.dialect.has_table(connection, version.name):
        return None
    return connection.scalar(version.select())
