"""Keep the hash of the key for web pages."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("adswitch_server", sa.Column("page_hash", sa.Text(), nullable=False, server_default=""))
