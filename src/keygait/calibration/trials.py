"""The trials that every calibration and audit is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from keygait.calibration.same_text import comparable
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import AnyScorer, Kept, Pooled

PROBES = 5
People = Sequence[Sequence[Kept]]


@dataclass(frozen=True)
class Group:
    """People who are one another's impostors. `owners` gives each probe's template, or -1.

    `share` weighs the group's impostor trials against those of other groups. Where `met`
    [person, person] is given, only those pairs give impostor trials. `scorer` replaces the one
    that the other groups share.
    """

    templates: Sequence[Pooled]
    probes: Sequence[Kept]
    owners: NDArray[np.intp]
    share: float = 1.0
    met: NDArray[np.bool_] | None = None
    scorer: AnyScorer | None = None

    @classmethod
    def of(cls, scorer: AnyScorer, enrolments: People, probes: People, share: float = 1.0) -> Self:
        """From each person's samples to enrol, and the same people's samples to probe with."""
        owners = np.repeat(np.arange(len(probes)), [len(own) for own in probes])
        templates = [scorer.pool(own) for own in enrolments]
        return cls(templates, [probe for own in probes for probe in own], owners, share)

    @classmethod
    def in_time_order(cls, scorer: AnyScorer, people: People, enrol: int) -> Self:
        """The first `enrol` samples of everyone who has more enrol, and their last ones probe."""
        able = [own for own in people if len(own) > enrol]
        probes = [own[enrol:][-PROBES:] for own in able]
        group = cls.of(scorer, [own[:enrol] for own in able], probes)
        return group.among_comparable([scorer.pool(own) for own in able])

    def among_comparable(self, templates: Sequence[Pooled] = ()) -> Self:
        """For a site's own people, whose fixed texts may differ."""
        return replace(self, met=comparable(templates or self.templates))

    def scores(self, scorer: AnyScorer) -> Floats:
        """Scores [template, probe], with NaN for what is no trial."""
        scores = (self.scorer or scorer).compare(self.templates, self.probes)
        if self.met is not None:
            scores[~(self.met[:, self.owners] | self.genuine)] = np.nan
        return scores

    @property
    def pairs(self) -> int:
        """How many pairs of people meet."""
        people = len(self.templates)
        return people * (people - 1) // 2 if self.met is None else int(self.met.sum()) // 2

    @property
    def genuine(self) -> NDArray[np.bool_]:
        """Which trials [template, probe] set a person against their own template."""
        genuine: NDArray[np.bool_] = self.owners == np.arange(len(self.templates))[:, None]
        return genuine


# Groups recorded under like conditions, whose impostor scores are pooled by their shares.
Setting = Sequence[Group]


def by_label(people: Sequence[Mapping[str | None, Sequence[Kept]]]) -> dict[str | None, People]:
    """For free typing and for each fixed text, the people who have two or more samples of it."""
    found: dict[str | None, list[Sequence[Kept]]] = {}
    for person in people:
        for label, own in person.items():
            found.setdefault(label, []).extend([own] if len(own) >= 2 else [])
    return dict(found)
