"""The world model, from which the four GMM systems start."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from keygait.research.protocols.trials import Population
from keygait.research.systems.frames import Floats, Frames, FrontEnd, Recording
from keygait.research.systems.gmm.mixture import Mixture, log_likelihoods
from keygait.research.systems.system import Matcher, TwoStageSystem

# Far more than the world model's parameters need; further frames only cost time.
_MOST_FRAMES = 200_000
_GAUSSIANS_FOR_A_KEY = 4


@dataclass(kw_only=True)
class WorldModel:
    """Settings and training of the background's mixture. The defaults are the paper's Table 2.

    With `keyed`, each common key has a mixture of its own, by default of 4 Gaussians.
    """

    gaussians: PositiveInt | None = None
    rounds: PositiveInt = 25
    floor: PositiveFloat = 0.6
    keyed: bool = False
    seed: NonNegativeInt = 0

    def train_world(self, background: Population[Recording]) -> None:
        self.front_end = FrontEnd(background, self.keyed)
        frames = self.frames([access for person in background.values() for access in person])
        chosen = np.random.default_rng(self.seed).permutation(len(frames.values))[:_MOST_FRAMES]
        self.world = self.train_mixture(
            Frames(frames.values[chosen], frames.groups[chosen]),
            self.gaussians or (_GAUSSIANS_FOR_A_KEY if self.keyed else 100),
        )

    def train_mixture(self, frames: Frames, gaussians: int) -> Mixture:
        groups = self.front_end.groups
        return Mixture.train(frames, groups, gaussians, self.rounds, self.floor, self.seed)

    def frames(self, accesses: Sequence[Recording]) -> Frames:
        return Frames.join([self.front_end(access) for access in accesses])

    def centred_statistics(self, accesses: Sequence[Recording]) -> tuple[Floats, Floats]:
        """Counts [access, gaussian] and sums [access, gaussian, feature] under the world model.

        The sums are of (x - mean) / deviation. The Gaussians of all groups share one axis.
        """
        world = self.world
        each = [world.statistics(world.blocks(self.front_end(access))) for access in accesses]
        counts = np.array([statistics.counts for statistics in each], np.float32)
        sums = np.array([statistics.sums for statistics in each], np.float32)
        centred = ((sums - counts * world.means) / np.sqrt(world.variances)).astype(np.float32)
        return counts.reshape(len(each), -1), centred.reshape(len(each), -1, sums.shape[-1])


class MixtureSystem(WorldModel, TwoStageSystem[Recording, Mixture]):
    """A mixture for each client. The score is the mean log-likelihood ratio to the world model."""

    def fit(self, background: Population[Recording]) -> None:
        self.train_world(background)

    def scorer(self, accesses: Sequence[Recording]) -> Matcher[Mixture]:
        frames = [self.front_end(access) for access in accesses]
        world = log_likelihoods([self.world], frames)
        return lambda templates: log_likelihoods(templates, frames) - world
