"""Which accesses enrol, and which probes are set against which templates."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from keygait.errors import KeygaitError

Access = TypeVar("Access")
Embedding = TypeVar("Embedding")
Population = Mapping[str, Sequence[Access]]

PROBES = 5
# With fewer people, one impostor probe each gives too few trials to measure low rates.
MANY_PEOPLE = 200


@dataclass(frozen=True)
class Trials(Generic[Access]):
    """Everyone's enrolment, all probes, and masks over the [person, probe] score matrix."""

    people: list[str]
    enrolments: list[Sequence[Access]]
    probes: list[Access]
    owners: NDArray[np.intp]
    genuine: NDArray[np.bool_]
    impostor: NDArray[np.bool_]

    def split(self, scores: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The genuine and the impostor scores of a [person, probe] matrix, a row a person."""
        rows = len(self.people)
        return scores[self.genuine].reshape(rows, -1), scores[self.impostor].reshape(rows, -1)

    @cached_property
    def impostors(self) -> NDArray[np.intp]:
        """Whose probe each impostor trial uses, in the shape that `split` gives."""
        return self.split(np.broadcast_to(self.owners, self.impostor.shape))[1]

    def embedded(self, embed: Callable[[list[Access]], Iterable[Embedding]]) -> "Trials[Embedding]":
        """The same trials, after one call of `embed` on all the accesses."""
        done = iter(embed([*(access for own in self.enrolments for access in own), *self.probes]))
        enrolments = [list(islice(done, len(own))) for own in self.enrolments]
        return Trials(
            self.people, [*enrolments], list(done), self.owners, self.genuine, self.impostor
        )

    def all_pairs(self) -> Self:
        """Every probe against every template, as identification needs."""
        return replace(self, impostor=~self.genuine)


def make_trials(people: Population[Access], enrol: int, probes: int = PROBES) -> Trials[Access]:
    """The first `enrol` accesses enrol and the last `probes` are genuine probes.

    Every other person's last access is an impostor probe; among fewer than 200 people, all of
    their probes are.
    """
    if len(people) < 2:
        raise KeygaitError(f"trials need at least 2 people; found {len(people)}")
    most = min(map(len, people.values())) - probes
    if not 1 <= enrol <= most:
        raise KeygaitError(
            f"cannot enrol with {enrol} samples: someone has only {most + probes}, "
            f"and the last {probes} are probes"
        )
    owners = np.repeat(np.arange(len(people)), probes)
    genuine = owners == np.arange(len(people))[:, None]
    is_last = np.arange(len(owners)) % probes == probes - 1
    return Trials(
        people=list(people),
        enrolments=[accesses[:enrol] for accesses in people.values()],
        probes=[access for accesses in people.values() for access in accesses[-probes:]],
        owners=owners,
        genuine=genuine,
        impostor=~genuine & (is_last | (len(people) < MANY_PEOPLE)),
    )
