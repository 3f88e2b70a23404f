"""The record of who erased, exported or unlocked whom.

An entry is written in the transaction of its action. It holds a keyed hash of the person's name and
never the name, so it can outlive their erasure.
"""

import json
from contextlib import suppress
from dataclasses import dataclass

from keygait.errors import KeygaitError
from keygait.storage.database import run
from keygait.storage.errors import DamagedStoreError
from keygait.verifier.history.decisions import DAY_SECONDS
from keygait.verifier.results import iso_time
from keygait.verifier.store.record import Record
from keygait.verifier.store.schema import actions, people
from keygait.verifier.store.sealed import Store

KEPT_DAYS = 365
_INSERT = (
    "INSERT INTO keygait_actions (at_us, subject, expires_at, sealed) VALUES (?, ?, ?, ?) "
    "ON CONFLICT DO NOTHING"
)


@dataclass(frozen=True)
class Action:
    """`name` is the person's, or `None` if they have been erased."""

    id: str
    time: str
    action: str
    by: str
    name: str | None


def add(record: Record, by: str | None, action: str) -> None:
    """Record an action, if the caller said who it is `by`."""
    if by is None:
        return
    store, content = record.store, json.dumps([action, str(by), record.person.hex()]).encode()
    at_us, expires_at = int(record.now * 1e6), record.now + KEPT_DAYS * DAY_SECONDS
    subject = store.digest(b"action", record.person)
    while True:
        sealed = store.seal(record.key, actions, {"at_us": at_us}, content)["sealed"]
        if run(record.connection, _INSERT, at_us, subject, expires_at, sealed).rowcount:
            return
        at_us += 1


def latest(store: Store, limit: int, name: str | None, before: str | None) -> list[Action]:
    select = actions.select().where(actions.c.expires_at >= store.now())
    if name is not None:
        select = select.filter_by(subject=store.digest(b"action", store.label("name", name)))
    if before is not None:
        if not (before.isdecimal() and len(before) < 19):
            raise KeygaitError("before must be the id of an action")
        select = select.where(actions.c.at_us < int(before))
    found = []
    with store.transaction(write=False) as connection:
        newest = select.order_by(actions.c.at_us.desc()).limit(limit)
        for row in connection.execute(newest).mappings().all():
            action, by, subject = "A damaged entry", "", None
            with suppress(DamagedStoreError):
                action, by, person = json.loads(store.open(actions, row))
                theirs = people.select().filter_by(person=bytes.fromhex(person))
                if still_there := connection.execute(theirs).mappings().first():
                    subject = store.open(people, still_there).decode()
            at_us = row["at_us"]
            found.append(Action(str(at_us), iso_time(at_us / 1e6), action, by, subject))
    return found
