"""List, describe, export and erase the people in a store."""
