"""List, hand over, unlock and erase the people in a store, and read their histories."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Self

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Device, Sample
from keygait.model.model import Model
from keygait.storage.keys import KeyFile
from keygait.storage.location import Location
from keygait.verifier.arguments import require_count, require_days
from keygait.verifier.decide.probe import fingerprint_key
from keygait.verifier.errors import UnknownPersonError
from keygait.verifier.history import actions
from keygait.verifier.history.actions import Action
from keygait.verifier.history.decisions import DAY_SECONDS, History
from keygait.verifier.history.overview import Overview, overview
from keygait.verifier.people import erasure, listing, summaries
from keygait.verifier.profiles.models import Models
from keygait.verifier.profiles.upgrade_v1 import convert_profiles
from keygait.verifier.results import EnrolledSample, Erasure, PastDecision, Person
from keygait.verifier.store.record import Record, open_record
from keygait.verifier.store.sealed import Store
from keygait.verifier.store.sessions import Sessions

_ERASED_AT_ONCE = 100


class People:
    """The people in the store at `url`. Thread-safe. `Verifier` describes the arguments."""

    _current_model: Model | None = None
    _default_history_days: float | None = None

    def __init__(
        self,
        url: Location = None,
        *,
        key_file: KeyFile = None,
        key: str | None = None,
        create: bool = True,
        history_days: float | None = None,
        clock: Callable[[], float] | None = None,
    ) -> None:
        off = history_days is None or history_days == 0
        days = None if off else require_days("history_days", history_days or 0)
        self.history_days = days or self._default_history_days
        self._store = Store(url, key_file, create, key, clock)
        self.sessions = Sessions(self._store)
        self._history = History(self._store, self.history_days)
        try:
            self._models = Models(self._store, self._current_model)
            convert_profiles(self._store, self._models)
            # A default must not delete what was kept under someone's own setting.
            if days and not self._store.read_only:
                self._history.shorten(days)
        except BaseException:
            self.close()
            raise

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

    @property
    def has_one_writer(self) -> bool:
        """Whether all writes take turns, as on SQLite."""
        return self._store.database.is_sqlite

    def check(self, *, write: bool = True) -> None:
        """Raise `StoreError` unless the store can be read and, with `write`, written to."""
        self._store.check(write=write)

    def people(self) -> list[Person]:
        """Everyone, by name."""
        return sorted(listing.everyone(self._store), key=lambda person: person.name)

    def recent_people(self, limit: int = 50, containing: str = "") -> list[Person]:
        """Those seen most recently first, or only those whose names have `containing` in them.

        The search ignores case and accents. Someone whose rows are damaged is a `DamagedPerson`.
        """
        require_count("limit", limit)
        if not isinstance(containing, str):
            raise KeygaitError("containing must be text")
        return listing.recent(self._store, limit, containing)

    def person(self, name: str) -> Person:
        with open_record(self._store, name, write=False) as record:
            return summaries.person(record, name)

    def samples(self, name: str) -> list[EnrolledSample]:
        """Each sample that a person has enrolled, with the id that `forget` takes."""
        with open_record(self._store, name, write=False) as record:
            return summaries.samples(record)

    def export(self, name: str, *, by: str | None = None) -> dict[str, Any]:
        """What the store holds about a person, ready for `json.dump`."""
        by = None if self._store.read_only else by
        with open_record(self._store, name, write=by is not None) as record:
            actions.add(record, by, "Exported")
            return summaries.export(record, name, self._models, self._history)

    def forget(
        self,
        name: str,
        *,
        fixed_text: str | None = None,
        device: Device | None = None,
        sample: str | Sample | None = None,
        free_typing: bool = False,
        by: str | None = None,
    ) -> Erasure:
        """Erase everything about a person, or only the enrolled typing that fits all the filters.

        `sample` is a sample or its id. After a partial erasure, replays are still recognised.
        """
        selection = erasure.Selection(fixed_text, device, sample, free_typing)
        with open_record(self._store, name) as record:
            if selection == erasure.Selection():
                deleted = erasure.erase_person(record)
            else:
                key = fingerprint_key(self._store, name)
                deleted = erasure.erase_part(record, self._models, selection, key)
            if deleted or selection == erasure.Selection():
                actions.add(record, by, selection.describe())
        self._models.look_again()
        return Erasure(deleted)

    def forget_damaged(self, row: str, *, by: str | None = None) -> None:
        """Erase a `DamagedPerson` by their `row`."""
        if not re.fullmatch("[0-9a-f]{32}", row):
            raise UnknownPersonError
        with self._store.transaction(write=True) as connection:
            record = Record(self._store, connection, bytes.fromhex(row), lock=True)
            erasure.erase_person(record)
            actions.add(record, by, "Erased a damaged record")

    def forget_idle(self, days: float, *, dry_run: bool = False) -> list[Person]:
        """Erase everyone who was last seen over `days` ago, and return them by name."""
        cutoff = self._store.now() - require_days("days", days) * DAY_SECONDS
        idle = listing.everyone(self._store, cutoff)
        if not dry_run:
            batches = (
                idle[at : at + _ERASED_AT_ONCE] for at in range(0, len(idle), _ERASED_AT_ONCE)
            )
            idle = [person for batch in batches for person in self._erase_idle(batch, cutoff)]
            self._models.look_again()
        return sorted(idle, key=lambda person: person.name)

    def unlock(self, name: str, *, by: str | None = None) -> Person:
        """Lift throttling, by setting the count of failures to zero."""
        with open_record(self._store, name) as record:
            if record.failures:
                actions.add(record, by, "Unlocked")
            record.set_failures(0)
            return summaries.person(record, name)

    def actions(
        self, limit: int = 50, name: str | None = None, before: str | None = None
    ) -> list[Action]:
        """The latest calls of `forget`, `export` and `unlock` that said who they were `by`."""
        require_count("limit", limit)
        return actions.latest(self._store, limit, name, before)

    def history(
        self, name: str, limit: int | None = None, before: str | None = None
    ) -> list[PastDecision]:
        """A person's decisions, newest first, or those before the one whose id is `before`."""
        require_count("limit", limit, optional=True)
        with open_record(self._store, name, write=False) as record:
            return self._history.of(record, limit, before)

    def report(self, name: str, decision_id: str, outcome: str) -> PastDecision:
        """Note what followed a decision. A later report replaces an earlier one.

        The outcome is "passed", "failed" or "abandoned" for another check, such as a second
        factor, or "fraud" if the typist later proved to be someone else.
        """
        with open_record(self._store, name, flush=False) as record:
            return self._history.report(record, decision_id, outcome)

    def histories(self, limit: int | None = None) -> Iterator[list[PastDecision]]:
        """The history of each person who has one, without names. `limit` takes a fair draw."""
        require_count("limit", limit, optional=True)
        return self._history.everyones(limit)

    def recent_decisions(self, limit: int = 50) -> list[tuple[str, PastDecision]]:
        """The site's latest decisions, newest first, each with its person's name."""
        require_count("limit", limit)
        with self._store.transaction(write=False) as connection:
            return self._history.latest(connection, limit)

    def overview(self, days: float = 30) -> Overview:
        """Counts of the site's decisions over the last `days`."""
        with self._store.transaction(write=False) as connection:
            return overview(self._history, connection, require_days("days", days))

    def _erase_idle(self, people: list[Person], cutoff: float) -> list[Person]:
        """Someone may have come back, or been erased, since the list was made."""
        erased = []
        with self._store.transaction(write=True) as connection:
            for person in people:
                hashed = self._store.label("name", person.name)
                with suppress(UnknownPersonError):
                    record = Record(self._store, connection, hashed, lock=True)
                    if record.seen_at < cutoff:
                        erasure.erase_person(record)
                        erased.append(person)
        return erased
