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

REVISION = "0002"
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
    # Both are lists with spaces: the ids of its networks, and what it has thresholds for.
    Column("model_id", String, nullable=False),
    Column("devices", String, nullable=False),
    Column("added_at", Double, nullable=False),
    _sealed(),
)

# `remembered` counts the fingerprints that were ever added for verified typing.
people = Table(
    "keygait_people",
    metadata,
    Column("person", LargeBinary, primary_key=True),
    Column("failures", Integer, nullable=False),
    Column("failed_at", Double),
    _sealed(),
    Column("seen_at", Double, nullable=False),
    Column("remembered", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)


def _profile_table(name: str) -> Table:
    """`label` is a keyed hash of a fixed text's label, and is empty for free typing."""
    return Table(
        name,
        metadata,
        _owner(),
        Column("device", String, primary_key=True),
        Column("label", LargeBinary, primary_key=True),
        Column("model_id", String, primary_key=True),
        _sealed(),
    )


# A decision reads the small template alone. The samples behind it are read when it changes.
templates = _profile_table("keygait_templates")
samples = _profile_table("keygait_samples")

# Format 1's profiles wait here until a process that can run their model has converted them.
unconverted = Table(
    "keygait_unconverted",
    metadata,
    _owner(),
    Column("device", String, primary_key=True),
    Column("model_id", String, primary_key=True),
    _sealed(),
    info={"sealed_as": "keygait_profiles"},
)

# The rows of one verified sample share a `turn`. Those of enrolled typing have none.
fingerprints = Table(
    "keygait_fingerprints",
    metadata,
    _owner(),
    Column("fingerprint", BigInteger, primary_key=True, autoincrement=False),
    Column("turn", BigInteger),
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

decisions = Table(
    "keygait_decisions",
    metadata,
    _owner(),
    Column("at_us", BigInteger, primary_key=True, autoincrement=False, index=True),
    Column("expires_at", Double, nullable=False, index=True),
    _sealed(),
    sqlite_with_rowid=False,
)

# What a retried enrolment is told after its person was erased. No column leads back to them.
tombstones = Table(
    "keygait_tombstones",
    metadata,
    Column("slot", LargeBinary, primary_key=True),
    Column("expires_at", Double, nullable=False, index=True),
    _sealed(),
)
