"""What a person has enrolled, as the known typing of a review. Only the visit is noted."""

from functools import partial

import numpy as np

from keygait.keystrokes.quality import MIN_KEYSTROKES, Fault
from keygait.keystrokes.sample import DEVICES, Sample
from keygait.model.model import Model
from keygait.review import Report
from keygait.review.detect.known import Enrolment, Known
from keygait.review.detect.writing import Mask
from keygait.review.report.findings import PASTE_LIMIT
from keygait.review.reviewing import review_known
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
    paste_limit: float | None,
) -> Report:
    require_sample(document)
    try:
        with open_record(store, name, write=not store.read_only, flush=False) as record:
            if not store.read_only:
                record.mark_seen()
            devices = {
                each: _enrolment(Enrolled(record, models, current, each)) for each in DEVICES
            }
            seen, echoes = fingerprints.enrolled(record), fingerprints.find(record, [0])[1]
        known = Known(devices, partial(_copied, fingerprint_key(store, name), seen, echoes))
    except UnknownPersonError as error:
        known = Known.nobody(current, Fault(error.code, str(error)))
    limit = PASTE_LIMIT if paste_limit is None else paste_limit
    return review_known(document, known, fmr, false_flags, limit)


def _enrolment(enrolled: Enrolled) -> Enrolment:
    if found := enrolled.free_typing():
        return Enrolment.of_template(*found)
    return Enrolment(enrolled.current, missing=enrolled.missing([None]))


def _copied(key: bytes, seen: set[int], echoes: bytes, document: Sample) -> Mask:
    """Only enrolled typing counts as a copy, so a document that was verified can be reviewed."""
    if len(document) < MIN_KEYSTROKES:
        return np.zeros(len(document), bool)
    marks = Fingerprints(document, key)
    gaps = marks.covered(seen) | marks.blurred(seen, echoes)
    copied: Mask = np.r_[gaps, False] | np.r_[False, gaps]
    return copied
