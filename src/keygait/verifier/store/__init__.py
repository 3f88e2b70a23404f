"""Schema, migrations, encryption and rows."""
