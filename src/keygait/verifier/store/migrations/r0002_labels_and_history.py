"""A profile for each fixed text, templates apart from samples, history, and when people were seen.

Only the tables change here. `keygait.verifier.profiles.upgrade_v1` then moves the profiles across.
"""

import time

import sqlalchemy as sa
from alembic import op

revision = "0002"


def upgrade() -> None:
    def owner() -> sa.Column[bytes]:
        person = sa.ForeignKey("keygait_people.person", ondelete="CASCADE")
        return sa.Column("person", sa.LargeBinary, person, primary_key=True)

    def sealed() -> sa.Column[bytes]:
        return sa.Column("sealed", sa.LargeBinary, nullable=False)

    # Format 1 did not note verifications, so nobody counts as idle for the time before today.
    today = sa.text(repr(time.time()))
    for column in (
        sa.Column("seen_at", sa.Double, nullable=False, server_default=today),
        sa.Column("remembered", sa.BigInteger, nullable=False, server_default=sa.text("0")),
    ):
        op.add_column("keygait_people", column)
    op.add_column("keygait_fingerprints", sa.Column("turn", sa.BigInteger))
    # A replica of the earlier release must now fail. If it found the table empty, it would take
    # everyone for new, and `auto` would enrol strangers.
    op.rename_table("keygait_profiles", "keygait_unconverted")
    for name in ("keygait_templates", "keygait_samples"):
        op.create_table(
            name,
            owner(),
            sa.Column("device", sa.String, primary_key=True),
            sa.Column("label", sa.LargeBinary, primary_key=True),
            sa.Column("model_id", sa.String, primary_key=True),
            sealed(),
        )
    op.create_table(
        "keygait_decisions",
        owner(),
        sa.Column("at_us", sa.BigInteger, primary_key=True, autoincrement=False, index=True),
        sa.Column("expires_at", sa.Double, nullable=False, index=True),
        sealed(),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "keygait_tombstones",
        sa.Column("slot", sa.LargeBinary, primary_key=True),
        sa.Column("expires_at", sa.Double, nullable=False, index=True),
        sealed(),
    )
