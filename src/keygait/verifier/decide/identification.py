"""Find the people that a sample is most like, without scoring everyone in full.

A quick comparison of every template makes a shortlist. The shortlist is scored in one batch, and
the best few are then judged exactly as `verify` would judge them.
"""

from collections.abc import Iterator

import numpy as np
import sqlalchemy as sa

from keygait.model.decision import Decision
from keygait.model.judgement import Judgement
from keygait.model.model import Model
from keygait.storage.database import stream
from keygait.storage.errors import DamagedStoreError
from keygait.verifier.decide.probe import Part, Probe
from keygait.verifier.decide.trial import Trial
from keygait.verifier.profiles import profiles
from keygait.verifier.profiles.enrolled import Enrolled
from keygait.verifier.profiles.models import Models
from keygait.verifier.results import Candidate
from keygait.verifier.store import schema
from keygait.verifier.store.record import Record, name_of
from keygait.verifier.store.sealed import Store

SHORTLIST = 500
_TEMPLATES = "SELECT model_id, person, sealed FROM keygait_templates WHERE device = ? AND label = ?"


def identify(
    store: Store, models: Models, current: Model, probe: Probe, fmr: float, top: int
) -> list[Candidate]:
    with store.transaction(write=False) as connection:
        finalists = {
            person
            for part in probe.parts.values()
            for person in _finalists(store, models, connection, part, 2 * top)
        }
        candidates = []
        for person in finalists:
            record = Record(store, connection, person, lock=False)
            trial = Trial.of(Enrolled(record, models, current, probe.device), probe)
            judgement = trial.judge(fmr) if isinstance(trial, Trial) else Judgement()
            if (score := judgement.score) is not None:
                threshold = None if probe.unfamiliar else judgement.threshold
                name = name_of(store, connection, person)
                candidates.append(Candidate(name, Decision.at(score, threshold), score, threshold))
    return sorted(candidates, key=lambda each: (-each.score, each.name))[:top]


def _finalists(
    store: Store, models: Models, connection: sa.Connection, part: Part, count: int
) -> Iterator[bytes]:
    """The `count` best people for this part, under each network."""
    device, size = part.sample.device, max(SHORTLIST, count)
    label = profiles.stored_label(store, part.label)
    shortlists: dict[str, tuple[list[bytes], list[bytes]]] = {}
    for rows in stream(connection, _TEMPLATES, device, label):
        for model_id in {row[0] for row in rows}:
            model = models.of(connection, model_id, device)
            opened = store.opener(schema.templates, device, label, model_id)
            people, stored = shortlists.get(model_id, ([], []))
            for own, person, sealed in rows:
                if own == model_id:
                    people.append(person)
                    try:
                        stored.append(profiles.template_in(opened(person, sealed)))
                    except DamagedStoreError as error:
                        name = name_of(store, connection, person)
                        raise DamagedStoreError(f"{name!r}: {error}") from None
            best = model.scorer(part.label).shortlist(stored, part.kept(model), size)
            shortlists[model_id] = [people[at] for at in best], [stored[at] for at in best]
    for model_id, (people, stored) in shortlists.items():
        model = models.of(connection, model_id, device)
        scorer = model.scorer(part.label)
        scores = scorer.compare([scorer.load_pooled(each) for each in stored], [part.kept(model)])
        yield from (people[at] for at in np.argsort(-scores[:, 0])[:count])
