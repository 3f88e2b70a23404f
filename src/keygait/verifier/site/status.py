"""Tell the operator which thresholds are in force, and how they fare."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from keygait.model.judgement import Label
from keygait.site.audit import AuditRow, audit_rows
from keygait.site.fit import Kind, Summary
from keygait.site.measurement import Rate
from keygait.verifier.profiles.models import Models
from keygait.verifier.results import PastDecision, iso_time
from keygait.verifier.site import population
from keygait.verifier.site.stored_fits import SiteModels, StoredFit, waiting
from keygait.verifier.store.sealed import Store


@dataclass(frozen=True)
class Thresholds:
    """What decides one kind of typing under one model. `text` says it in sentences.

    `needed` people have yet to enrol before the site's own can set them. `fit` names the site's
    fit, which has been in force `since` and has a `summary`. Without one, the bundle decides.
    """

    device: str
    fixed_text: bool
    model: str
    enrolled: int
    text: str
    needed: int = 0
    fit: str | None = None
    since: str | None = None
    summary: Summary | None = None


@dataclass(frozen=True)
class Audit:
    """`fmr` is the mean over the people who could be measured, or `None` if they are too few."""

    asked_fmr: float
    fmr: float | None
    rows: tuple[AuditRow, ...]
    thresholds: tuple[Thresholds, ...] = ()


def thresholds(store: Store, models: Models) -> tuple[Thresholds, ...]:
    found = []
    with store.transaction(write=False) as connection:
        for model_id, kind, people, _ in population.census(connection):
            scorer = models.of(connection, model_id, kind.device).scorer(kind.label)
            decides = kind.device in scorer.devices
            text = (
                "The bundle's thresholds are in force." if decides else "There are no thresholds."
            )
            row = Thresholds(*kind, model_id, people, text)
            if isinstance(models, SiteModels) and scorer.devices:
                row = _waiting(row, kind, models.needed(connection, model_id, kind), decides)
                if stored := models.stored(connection, model_id, kind.device):
                    row = _in_force(row, kind, stored)
            found.append(row)
    return tuple(found)


def _in_force(row: Thresholds, kind: Kind, stored: StoredFit) -> Thresholds:
    summary = next((fit.summary for fit in stored.fits if fit.summary.kind == kind), None)
    if summary is None:
        return row
    since = iso_time(stored.made_at)
    text = f"Fit {stored.name} is in force since {since}. {summary.text}"
    return replace(row, text=text, fit=stored.name, since=since, summary=summary)


def _waiting(row: Thresholds, kind: Kind, needed: int, decides: bool) -> Thresholds:
    when = f"once {needed} more enrol" if needed else "soon"
    text = f"{row.text} This site's own people will correct them {when}."
    return replace(row, needed=needed, text=text if decides else f"T{waiting(kind, needed)[1:]}.")


def audit(
    store: Store, models: Models, histories: Iterable[Sequence[PastDecision]], fmr: float
) -> Audit:
    with store.transaction(write=False) as connection:
        census = population.census(connection)
        deciding = [models.of(connection, each.model_id, each.kind.device) for each in census]
    reported, rows = _reported(histories), []
    for count, model in zip(census, deciding, strict=True):
        people = list(population.draw(store, model, count.kind, learned=False).values())
        for row in audit_rows(model, count.kind.device, people, fmr):
            rows.append(replace(row, reported=reported.pop((row.device, row.fixed_text), None)))
    measured = [(row.fmr.value, row.people) for row in rows if row.fmr]
    weighed = sum(value * people for value, people in measured)
    mean = weighed / sum(people for _, people in measured) if measured else None
    return Audit(float(fmr), mean, tuple(rows), thresholds(store, models))


def _reported(histories: Iterable[Sequence[PastDecision]]) -> dict[tuple[str, Label], Rate | None]:
    """A try is the owner's if another check passed, or if it matched and none failed."""
    tries: dict[tuple[str, Label], list[tuple[bool, int]]] = defaultdict(list)
    vouched = set()
    for person, history in enumerate(histories):
        for past in history:
            matched = past.decision == "match" and past.outcome not in ("failed", "fraud")
            rejected = past.decision == "no_match" and past.outcome == "passed"
            if past.call != "watch" and (matched or rejected):
                for kind in ((past.device, label) for label in past.fixed_text or [None]):
                    tries[kind].append((matched, person))
                    if past.outcome is not None:
                        vouched.add(kind)
    # Where no outcome is ever reported, rejected owners cannot be told from impostors.
    return {kind: Rate.of(*np.array(tries[kind]).T) for kind in vouched}
