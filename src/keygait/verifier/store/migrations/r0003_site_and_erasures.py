"""The site's fit, the record of erasures, and the console's sessions and log."""

import sqlalchemy as sa
from alembic import op

revision = "0003"


def upgrade() -> None:
    def expiry() -> sa.Column[float]:
        return sa.Column("expires_at", sa.Double, nullable=False, index=True)

    def sealed() -> sa.Column[bytes]:
        return sa.Column("sealed", sa.LargeBinary, nullable=False)

    # The health check of format 2 writes a trial row here, so a replica left behind now fails it.
    with op.batch_alter_table("keygait_secret") as secret:
        secret.create_check_constraint("keygait_one_secret", "id = 1")
    op.create_table("keygait_erasures", sa.Column("id", sa.LargeBinary, primary_key=True), sealed())
    op.create_table(
        "keygait_fits",
        sa.Column("model", sa.String, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("due_at", sa.Double),
        sa.Column("leased_until", sa.Double, nullable=False),
        sealed(),
    )
    person = sa.ForeignKey("keygait_people.person", ondelete="CASCADE")
    op.create_table(
        "keygait_cohort",
        sa.Column("person", sa.LargeBinary, person, primary_key=True),
        sa.Column("model", sa.String, primary_key=True),
        sealed(),
    )
    op.create_table(
        "keygait_sessions", sa.Column("slot", sa.LargeBinary, primary_key=True), expiry(), sealed()
    )
    op.create_table(
        "keygait_actions",
        sa.Column("at_us", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("subject", sa.LargeBinary, nullable=False, index=True),
        expiry(),
        sealed(),
    )
    op.create_table(
        "keygait_unknown",
        sa.Column("hour", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("answers", sa.BigInteger, nullable=False),
        expiry(),
    )
