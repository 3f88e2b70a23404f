"""One module for each format of the store, the same for SQLite and PostgreSQL."""
