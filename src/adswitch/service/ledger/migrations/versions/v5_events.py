"""Keep each experiment's history, and its latest answer in brief."""

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"


def upgrade() -> None:
    whole = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "adswitch_events",
        sa.Column("serial", whole, primary_key=True, autoincrement=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due", sa.Double[float](), nullable=False),
    )
    op.create_index("adswitch_events_by_due", "adswitch_events", ["due"])
    op.create_table(
        "adswitch_overviews",
        sa.Column("experiment", whole, primary_key=True, autoincrement=False),
        sa.Column("stamp", whole, nullable=False),
        sa.Column("overview", sa.Text(), nullable=False),
        sa.Column("announced", sa.Text(), nullable=False),
    )
