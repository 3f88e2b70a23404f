"""Alembic's entry point."""

from alembic import context

from keygait.verifier.store.schema import VERSION_TABLE

# Tools that import every module reach this file outside a migration.
if hasattr(context, "config"):
    context.configure(context.config.attributes["connection"], version_table=VERSION_TABLE)
    context.run_migrations()
