"""Errors of a store."""

from keygait.errors import KeygaitError


class StoreError(KeygaitError):
    """The store cannot be used, through no fault of the request."""

    code = "store_unavailable"


class DeadlineError(StoreError):
    """A call outlasted its `Deadline`, and stored nothing."""


class NoStoreError(StoreError):
    """The database holds no store, and none was to be made."""


class StoreKeyError(StoreError):
    """The key file is missing, damaged or another store's."""

    code = "wrong_key"


class DamagedStoreError(StoreError):
    """A row was altered, or moved from another person or model."""

    code = "store_damaged"
