"""Score a site's people against each other, each as a stranger would be scored.

The people fall into folds. A fold's samples probe everyone's templates, under the adaptation and
among the rivals that the other folds give.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from keygait.calibration.documents import Calibration
from keygait.calibration.ratios import trial_terms
from keygait.calibration.rivals import Closeness, Mask, Rivals, Weights, adapted, template_points
from keygait.calibration.trials import PROBES, People
from keygait.scoring.fixed_text import Entries
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import AnyScorer, Kept, Points, Pooled
from keygait.site.same_text import comparable, retyped

Places = NDArray[np.intp]
Teach = Callable[[Places], tuple[AnyScorer, Points | None]]
"""The scorer and the adaptation that the people at some places teach."""

_FOLDS = 10
# A trial of a fixed text runs a network, where one of free typing is a product of two vectors.
_MOST_TRIALS, _MOST_FIXED_TEXT_TRIALS = 200_000, 20_000
_UNWEIGHTED = Weights(template=0, probe=0, floor=0)


class Side(NamedTuple):
    """Templates or probes, and the place of the person that each is from."""

    items: Sequence[Any]
    people: Places

    @classmethod
    def of(cls, people: Sequence[Sequence[Any]]) -> Self:
        owners = np.repeat(np.arange(len(people)), list(map(len, people)))
        return cls([item for own in people for item in own], owners)

    def of_people(self, people: Places) -> Self:
        chosen = np.flatnonzero(np.isin(self.people, people))
        return type(self)([self.items[place] for place in chosen.tolist()], self.people[chosen])


class Trials(NamedTuple):
    """One row for each trial.

    `nearness` is the template's and the probe's. `lines` are the bundle's slope, offset and tail.
    """

    raw: Floats
    cosine: Floats
    nearness: Floats
    softness: Floats
    lines: Floats
    victim: Places
    typist: Places

    @classmethod
    def joined(cls, parts: Sequence["Trials"]) -> "Trials":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def scores(self, weights: Weights | None) -> Floats:
        if weights is None:
            return self.raw
        crowding = np.log(self.nearness + weights.floor) @ [weights.template, weights.probe]
        scores: Floats = self.raw - self.softness * crowding
        return scores

    def beyond_tail(self, weights: Weights | None) -> Floats:
        """The scores with the bundle's allowance for lengths and missing data taken out."""
        return self.scores(weights) - self.lines[:, 2]


class HeldOut(NamedTuple):
    """The impostors of each setting with its mean conditions, and the owners of the first."""

    impostors: list[Trials]
    terms: Floats
    owners: Trials | None


@dataclass
class Meeting:
    """Who meets whom. The first setting is everyone's whole template against single samples.

    The other settings show how the site's scores change with less enrolled, and with longer probes.
    """

    scorer: AnyScorer
    people: People
    prior: Calibration

    def __post_init__(self) -> None:
        scorer, people = self.scorer, self.people
        whole = [scorer.pool(own) for own in people]
        self.points = template_points(scorer, whole)
        self._latest = scorer.points([own[-1] for own in people])
        self.same_text = comparable(whole)
        self.fixed_text = isinstance(whole[0], Entries)
        most = _MOST_FIXED_TEXT_TRIALS if self.fixed_text else _MOST_TRIALS
        each = int(np.clip(most // len(people) ** 2, 1, PROBES))
        single = Side.of([_spread(own, each, turn) for turn, own in enumerate(people)])
        usual = np.median(list(map(len, people)))
        templates = [whole] + [
            [scorer.pool(own[:size]) for own in people] for size in (1, 4, 10) if size < usual - 1
        ]
        self._settings = [(Side(own, np.arange(len(people))), single) for own in templates]
        if usual > 1 and (pooled := [getattr(own, "pooled", None) for own in whole])[0]:
            longer = Side(pooled, np.arange(len(people)))
            self._settings += [(enrolled, longer) for enrolled, _ in self._settings[:2]]
        latest = [range(len(own))[-PROBES:] if len(own) > 1 else () for own in people]
        left_out = list(zip(people, latest, strict=True))
        self._owners = (
            Side.of([[scorer.pool([*own[:n], *own[n + 1 :]]) for n in ns] for own, ns in left_out]),
            Side.of([[own[n] for n in ns] for own, ns in left_out]),
        )

    @property
    def measured(self) -> bool:
        """Whether most impostors really typed what their victims type."""
        return bool(self.same_text.mean() > 0.5)

    def closeness(self, adaptation: Points | None) -> Closeness:
        return Closeness.among(adapted(self.points, adaptation), adapted(self._latest, adaptation))

    def held_out(self, teach: Teach) -> HeldOut:
        everyone, folds = np.arange(len(self.people)), min(_FOLDS, len(self.people))
        impostors: list[list[tuple[Trials, Floats]]] = [[] for _ in self._settings]
        owners: list[Trials] = []
        for fold in range(folds):
            strangers, taught = everyone[fold::folds], everyone[everyone % folds != fold]
            scorer, adaptation = teach(taught)
            points = adapted(self.points[taught], adaptation)
            rivals = Rivals(points, self.closeness(adaptation), _UNWEIGHTED, adaptation)
            for found, (templates, probes) in zip(impostors, self._settings, strict=True):
                probes = probes.of_people(strangers)
                met = templates.people[:, None] != probes.people
                found.append(self._trials(scorer, rivals, taught, templates, probes, met))
            templates, probes = (side.of_people(strangers) for side in self._owners)
            if probes.items:
                met = np.eye(len(probes.items), dtype=bool)
                owners.append(self._trials(scorer, rivals, taught, templates, probes, met)[0])
        return HeldOut(
            [Trials.joined([trials for trials, _ in found]) for found in impostors],
            np.array([np.mean([terms for _, terms in found], 0) for found in impostors]),
            Trials.joined(owners) if owners else None,
        )

    def _trials(
        self,
        scorer: AnyScorer,
        rivals: Rivals,
        taught: Places,
        templates: Side,
        probes: Side,
        met: Mask,
    ) -> tuple[Trials, Floats]:
        """The trials where `met` [template, probe] is set, and their mean conditions."""
        scored, described = [], []
        for claimed, typed, kept in self._blocks(templates, probes, met):
            scored.append(scorer.compare(claimed, typed).ravel()[kept])
            each = trial_terms(scorer, claimed, typed, self.prior.lengths)[:, :-1]
            described.append(np.concatenate(each)[kept])
        raw, terms = np.concatenate(scored), np.concatenate(described)
        enrolled, probed = template_points(scorer, templates.items), scorer.points(probes.items)
        others, (rows, columns) = templates.people[:, None] != taught, np.nonzero(met)
        nearness = np.c_[
            rivals.near_templates(rivals.cosines(enrolled), others)[rows],
            rivals.near_probes(rivals.cosines(probed), others)[met],
        ]
        cosines = adapted(enrolled, rivals.adaptation) @ adapted(probed, rivals.adaptation).T
        lines = terms @ np.c_[self.prior.slope, self.prior.offset, self.prior.tail]
        softness, people = (
            np.full(len(raw), rivals.closeness.softness),
            (templates.people[rows], probes.people[columns]),
        )
        found = raw, cosines[met], nearness, softness, lines, *people
        return Trials._make(column[~np.isnan(raw)] for column in found), terms.mean(0)

    def _blocks(
        self, templates: Side, probes: Side, met: Mask
    ) -> Iterator[tuple[Sequence[Pooled], Sequence[Kept], Mask | slice]]:
        """Templates, the probes that they meet, and which of those trials count."""
        if not isinstance(templates.items[0], Entries):
            yield templates.items, probes.items, met.ravel()
            return
        for template, victim, row in zip(templates.items, templates.people, met, strict=True):
            typists, typed = probes.people[row], list(compress(probes.items, row))
            real = self.same_text[victim, typists] | (typists == victim)
            if not real.all():
                lent = retyped(typed, template)
                typed = [pair[int(kept)] for *pair, kept in zip(lent, typed, real, strict=True)]
            if typed:
                yield [template], typed, slice(None)


def _spread(samples: Sequence[Kept], count: int, turn: int) -> list[Kept]:
    """Early samples and late ones, since a thief may be new to a text or have practised it."""
    step = max(1, len(samples) // count)
    return list(samples[turn % step :: step][-count:])
