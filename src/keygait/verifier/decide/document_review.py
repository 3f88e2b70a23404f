"""Review a whole document against what a person has enrolled. Only the visit is noted."""

from keygait.keystrokes.familiarity import as_typed
from keygait.keystrokes.quality import MIN_KEYSTROKES, Fault
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.review import Report, review_enrolled
from keygait.verifier.decide.probe import fingerprint_key, require_sample
from keygait.verifier.decide.replay import Fingerprints
from keygait.verifier.errors import UnknownPersonError
from keygait.verifier.profiles.enrolled import Enrolled
from keygait.verifier.profiles.models import Models
from keygait.verifier.store import fingerprints
from keygait.verifier.store.record import open_record
from keygait.verifier.store.sealed import Store


def review(
    store: Store,
    models: Models,
    current: Model,
    name: str,
    document: Sample,
    fmr: float,
    false_flags: float,
) -> Report:
    """Only enrolled typing counts as a copy, so a document that was verified can be reviewed."""
    device = as_typed(require_sample(document)).device
    try:
        with open_record(store, name, write=not store.read_only, flush=False) as record:
            if not store.read_only:
                record.mark_seen()
            enrolled = Enrolled(record, models, current, device)
            model, template = enrolled.free_typing() or (current, None)
            missing = enrolled.missing([None]) if template is None else None
            seen = fingerprints.enrolled(record)
    except UnknownPersonError as error:
        model, template, missing, seen = current, None, Fault(error.code, str(error)), set()
    copied = None
    if seen and len(document) >= MIN_KEYSTROKES:
        copied = Fingerprints(document, fingerprint_key(store, name)).covered(seen)
    return review_enrolled(
        document, model, template, fmr=fmr, false_flags=false_flags, copied=copied, missing=missing
    )
