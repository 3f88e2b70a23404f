"""Redo the fit as the site grows or changes, off the path of any request."""

import atexit
import logging
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

import sqlalchemy as sa

from keygait.model.model import Model
from keygait.scoring.stored import Points
from keygait.site.fit import Fit, Kind
from keygait.site.fitting import FEWEST_PEOPLE, SiteFit, most_people
from keygait.storage.errors import DamagedStoreError, StoreError
from keygait.storage.schema import erasures
from keygait.verifier.profiles.models import Models
from keygait.verifier.site import population, stored_fits
from keygait.verifier.site.population import Count
from keygait.verifier.site.stored_fits import StoredFit
from keygait.verifier.store.sealed import Store

LEASE_SECONDS = 20.0
# A fit is due once this share of its people, or of their typing, has come or gone.
_CHANGE = 0.05
_OLDEST_SECONDS = 7 * 86_400
# The thread rests this many times as long as it has worked, which leaves decisions their speed.
_REST, _LEAST_REST_SECONDS = 20, 1.0
_LOOK_SECONDS = 60
_POLL_SECONDS = 0.1


class Refitter:
    """Fits the current model, and the earlier ones that people are still enrolled under.

    Unless it is `automatic`, only `refit` does anything. `done` is called after each new fit.
    """

    def __init__(
        self, store: Store, current: Model, done: Callable[[], None], *, automatic: bool
    ) -> None:
        self._store, self._current, self._done = store, current, done
        self._models, self._automatic = Models(store, current), automatic
        self._thread: threading.Thread | None = None
        self._starting, self._closing = threading.Lock(), threading.Event()
        self._wanted, self._next_look, self._rested_at = False, 0.0, 0.0

    def note_use(self, *, enrolling: bool) -> None:
        """Look soon whether a fit is due.

        Matches update templates, and other processes erase, so decisions too look now and then.
        """
        if (now := time.monotonic()) < self._next_look and not enrolling:
            return
        self._next_look = now + _LOOK_SECONDS
        with self._starting:
            self._wanted = True
            if self._automatic and not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._run, name="keygait-fit", daemon=True)
                self._thread.start()
                # A script that enrols and never closes its verifier leaves a fitted store too.
                atexit.register(self.close)

    def close(self) -> None:
        """Finish any fit that is due."""
        with self._starting:
            automatic, self._automatic, thread = self._automatic, False, self._thread
        self._closing.set()
        if thread:
            thread.join()
        if automatic and not self._store.database.in_memory:
            self._try(self.refit)

    def refit(self, *, force: bool = False) -> None:
        """Do what is due, or with `force` everything, waiting for any process that is at it."""
        while not self._refit_unless_busy(force=force):
            time.sleep(_POLL_SECONDS)

    def _run(self) -> None:
        while not self._closing.wait(max(self._rested_at - time.monotonic(), _LEAST_REST_SECONDS)):
            with self._starting:
                if not self._wanted:
                    self._thread = None
                    break
                self._wanted = False
            began = time.thread_time()
            if self._try(self._refit_unless_busy) is False:
                self._wanted = True
            self._rested_at = time.monotonic() + _REST * (time.thread_time() - began)
        atexit.unregister(self.close)

    def _try(self, refit: Callable[[], bool | None]) -> bool | None:
        """The fit in force stays, so a failure here must not fail the caller's work."""
        try:
            return refit()
        except StoreError as error:
            logging.getLogger("keygait").warning("The thresholds were not refitted: %s", error)
        except Exception:
            logging.getLogger("keygait").exception("The thresholds were not refitted.")
        return None

    def _refit_unless_busy(self, *, force: bool = False) -> bool:
        """False if another process holds a lease, or an erasure spoilt the fit."""
        with self._store.transaction(write=False) as connection:
            census, erased = population.census(connection), _erasures(connection)
            models = {self._current.revision: self._current}
            counts: dict[Model, list[Count]] = defaultdict(list)
            for count in census:
                model = self._models.bundled(connection, count.model_id, count.kind.device)
                counts[models.setdefault(model.revision, model)].append(count)
        # The current model comes last, since it carries over from the others.
        counts[self._current] = counts.pop(self._current, [])
        earlier: list[Fit] = []
        for model, own in counts.items():
            stored = self._read(model)
            carried = earlier if model is self._current else []
            if self._is_due(model, stored, own, erased, force=force) or (carried and not stored):
                if not self._fit(model, stored, own, erased, carried):
                    return False
                with self._store.transaction(write=True) as connection:
                    stored_fits.drop_unused(self._store, connection, counts)
                stored = self._read(model)
            earlier += stored.fits if stored else []
        return True

    def _is_due(
        self, model: Model, stored: StoredFit | None, now: list[Count], erased: int, *, force: bool
    ) -> bool:
        old, new = (
            {each.kind: each for each in side} for side in (stored.census if stored else [], now)
        )
        changes = []
        for kind in old | new:
            before, after = (side.get(kind, Count("", kind, 0, 0)) for side in (old, new))
            if max(before.people, after.people) < FEWEST_PEOPLE:
                continue
            if model is not self._current and after.people < before.people:
                # Those who moved to the new network are still a part of the site, so the fit stays.
                return False
            moved = abs(after.people - before.people) + abs(
                erased - stored.erasures if stored else 0
            )
            if stored is None or kind in dict(stored.uncounted) or not before.people:
                changes.append(float(moved))
            else:
                # Past the most that a fit takes, newcomers change its draw only slowly.
                changes.append(
                    moved / before.people / (10 if before.people > most_people(kind) else 1)
                )
            changes.append(abs(after.size - before.size) / max(before.size, 1))
        aged = stored is None or abs(self._store.now() - stored.made_at) > _OLDEST_SECONDS
        return bool(changes) and (force or aged or max(changes) >= _CHANGE)

    def _fit(
        self,
        model: Model,
        replaced: StoredFit | None,
        census: list[Count],
        erased: int,
        earlier: Sequence[Fit],
    ) -> bool:
        store, site = self._store, SiteFit(model)
        if (held := stored_fits.lease(store, model, LEASE_SECONDS)) is None:
            return False
        try:
            if self._read(model) != replaced:
                return False
            members: dict[bytes, dict[Kind, Points]] = defaultdict(dict)
            for kind in (count.kind for count in census):
                people = population.draw(store, model, kind, learned=True)
                site.add(kind, list(people.values()))
                drawn = list(people)
                for place, point in site.members.get(kind, {}).items():
                    members[drawn[place]][kind] = point
                if (held := stored_fits.lease(store, model, LEASE_SECONDS, held)) is None:
                    return False
            site.carry_over(earlier)
            fit = StoredFit(
                name=secrets.token_hex(6),
                made_at=store.now(),
                fits=list(site.fits.values()),
                census=census,
                erasures=erased,
                uncounted=list(site.uncounted.items()),
            )
            with store.transaction(write=True) as connection:
                # Whoever was erased meanwhile must not come back as a rival.
                if _erasures(connection) != erased:
                    return False
                stored_fits.write(store, connection, model, fit, members)
            self._done()
            return True
        finally:
            if held:
                stored_fits.release(store, model, held)

    def _read(self, model: Model) -> StoredFit | None:
        """A damaged fit counts as none, so that it is replaced."""
        with suppress(DamagedStoreError), self._store.transaction(write=False) as connection:
            return stored_fits.read(self._store, connection, model)
        return None


def _erasures(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.count()).select_from(erasures)) or 0
