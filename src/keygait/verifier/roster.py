"""List, hand over, unlock and erase the people in a store. None of this needs a model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any, Self

import sqlalchemy as sa

from keygait.keystrokes.sample import DEVICES, Device
from keygait.verifier import answers, watches
from keygait.verifier.errors import DamagedStoreError
from keygait.verifier.outcomes import Erasure, Person
from keygait.verifier.store import schema
from keygait.verifier.store.database import pages
from keygait.verifier.store.location import Location
from keygait.verifier.store.profile import Profile
from keygait.verifier.store.record import open_profile, open_record
from keygait.verifier.store.sealed import Row, Store

_EXPORT_FORMAT = 1
_PEOPLE_AT_ONCE = 500


class Roster:
    """The people in the store at `url`. Thread-safe. `Verifier` describes the arguments."""

    def __init__(self, url: Location = None, *, key_file: Location = None, create: bool = True):
        self._store = Store(url, key_file, create)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    @property
    def in_memory(self) -> bool:
        """Whether the store dies with this object."""
        return self._store.database.in_memory

    def check(self, *, write: bool = True) -> None:
        """Raise `StoreError` unless the store can be read and, with `write`, written to."""
        self._store.check(write=write)

    def people(self) -> list[Person]:
        """Everyone, by name."""
        with self._store.transaction(write=False) as connection:
            found = [
                _person(self._name(row), profiles, row["failures"])
                for page in self._pages(connection)
                for row, profiles in page
            ]
        return sorted(found, key=lambda person: person.name)

    def person(self, name: str) -> Person:
        with open_record(self._store, name, write=False) as record:
            return _person(name, record.profiles(), record.failures)

    def export(self, name: str) -> dict[str, Any]:
        """What the store holds about a person, ready for `json.dump`."""
        with open_record(self._store, name, write=False) as record:
            profiles = record.profiles()
            return {
                "format": _EXPORT_FORMAT,
                **asdict(_person(name, profiles, record.failures)),
                "failed_at": record.failed_at and _date(record.failed_at),
                "fingerprints": record.count_fingerprints(),
                "watches": watches.export(record),
                "recent_answers": answers.export(record),
                "profiles": [_exported(profile) for profile in profiles],
            }

    def forget(self, name: str) -> Erasure:
        """Erase everything about a person."""
        with open_record(self._store, name) as record:
            try:
                deleted = sum(_person(name, record.profiles(), 0).samples.values())
            except DamagedStoreError:
                deleted = 0
            record.erase()
        self._store.database.purge_log()
        return Erasure(deleted)

    def unlock(self, name: str) -> Person:
        """Lift throttling, by setting the count of failures to zero."""
        with open_record(self._store, name) as record:
            record.set_failures(0)
            return _person(name, record.profiles(), 0)

    def _name(self, row: Row) -> str:
        return self._store.open(schema.people, row).decode()

    def _pages(
        self, connection: sa.Connection, device: Device | None = None
    ) -> Iterator[list[tuple[Row, list[Profile]]]]:
        """Each person's row and profiles, a few people at a time, in the order of keyed hashes."""
        owner = schema.profiles.c.person
        for rows in pages(connection, schema.people, _PEOPLE_AT_ONCE):
            theirs = schema.profiles.select().where(
                owner.between(rows[0]["person"], rows[-1]["person"])
            )
            stored = defaultdict(list)
            for row in connection.execute(theirs).mappings():
                if device in (None, row["device"]):
                    stored[row["person"]].append(row)
            yield [(row, self._open(row, own)) for row in rows if (own := stored[row["person"]])]

    def _open(self, person: Row, profiles: Sequence[Row]) -> list[Profile]:
        try:
            return [open_profile(self._store, row) for row in profiles]
        except DamagedStoreError as error:
            raise DamagedStoreError(f"{self._name(person)!r}: {error}") from None


def _person(name: str, profiles: Sequence[Profile], failures: int) -> Person:
    """While someone moves to another model, their fuller profile is the one counted."""
    fullest = {each.device: each for each in sorted(profiles, key=lambda each: each.keystrokes)}
    nothing: dict[str, int] = dict.fromkeys(DEVICES, 0)
    return Person(
        name,
        samples=nothing | {kind: len(each.entries) for kind, each in fullest.items()},
        keystrokes=nothing | {kind: each.keystrokes for kind, each in fullest.items()},
        models={kind: each.model_id for kind, each in fullest.items()},
        failures=failures,
    )


def _exported(profile: Profile) -> dict[str, Any]:
    samples = [
        {
            "added_at": _date(entry.added_at),
            "learned": entry.learned,
            "keystrokes": entry.embedding.keystrokes,
            "embedding": entry.embedding.vector.tolist(),
            "weights": entry.embedding.weights.tolist(),
        }
        for entry in profile.entries
    ]
    return {"device": profile.device, "model": profile.model_id, "samples": samples}


def _date(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
