"""List and search the people in a store. Names are encrypted, so a search decrypts each one."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass

import sqlalchemy as sa

from keygait.storage.database import run
from keygait.storage.errors import DamagedStoreError, StoreKeyError
from keygait.verifier.people import summaries
from keygait.verifier.results import Person
from keygait.verifier.store import schema
from keygait.verifier.store.record import Record
from keygait.verifier.store.sealed import Store

# Damage to the bytes that name a row's key looks like a wrong key.
UNREADABLE = DamagedStoreError, StoreKeyError


@dataclass(frozen=True)
class DamagedPerson(Person):
    """Someone whose rows cannot be read. If even the name is lost, only `row` identifies them."""

    row: str = ""


def everyone(store: Store, seen_before: float = float("inf")) -> list[Person]:
    with store.transaction(write=False) as connection:
        select = "SELECT person, sealed FROM keygait_people WHERE seen_at < ? ORDER BY person"
        opened = store.opener(schema.people)
        return [
            _summary(store, connection, person, opened(person, sealed).decode())
            for person, sealed in run(connection, select, seen_before).fetchall()
        ]


def recent(store: Store, limit: int, containing: str) -> list[Person]:
    """Names that equal the search come first, so that no number of longer ones hides them."""
    wanted, opened, found = _folded(containing), store.opener(schema.people), []
    with store.transaction(write=False) as connection:
        select = "SELECT person, sealed FROM keygait_people ORDER BY seen_at DESC LIMIT ?"
        for person, sealed in run(connection, select, 2**62 if wanted else limit).fetchall():
            try:
                name = opened(person, sealed).decode()
            except UNREADABLE:
                name = ""
            if wanted in (folded := _folded(name)):
                found.append((name != containing, folded != wanted, person, name))
        if wanted:
            found.sort(key=lambda each: each[:2])
        return [_summary_or_damage(store, connection, *each[2:]) for each in found[:limit]]


def _summary(store: Store, connection: sa.Connection, person: bytes, name: str) -> Person:
    return summaries.person(Record(store, connection, person, lock=False), name)


def _summary_or_damage(store: Store, connection: sa.Connection, person: bytes, name: str) -> Person:
    record = Record(store, connection, person, lock=False)
    with suppress(*UNREADABLE):
        if name:
            return summaries.person(record, name)
    return DamagedPerson(name, {}, {}, {}, record.failures, row=person.hex())


def _folded(name: str) -> str:
    """The name without case, accents, unusual forms or spare spaces."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    if not letters.isascii():
        letters = "".join(each for each in letters if not unicodedata.combining(each))
    return " ".join(letters.split())
