"""Keep the listed attributes of each decision's visitor, as JSON."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "adswitch_contexts",
        sa.Column("serial", serial, primary_key=True, autoincrement=False),
        sa.Column("context", sa.Text(), nullable=False),
    )
