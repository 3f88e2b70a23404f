"""Describe what a person has enrolled: in counts, sample by sample, or in full."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, cast

from keygait.keystrokes.sample import DEVICES
from keygait.scoring.stored import Exportable
from keygait.storage.errors import DamagedStoreError
from keygait.verifier import idempotency
from keygait.verifier.decide import watches
from keygait.verifier.history.decisions import History
from keygait.verifier.profiles import profiles
from keygait.verifier.profiles.models import Models
from keygait.verifier.profiles.profiles import Profile
from keygait.verifier.results import EnrolledSample, Person, ProfileSummary, iso_time
from keygait.verifier.store import fingerprints
from keygait.verifier.store.record import Record

_EXPORT_FORMAT = 1


def person(record: Record, name: str) -> Person:
    """While someone moves to another model, their fuller profile is the one counted."""
    try:
        by_size = sorted(profiles.load(record), key=lambda each: each.keystrokes)
    except DamagedStoreError as error:
        raise DamagedStoreError(f"{name!r}: {error}") from None
    fullest = {(each.device, each.label or ""): each for each in by_size}
    summaries = tuple(
        ProfileSummary(
            each.device, each.label, each.model_id, each.count, each.keystrokes, (*each.sample_ids,)
        )
        for _, each in sorted(fullest.items())
    )
    on = {kind: [each for each in summaries if each.device == kind] for kind in DEVICES}
    return Person(
        name,
        samples={kind: len({i for each in on[kind] for i in each.sample_ids}) for kind in on},
        keystrokes={kind: sum(each.keystrokes for each in on[kind]) for kind in on},
        models={each.device: each.model_id for each in by_size},
        failures=record.failures,
        last_seen=iso_time(record.seen_at),
        profiles=summaries,
    )


def samples(record: Record) -> list[EnrolledSample]:
    """In time order. A sample that two models hold is listed once."""
    found = {
        EnrolledSample(
            profiles.sample_id(entry.sample),
            profile.device,
            profile.label,
            iso_time(entry.added_at),
            entry.keystrokes,
            entry.learned,
        ): entry.added_at
        for profile in _in_order(record)
        for entry in profiles.load_entries(record, profile)
    }
    return sorted(found, key=found.__getitem__)


def export(record: Record, name: str, models: Models, history: History) -> dict[str, Any]:
    summary = asdict(person(record, name))
    return {
        "format": _EXPORT_FORMAT,
        **summary,
        "failed_at": record.failed_at and iso_time(record.failed_at),
        "fingerprints": fingerprints.count(record),
        "watches": watches.export(record),
        "recent_answers": idempotency.export(record),
        "history": [asdict(each) for each in history.of(record, None, None)],
        "enrolled": [asdict(each) for each in samples(record)],
        "profiles": [
            {"device": profile.device, "model": profile.model_id}
            | ({"fixed_text": profile.label} if profile.label else {})
            | {"samples": list(_contents(record, models, profile))}
            for profile in _in_order(record)
        ],
    }


def _contents(record: Record, models: Models, profile: Profile) -> Iterator[dict[str, Any]]:
    scorer = models.of(record.connection, profile.model_id, profile.device).scorer(profile.label)
    for entry in profiles.load_entries(record, profile):
        yield {
            "added_at": iso_time(entry.added_at),
            "learned": entry.learned,
            "keystrokes": entry.keystrokes,
            **({"median_gap_ms": entry.pace} if entry.pace >= 0 else {}),
            **cast(Exportable, scorer.load_kept(entry.kept)).to_dict(),
        }


def _in_order(record: Record) -> list[Profile]:
    return sorted(profiles.load(record), key=lambda p: (p.device, p.label or "", p.model_id))
