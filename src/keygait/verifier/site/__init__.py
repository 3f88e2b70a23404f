"""The fit to a store's own people: where it is kept, when it is redone, and the audit."""
