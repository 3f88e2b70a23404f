"""The verifier's tables, their migrations and their rows."""
