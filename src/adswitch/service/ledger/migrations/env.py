"""Alembic runs this inside the transaction that `Database` has opened and locked."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    version_table="adswitch_version",
    transactional_ddl=True,
)
context.run_migrations()
