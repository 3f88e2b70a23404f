"""The world model, with its means adapted to each client."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from keygait.research.systems.frames import Recording
from keygait.research.systems.gmm.mixture import Mixture
from keygait.research.systems.gmm.world import MixtureSystem


@dataclass(kw_only=True)
class GmmMap(MixtureSystem):
    """MAP adaptation with the paper's fixed `map_factor`, or with Reynolds' `relevance`."""

    map_rounds: PositiveInt = 5
    map_factor: Annotated[float, Field(ge=0, lt=1)] = 0.5
    relevance: PositiveFloat | None = None

    def enrol(self, accesses: Sequence[Recording]) -> Mixture:
        frames = self.frames(accesses)
        return self.world.adapt(frames, self.map_rounds, self.map_factor, self.relevance)
