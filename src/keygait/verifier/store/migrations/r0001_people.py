"""People, their profiles, and all else that the first release keeps."""

import sqlalchemy as sa
from alembic import op

revision = "0001"


def upgrade() -> None:
    def owner() -> sa.Column[bytes]:
        person = sa.ForeignKey("keygait_people.person", ondelete="CASCADE")
        return sa.Column("person", sa.LargeBinary, person, primary_key=True)

    def sealed() -> sa.Column[bytes]:
        return sa.Column("sealed", sa.LargeBinary, nullable=False)

    op.create_table(
        "keygait_secret",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sealed(),
    )
    op.create_table(
        "keygait_bundles",
        sa.Column("revision", sa.String, primary_key=True),
        sa.Column("model_id", sa.String, nullable=False),
        sa.Column("devices", sa.String, nullable=False),
        sa.Column("added_at", sa.Double, nullable=False),
        sealed(),
    )
    op.create_table(
        "keygait_people",
        sa.Column("person", sa.LargeBinary, primary_key=True),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("failed_at", sa.Double),
        sealed(),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "keygait_profiles",
        owner(),
        sa.Column("device", sa.String, primary_key=True),
        sa.Column("model_id", sa.String, primary_key=True),
        sealed(),
    )
    op.create_table(
        "keygait_fingerprints",
        owner(),
        sa.Column("fingerprint", sa.BigInteger, primary_key=True, autoincrement=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "keygait_notes",
        owner(),
        sa.Column("kind", sa.String, primary_key=True),
        sa.Column("slot", sa.LargeBinary, primary_key=True),
        sa.Column("expires_at", sa.Double, nullable=False, index=True),
        sealed(),
    )
