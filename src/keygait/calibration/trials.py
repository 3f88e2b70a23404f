"""The trials that every calibration and audit is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from keygait.scoring.stored import AnyScorer, Kept, Pooled

PROBES = 5
People = Sequence[Sequence[Kept]]


@dataclass(frozen=True)
class Group:
    """People who are one another's impostors. `owners` gives each probe's template, or -1.

    `share` weighs the group's impostor trials against those of other groups.
    """

    templates: Sequence[Pooled]
    probes: Sequence[Kept]
    owners: NDArray[np.intp]
    share: float = 1.0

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
        return cls.of(scorer, [own[:enrol] for own in able], probes)

    @property
    def genuine(self) -> NDArray[np.bool_]:
        """Which trials [template, probe] set a person against their own template."""
        genuine: NDArray[np.bool_] = self.owners == np.arange(len(self.templates))[:, None]
        return genuine


# Groups recorded under like conditions, whose impostor scores are pooled by their shares.
Setting = Sequence[Group]
