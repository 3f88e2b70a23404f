"""A GMM trained for each client alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from keygait.research.systems.frames import Recording
from keygait.research.systems.gmm.mixture import Mixture
from keygait.research.systems.gmm.world import MixtureSystem


@dataclass(kw_only=True)
class GmmMl(MixtureSystem):
    """Maximum likelihood. `client_gaussians` is by default 75, or 1 for each key with `keyed`."""

    client_gaussians: PositiveInt | None = None

    def enrol(self, accesses: Sequence[Recording]) -> Mixture:
        frames, world = self.frames(accesses), self.world
        own = self.train_mixture(frames, self.client_gaussians or (1 if self.keyed else 75))
        if not self.keyed:
            return own
        # A key that the client never typed has only the world's mixture, and so scores zero.
        typed = np.isin(np.arange(self.front_end.groups), frames.groups)[:, None, None]
        return Mixture(
            np.hstack([own.weights * typed, world.weights * ~typed]),
            np.hstack([own.means, world.means]),
            np.hstack([own.variances, world.variances]),
        )
