"""The store's tables. A change here needs a migration and a new `REVISION`.

Every `sealed` value is encrypted and bound to its table and primary key. `person` is a keyed
hash of the name. The prefix lets the tables share a database with an application's own.
"""

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
)

REVISION = "0001"
VERSION_TABLE = "keygait_version"

metadata = MetaData()


def _owner() -> Column[bytes]:
    person = ForeignKey("keygait_people.person", ondelete="CASCADE")
    return Column("person", LargeBinary, person, primary_key=True)


def _sealed() -> Column[bytes]:
    return Column("sealed", LargeBinary, nullable=False)


# One row: the secret behind all keyed hashes. The key that seals it is the store's current key.
secret = Table(
    "keygait_secret",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    _sealed(),
)

bundles = Table(
    "keygait_bundles",
    metadata,
    Column("revision", String, primary_key=True),
    Column("model_id", String, nullable=False),
    Column("devices", String, nullable=False),
    Column("added_at", Double, nullable=False),
    _sealed(),
)

people = Table(
    "keygait_people",
    metadata,
    Column("person", LargeBinary, primary_key=True),
    Column("failures", Integer, nullable=False),
    Column("failed_at", Double),
    _sealed(),
    sqlite_with_rowid=False,
)

profiles = Table(
    "keygait_profiles",
    metadata,
    _owner(),
    Column("device", String, primary_key=True),
    Column("model_id", String, primary_key=True),
    _sealed(),
)

fingerprints = Table(
    "keygait_fingerprints",
    metadata,
    _owner(),
    Column("fingerprint", BigInteger, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)

# The state of watches and answers that may be asked for again, which expire, and replay echoes.
notes = Table(
    "keygait_notes",
    metadata,
    _owner(),
    Column("kind", String, primary_key=True),
    Column("slot", LargeBinary, primary_key=True),
    Column("expires_at", Double, nullable=False, index=True),
    _sealed(),
)
