"""The verifier's tables. A change here needs a migration and a new revision.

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

from keygait.storage.schema import Schema, sealed_column

metadata = MetaData()


def _owner() -> Column[bytes]:
    person = ForeignKey("keygait_people.person", ondelete="CASCADE")
    return Column("person", LargeBinary, person, primary_key=True)


def _expiry() -> Column[float]:
    return Column("expires_at", Double, nullable=False, index=True)


bundles = Table(
    "keygait_bundles",
    metadata,
    Column("revision", String, primary_key=True),
    # Both are lists with spaces: the ids of its networks, and what it has thresholds for.
    Column("model_id", String, nullable=False),
    Column("devices", String, nullable=False),
    Column("added_at", Double, nullable=False),
    sealed_column(),
)

# `remembered` counts the fingerprints that were ever added for verified typing.
people = Table(
    "keygait_people",
    metadata,
    Column("person", LargeBinary, primary_key=True),
    Column("failures", Integer, nullable=False),
    Column("failed_at", Double),
    sealed_column(),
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
        sealed_column(),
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
    sealed_column(),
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
    _expiry(),
    sealed_column(),
)

decisions = Table(
    "keygait_decisions",
    metadata,
    _owner(),
    Column("at_us", BigInteger, primary_key=True, autoincrement=False, index=True),
    _expiry(),
    sealed_column(),
    sqlite_with_rowid=False,
)

# What a retried enrolment is told after its person was erased. No column leads back to them.
tombstones = Table(
    "keygait_tombstones",
    metadata,
    Column("slot", LargeBinary, primary_key=True),
    _expiry(),
    sealed_column(),
)

# What the site's own people teach, for each bundle. One replica at a time leases it to refit it.
fits = Table(
    "keygait_fits",
    metadata,
    Column("model", String, primary_key=True),
    Column("name", String, nullable=False),
    Column("due_at", Double),
    Column("leased_until", Double, nullable=False),
    sealed_column(),
)

# The members of a fit, each in a row that goes when any of their typing is erased.
cohort = Table(
    "keygait_cohort", metadata, _owner(), Column("model", String, primary_key=True), sealed_column()
)

# Live sessions of the console. A restore must not bring back one that was signed out.
sessions = Table(
    "keygait_sessions",
    metadata,
    Column("slot", LargeBinary, primary_key=True),
    _expiry(),
    sealed_column(),
    info={"backed_up": False},
)

# Who erased, exported or unlocked whom. `subject` is a person's hash, and outlives the person.
actions = Table(
    "keygait_actions",
    metadata,
    Column("at_us", BigInteger, primary_key=True, autoincrement=False),
    Column("subject", LargeBinary, nullable=False, index=True),
    _expiry(),
    sealed_column(),
)

# How many verifications in each hour named nobody.
unknown = Table(
    "keygait_unknown",
    metadata,
    Column("hour", BigInteger, primary_key=True, autoincrement=False),
    Column("answers", BigInteger, nullable=False),
    _expiry(),
)

SCHEMA = Schema(
    name="people",
    revision="0003",
    metadata=metadata,
    counted=people,
    nouns=("person", "people"),
    migrations="keygait.verifier.store.migrations",
)
