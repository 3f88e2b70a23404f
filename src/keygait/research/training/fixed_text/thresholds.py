"""Calibrate the fixed-text scorer against impostors who type the same text as the owner."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import cast

import numpy as np

from keygait.calibration.conditions import Lengths
from keygait.calibration.fitting import fit_calibration
from keygait.calibration.logistic import fit_logistic
from keygait.calibration.trials import Group
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.research.networks.fixed_text import LONGEST_TEXT
from keygait.research.training.fixed_text.practice import as_logins
from keygait.research.training.fixed_text.repeats import Repeats, Times, TooFewRepeatsError
from keygait.scoring.embedder import open_network
from keygait.scoring.fixed_text import Entries, FixedTextScorer, FixedTextSettings
from keygait.site.bundles import with_fixed_text_calibration

_ENROLMENTS = (1, 2, 5, 10, 20)
_LENGTHS = (8, 12, 18, LONGEST_TEXT)
_PEOPLE, _PROBES, _TEXTS = 24, 2, 5
_SPANS = Lengths(usual=12, template=(8, 320), probe=(8, LONGEST_TEXT))


def with_fixed_text(
    model: Model,
    network: bytes,
    own_keyboards: Repeats,
    shared_keyboard: Repeats | None,
    share: float,
) -> Model:
    """The model with a fixed-text scorer, calibrated for physical keyboards.

    A `share` of the impostors come from `shared_keyboard`. Half of the others have their holds
    moved towards the owner's, as one keyboard would move them.
    """
    bundle = replace(model.bundle, fixed_text_network=network)
    scorer = FixedTextScorer(open_network(network), FixedTextSettings(), model.raw)
    random = np.random.default_rng(0)
    settings = []
    for case in _cases():
        shared = _groups(scorer, shared_keyboard, case, share, random) if shared_keyboard else []
        if own := _groups(scorer, own_keyboards, case, 1 - share * bool(shared), random):
            settings.append(own + shared)
    weight = _rhythm_weight(scorer, [group for setting in settings for group in setting[::3]])
    scorer = replace(scorer, settings=FixedTextSettings(rhythm_weight=weight))
    sizes = [len(people) for people in (own_keyboards, shared_keyboard) if people]
    calibration = fit_calibration(scorer, settings, sizes, lengths=_SPANS)
    model = Model(bundle.with_document("fixed_text", scorer.settings))
    return with_fixed_text_calibration(model, "physical", calibration)


def _cases() -> Iterator[tuple[int, int, slice]]:
    """The entries enrolled, the length of the text, and which entries have no holds."""
    yield from product(_ENROLMENTS, _LENGTHS, [slice(0)])
    yield from product((1, 5), (8, 18), [slice(None)])
    yield from product((1, 5), (12,), [slice(-_PROBES), slice(-_PROBES, None)])


def _groups(
    scorer: FixedTextScorer,
    repeats: Repeats,
    case: tuple[int, int, slice],
    share: float,
    random: np.random.Generator,
) -> list[Group]:
    """A group for each of some texts, which together weigh `share`."""
    enrolled, length, no_holds = case
    groups = []
    for text in range(round(2 * _TEXTS * share)):
        try:
            typed = repeats.draw(min(_PEOPLE, len(repeats)), enrolled + _PROBES, length, random)
        except TooFewRepeatsError:
            break
        typed = as_logins(typed, enrolled, random, one_keyboard=text % 2 == 1)
        typed[:, no_holds, :, 0] = np.nan
        kept = [scorer.keep([_sample(entry) for entry in own]) for own in typed]
        enrolments, probes = [own[:enrolled] for own in kept], [own[enrolled:] for own in kept]
        groups.append(Group.of(scorer, enrolments, probes))
    return [replace(group, share=share / len(groups)) for group in groups]


def _sample(times: Times) -> Sample:
    press = np.cumsum(np.pad(times[:-1, 1], (1, 0)), dtype=np.float64)
    return Sample.from_arrays(press, press + times[:, 0], np.zeros(len(press)))


def _rhythm_weight(scorer: FixedTextScorer, groups: Sequence[Group]) -> float:
    """What the rhythm's cosine adds to the network's score, by logistic regression."""
    genuine, impostor = [], []
    for group in groups:
        templates, probes = (cast(list[Entries], side) for side in (group.templates, group.probes))
        cosines = scorer.points(templates) @ scorer.points(probes).T
        both = np.stack([scorer.aligned(templates, probes), cosines], 2)
        genuine.append(both[group.genuine])
        impostor.append(both[~group.genuine])
    (aligned, rhythm), _ = fit_logistic(np.concatenate(genuine), np.concatenate(impostor))
    return round(max(0.0, float(rhythm / aligned)), 2)
