"""Alembic runs this inside the transaction that `Database` has opened and locked."""

from alembic import context

from adswitch.service.ledger.database import VERSION_TABLE

if hasattr(context, "config"):  # Not when a tool merely imports every module.
    connection = context.config.attributes["connection"]
    context.configure(connection=connection, version_table=VERSION_TABLE, transactional_ddl=True)
    context.run_migrations()
