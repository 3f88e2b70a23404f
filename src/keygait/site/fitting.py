"""Fit thresholds to a site's people: the one way for a store, a table and a class."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np

from keygait.calibration.documents import Calibration
from keygait.calibration.fitting import backed_rate
from keygait.calibration.rivals import Weights
from keygait.keystrokes.sample import DEVICES
from keygait.model.judgement import Label
from keygait.model.model import Model
from keygait.scoring.comparison import unit
from keygait.scoring.stored import AnyScorer, Kept, Points
from keygait.site import levels
from keygait.site.adaptation import fit_adaptation
from keygait.site.bundles import rhythm_scorer
from keygait.site.fit import Fit, Kind, SiteModel, Summary
from keygait.site.measurement import NOT_MEASURED, ErrorRates, Rate
from keygait.site.screening import screen
from keygait.site.trials import HeldOut, Meeting, Places, Trials

Person = Mapping[Label, Sequence[Kept]]
"""One person's samples on one kind of device, by label and in time order."""

FEWEST_PEOPLE = 10
# Honest people now and then get set aside, which must not hold up a site of ten.
_SPARED = 3
# With fewer, the bundle's scores stay as they are, and its thresholds can only rise.
_FEWEST_FOR_RIVALS = 15
_FEWEST_FOR_ADAPTATION = 40
_FIRST_SAMPLES, _LAST_SAMPLES = 10, 30
# The bundle counts as this many people, where the site's would be more lenient than it is.
_BUNDLE_PEOPLE = 4
# The weights of a template's crowding and of a probe's, and the floor. The first is the default.
_WEIGHTS = (
    *((*pair, 0.15) for pair in ((0.15, 0.15), (0.3, 0.35), (0.6, 0.3), (0.5, 0.6), (0.8, 0.6))),
    *((*pair, 1e-6) for pair in ((0.3, 0.3), (0.3, 0.7), (0.7, 0.7))),
)
_RATES_TO_CHOOSE_BY = np.array([0.05, 0.02, 0.01, 0.005])


@dataclass
class SiteFit:
    """Without `rivals` it holds nobody's embedding, so its model can be written as a bundle.

    `members` has the point of each rival, by their place among the people who were added.
    `uncounted` says, where a kind has too few people, how many of its accounts did not count.
    """

    base: Model
    rivals: bool = True
    adapt: bool = True
    fits: dict[Kind, Fit] = field(default_factory=dict)
    members: dict[Kind, dict[int, Points]] = field(default_factory=dict)
    uncounted: dict[Kind, int] = field(default_factory=dict)

    @property
    def model(self) -> SiteModel:
        members = {kind: list(own.values()) for kind, own in self.members.items()}
        return SiteModel(self.base, list(self.fits.values()), members)

    def add(self, kind: Kind, people: Sequence[Person]) -> None:
        """Fit one kind, if enough of these people have it. They should come in a fair order."""
        scorer, accounts = self.base.scorer(kind.label), _accounts(kind, people)
        places = list(accounts)[: most_people(kind)]
        if len(places) < FEWEST_PEOPLE or not scorer.devices:
            return
        kept = [places[at] for at in screen(scorer, [accounts[each] for each in places])]
        set_aside = len(places) - len(kept)
        if len(kept) + _SPARED < FEWEST_PEOPLE:
            self.uncounted[kind] = set_aside - _SPARED
            return
        prior = scorer.calibrations[scorer.nearest(kind.device)]
        meeting = Meeting(scorer.raw, [accounts[place] for place in kept], prior)
        fit = self.fits[kind] = _fit(self.base, kind, meeting, set_aside, self.rivals, self.adapt)
        if fit.rivals:
            self.members[kind] = dict(zip(kept, meeting.points, strict=True))

    def carry_over(self, earlier: Iterable[Fit] = ()) -> None:
        """Make each kind that has too few people as much stricter as another fit had to be.

        That is its own fit under an `earlier` model or, for fixed text, the fit of free typing.
        """
        for fit in earlier:
            self._carry(fit.summary.kind, fit)
        for device in DEVICES:
            self._carry(Kind(device, True), self.fits.get(Kind(device, False)))

    def _carry(self, kind: Kind, source: Fit | None) -> None:
        prior = self.base.scorer(kind.label).calibrations.get(kind.device)
        if kind not in self.fits and prior and source and source.strictness > 0:
            self.fits[kind] = Fit(
                summary=Summary(*kind, "carried", source.summary.people),
                calibration=levels.raised(prior, source.strictness * levels.tenfold(prior)),
                strictness=source.strictness,
            )


class _Way(NamedTuple):
    """A way to score, and its trials."""

    trials: HeldOut
    weights: Weights | None = None
    adapted: bool = False


def fit_site(
    model: Model, people: Sequence[Person], *, rivals: bool = True, adapt: bool = True
) -> SiteFit:
    """Fit each kind of device and text that enough of these people have."""
    site = SiteFit(model, rivals, adapt)
    for device, fixed_text in product(DEVICES, (False, True)):
        site.add(Kind(device, fixed_text), people)
    site.carry_over()
    return site


def most_people(kind: Kind) -> int:
    """A trial of a fixed text runs a network, so fewer people are taken."""
    return 140 if kind.fixed_text else 400


def _accounts(kind: Kind, people: Sequence[Person]) -> dict[int, Sequence[Kept]]:
    """Of a person's fixed texts, the one that most people have counts, or else the shortest."""
    typists = Counter(label for person in people for label in person)
    found: dict[int, Sequence[Kept]] = {}
    for place, person in enumerate(people):
        texts = [
            ((-typists[label], own[-1].keystrokes, label), own)
            for label, own in person.items()
            if own and Kind(own[0].device, label is not None) == kind
        ]
        if texts:
            (_, length, _), own = min(texts, key=lambda text: text[0])
            own = [each for each in own if each.keystrokes == length or not kind.fixed_text]
            found[place] = [*own[:_FIRST_SAMPLES], *own[_FIRST_SAMPLES:][-_LAST_SAMPLES:]]
    return found


def _fit(
    model: Model, kind: Kind, meeting: Meeting, set_aside: int, rivals: bool, adapt: bool
) -> Fit:
    people, prior, rung = len(meeting.people), meeting.prior, levels.usual_rung(meeting.prior)
    has_thresholds = kind.device in model.scorer(kind.label).devices
    bundled = way = _Way(meeting.held_out(lambda _: (meeting.scorer, None)))
    over_bundle = levels.rises(bundled.trials, None, meeting)[0]
    if has_thresholds and people < _FEWEST_FOR_RIVALS:
        calibration = levels.raised(prior, np.maximum(over_bundle, 0))
    else:
        way = _best(_ways(model, kind, meeting, bundled, rivals, adapt), people)
        rises = levels.rises(way.trials, way.weights, meeting)
        if has_thresholds:
            rises += _doubt(meeting, max(-over_bundle[rung], 0))
        # Crowding grows with length as scores do, and so takes back a part of that growth.
        taken = way.weights.template + way.weights.probe if way.weights else 0
        expected = -0.4 * taken * np.array(prior.tail) * (not kind.fixed_text)
        calibration = levels.refitted(prior, way.trials.terms, rises, expected)
        rise = calibration.tail[0] - prior.tail[0]
        calibration = levels.with_ratios(calibration, rise, way.trials, way.weights, people)

    as_bundled = kind.fixed_text or (way.trials is bundled.trials)
    changes: dict[str, object] = {"people": people, "crowd": prior.crowd if as_bundled else None}
    if not has_thresholds:
        backed = backed_rate(prior.thresholds.rates, people * (people - 1) // 2)
        changes["backed_fmr"] = min(backed, prior.thresholds.rates[rung])
    matrix = fit_adaptation(_points(meeting)) if way.adapted else None
    summary = Summary(
        *kind,
        basis="measured" if meeting.measured else "simulated",
        people=people,
        set_aside=set_aside,
        own_thresholds=way.weights is not None,
        adapted=way.adapted,
        before=_rates(bundled, prior, prior) if has_thresholds else NOT_MEASURED,
        after=_rates(way, prior, calibration),
    )
    return Fit(
        summary=summary,
        calibration=calibration.model_copy(update=changes),
        strictness=max(0.0, over_bundle[rung] / levels.tenfold(prior)) * has_thresholds,
        as_bundled=as_bundled,
        rivals=(meeting.closeness(matrix), way.weights) if way.weights else None,
        adaptation=None if matrix is None else matrix.astype("<f2").tobytes(),
    )


def _doubt(meeting: Meeting, leniency: float) -> float:
    """The part of a fall in the bundle's threshold that the evidence does not support."""
    if not meeting.measured:
        return leniency
    return min(leniency, levels.tenfold(meeting.prior) / 2) * _BUNDLE_PEOPLE / len(meeting.people)


def _ways(
    model: Model, kind: Kind, meeting: Meeting, bundled: _Way, rivals: bool, adapt: bool
) -> list[_Way]:
    """The ways that this many people can try, the default first."""
    people, points = len(meeting.people), _points(meeting)
    rivals = rivals and people >= _FEWEST_FOR_RIVALS

    def teach(taught: Places | None) -> tuple[AnyScorer, Points | None]:
        matrix = None if taught is None else fit_adaptation([points[at] for at in taught])
        return rhythm_scorer(model, kind.device, None, matrix), matrix

    # The bundle's cohort gives way to the rivals, and says nothing of another kind of device.
    keep = kind.fixed_text or (not rivals and kind.device in model.devices)
    ways = [bundled if keep else _Way(meeting.held_out(lambda _: teach(None)))]
    can_adapt = adapt and not kind.fixed_text and model.bundle.manifest.comparison == "cosine"
    if can_adapt and people >= _FEWEST_FOR_ADAPTATION and bundled.trials.owners:
        ways.append(_Way(meeting.held_out(teach), adapted=True))
    if not rivals:
        return ways
    return [
        way._replace(weights=Weights(template=template * scale, probe=probe * scale, floor=floor))
        for way in ways
        for scale in [_scale(way.trials.impostors[0])]
        for template, probe, floor in _WEIGHTS
    ]


def _best(ways: Sequence[_Way], people: int) -> _Way:
    """The way that rejects the fewest held-out owners. The default stays unless that is clear."""
    rejected = []
    for trials, weights, _ in ways:
        if trials.owners is None:
            return ways[0]
        reached = np.quantile(trials.impostors[0].beyond_tail(weights), 1 - _RATES_TO_CHOOSE_BY)
        rejected.append((trials.owners.beyond_tail(weights)[:, None] < reached).mean())
    rejected[0] -= 0.1 * np.sqrt(rejected[0] * (1 - rejected[0]) / people)
    return ways[int(np.argmin(rejected))]


def _scale(impostors: Trials) -> float:
    """How much of a score one unit of cosine is worth."""
    return float(impostors.raw.std() / (impostors.cosine.std() + 1e-9))


def _points(meeting: Meeting) -> list[Points]:
    return [unit(meeting.scorer.points(own)) for own in meeting.people]


def _rates(way: _Way, prior: Calibration, calibration: Calibration) -> ErrorRates:
    """The held-out trials that pass a calibration, when 1% is asked."""
    rise = way.trials.terms[0] @ (np.array(calibration.tail) - prior.tail)
    impostors, owners = way.trials.impostors[0], way.trials.owners
    return ErrorRates(
        Rate.of(impostors.beyond_tail(way.weights) >= rise, impostors.victim, impostors.typist),
        owners and Rate.of(owners.beyond_tail(way.weights) >= rise, owners.victim),
    )
