"""An encrypted store on SQLite or PostgreSQL, for any set of tables, and its upkeep."""
