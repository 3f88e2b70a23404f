"""The scorer of free typing: embeddings, compared and then normalised against a cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from keygait.errors import KeygaitError
from keygait.keystrokes.quality import MIN_KEYSTROKES
from keygait.keystrokes.sample import Device, Sample
from keygait.scoring.comparison import Comparison
from keygait.scoring.embedder import Embedder
from keygait.scoring.embedding import Embedding, Template, pool
from keygait.scoring.normalisation import Crowd, crowd_norm
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import Points, StoredScorer


class Cohort(NamedTuple):
    """Other people's templates, and how scores are normalised against them."""

    points: Points
    crowd: Crowd


@dataclass(eq=False)
class RhythmScorer(StoredScorer[Embedding, Template]):
    """On a kind of device with an adaptation, that comparison replaces the usual one."""

    embedder: Embedder
    comparison: Comparison
    model_ids: Mapping[Device, str]
    cohorts: Mapping[Device, Cohort] = field(default_factory=dict)
    adapted: Mapping[Device, Comparison] = field(default_factory=dict)
    min_keystrokes: int = MIN_KEYSTROKES

    def keep(self, samples: Sequence[Sample]) -> list[Embedding]:
        return self.embedder.embed(samples)

    def pool(self, kept: Sequence[Embedding]) -> Template:
        each = tuple(kept) if self.comparison.needs_each_sample else ()
        return Template(self.model_ids[kept[0].device], each, pool(kept), len(kept))

    def compare(self, templates: Sequence[Template], probes: Sequence[Embedding]) -> Floats:
        device = probes[0].device
        if any(template.model_id != self.model_ids[device] for template in templates):
            raise KeygaitError("a template was enrolled under another model: enrol it again")
        comparison = self.adapted.get(device, self.comparison)
        points = comparison.points(probes)
        enrolled = comparison.points([template.pooled for template in templates])
        scores = comparison.compare(templates, points, enrolled)
        if (cohort := self.cohorts.get(device)) is None:
            return scores.astype(np.float64)
        if cohort.points.shape[1] != points.shape[1]:
            raise KeygaitError(f"the bundle's cohort for {device} typing is from another network")
        template_cohort = comparison.between(enrolled, cohort.points)
        probe_cohort = comparison.between(points, cohort.points).T
        return crowd_norm(scores, template_cohort, probe_cohort, cohort.crowd).astype(np.float64)

    def load_kept(self, stored: bytes) -> Embedding:
        return Embedding.from_bytes(stored)

    def load_pooled(self, stored: bytes) -> Template:
        return Template.from_bytes(stored, self.model_ids)

    def points(self, kept: Sequence[Embedding]) -> Points:
        return self.comparison.points(kept)
