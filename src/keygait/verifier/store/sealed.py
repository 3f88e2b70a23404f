"""The verifier's store."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from keygait.errors import KeygaitError
from keygait.scoring.stored import LaterFormatError
from keygait.storage import store
from keygait.storage.errors import StoreError
from keygait.verifier.store.schema import SCHEMA, unconverted

MAX_NAME = 1024

Row = store.Row


class Store(store.Store):
    """People, their profiles and their history."""

    schema = SCHEMA

    def label(self, kind: str, text: object) -> bytes:
        """What stands for a name, or for another text of the caller's, in the database."""
        if not isinstance(text, str) or not 0 < len(text) <= MAX_NAME:
            raise KeygaitError(f"the {kind} must be text of 1 to {MAX_NAME:,} characters")
        try:
            return self.digest(kind.encode(), text.encode())
        except UnicodeEncodeError:
            raise KeygaitError(f"the {kind} is not valid Unicode") from None

    def unfinished(self) -> bool:
        with self.transaction(write=False) as connection:
            return connection.scalar(sa.select(unconverted.c.person).limit(1)) is not None

    @contextmanager
    def transaction(self, *, write: bool, flush: bool = True) -> Iterator[sa.Connection]:
        try:
            with super().transaction(write=write, flush=flush) as connection:
                yield connection
        except LaterFormatError as error:
            raise StoreError(str(error)) from None
