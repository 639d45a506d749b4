"""The first schema. A released revision never changes: add another, also when stored JSON changes shape."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

# SQLite keeps a table in the order of its key, with no second index, only if the key's type is spelt INTEGER.
INT64 = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _key(name: str) -> sa.Column[int]:
    return sa.Column(name, INT64, primary_key=True, autoincrement=False)


def _required(**types: sa.types.TypeEngine[Any]) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def upgrade() -> None:
    text, real = sa.Text(), sa.Double[float]()
    op.create_table(
        "adswitch_server",
        _key("id"),
        *_required(secret=text, admin_hash=text, client_hash=text, checked=real),
    )
    op.create_table(
        "adswitch_experiments",
        _key("id"),
        *_required(name=text, stamp=INT64, revision=INT64, due=real, progress=text),
        sa.UniqueConstraint("name"),
    )
    op.create_table("adswitch_policies", _key("experiment"), *_required(policy=sa.LargeBinary()))
    op.create_table("adswitch_settings", _key("experiment"), *_required(origins=text, settings=text))
    op.create_table(
        "adswitch_decisions",
        _key("serial"),
        *_required(
            token=INT64, time=real, arm=sa.Integer(), probability=real, holdout=real, held=sa.Integer()
        ),
        sa.Column("reward", real),
    )
    op.create_table("adswitch_claims", _key("hash"), *_required(serial=INT64))
    op.create_index("adswitch_claims_by_serial", "adswitch_claims", ["serial"])
    op.create_table(
        "adswitch_totals",
        *map(_key, ("experiment", "period", "start", "arm")),
        *_required(trials=INT64, reward=real),
        sqlite_with_rowid=False,
    )
