"""Find the people that a sample is most like, without scoring everyone in full.

A quick comparison of every template makes a shortlist. The shortlist is scored in one batch, and
the best few are then judged as `verify` would judge them. Each person is one more chance of a
false match, so each is held to a rate that keeps the asked one for the whole search.
"""

import math

import numpy as np
import sqlalchemy as sa

from keygait.model.decision import Decision
from keygait.model.judgement import reference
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
        searched: set[bytes] = set()
        finalists: set[bytes] = set()
        for part in probe.parts.values():
            best, everyone = _finalists(store, models, connection, part, 2 * top)
            finalists.update(best)
            searched.update(everyone)
        each_fmr = -math.expm1(math.log1p(-fmr) / max(len(searched), 1))
        candidates = []
        for person in finalists:
            record = Record(store, connection, person, lock=False)
            trial = Trial.of(Enrolled(record, models, current, probe.device), probe)
            if not isinstance(trial, Trial):
                continue
            judgement = trial.judge(fmr)
            if (score := judgement.score) is not None:
                decided = judgement.threshold is not None and not probe.unfamiliar
                threshold = _threshold(trial, each_fmr) if decided else None
                name = name_of(store, connection, person)
                candidates.append(Candidate(name, Decision.at(score, threshold), score, threshold))
    return sorted(candidates, key=lambda each: (-each.score, each.name))[:top]


def _threshold(trial: Trial, fmr: float) -> float:
    """Also for a rate below those that a single verification may ask for."""
    templates = {label: each.load_template(trial.model) for label, each in trial.profiles.items()}
    label = reference(trial.model.scorer, templates)
    return trial.model.scorer(label).scale(templates[label]).threshold(fmr)


def _finalists(
    store: Store, models: Models, connection: sa.Connection, part: Part, count: int
) -> tuple[list[bytes], list[bytes]]:
    """The `count` best people for this part under each network, and everyone who has it."""
    device, size = part.sample.device, max(SHORTLIST, count)
    label = profiles.stored_label(store, part.label)
    shortlists: dict[str, tuple[list[bytes], list[bytes]]] = {}
    finalists, everyone = list[bytes](), list[bytes]()
    for rows in stream(connection, _TEMPLATES, device, label):
        everyone += [row[1] for row in rows]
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
        finalists += [people[at] for at in np.argsort(-scores[:, 0])[:count]]
    return finalists, everyone
