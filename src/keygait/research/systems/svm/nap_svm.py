"""GMM supervectors, nuisance attribute projection and a linear SVM for each client."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat
from sklearn.model_selection import KFold
from sklearn.utils.extmath import randomized_svd

from keygait.errors import KeygaitError
from keygait.metrics import eer
from keygait.research.protocols.trials import Population, make_trials
from keygait.research.systems.frames import Floats, Recording
from keygait.research.systems.gmm.world import WorldModel
from keygait.research.systems.svm.client_svm import ClientSvms, SvmSystem

RANKS = (0, 1, 2, 4, 8, 16, 32, 64)
_FOLDS = 3
_CLIENTS_A_FOLD = 60


@dataclass(kw_only=True)
class NapSvm(WorldModel, SvmSystem[Recording]):
    """Removes the `rank` directions in which one person's accesses differ most.

    Without a `rank`, cross-validation over the background people chooses one. After `fit`,
    `nuisance` holds the directions and `rank_eers` the cross-validated EER of each rank.
    """

    relevance: PositiveFloat = 16.0
    rank: NonNegativeInt | None = None

    def learn(self, background: Population[Recording]) -> None:
        self.train_world(background)
        people = {name: self.supervectors(accesses) for name, accesses in background.items()}
        rank = self.rank
        if rank is None:
            self.rank_eers = self._cross_validate(people)
            rank = min(self.rank_eers, key=self.rank_eers.__getitem__)
        self.nuisance = nuisance_directions(list(people.values()), rank)

    def supervectors(self, accesses: Sequence[Recording]) -> Floats:
        """Each access's adapted means, less the world's, times √weight / deviation."""
        counts, sums = self.centred_statistics(accesses)
        scale = np.sqrt(self.world.weights.ravel()) / (counts + self.relevance)
        return np.asarray(sums * scale[..., None], np.float32).reshape(len(accesses), -1)

    def vectors(self, accesses: Sequence[Recording]) -> Floats:
        return project(self.supervectors(accesses), self.nuisance)

    def _cross_validate(self, people: dict[str, Floats]) -> dict[int, float]:
        # The people with the most accesses give the most telling trials.
        typical = max(2, int(np.median([len(vectors) for vectors in people.values()])))
        clients = [name for name, vectors in people.items() if len(vectors) >= typical]
        if len(clients) < 2 * _FOLDS:
            raise KeygaitError(
                f"choosing a rank needs {2 * _FOLDS} background people with several accesses; "
                "set rank instead"
            )
        size = people[clients[0]].shape[1]
        eers: dict[int, list[float]] = {rank: [] for rank in RANKS if rank < size}
        for _, fold in KFold(_FOLDS, shuffle=True, random_state=self.seed).split(clients):
            held = {clients[i]: list(people[clients[i]]) for i in fold[:_CLIENTS_A_FOLD]}
            rest = {name: vectors for name, vectors in people.items() if name not in held}
            enrol = min(5, typical // 2)
            trials = make_trials(held, enrol, probes=typical - enrol)
            nuisance = nuisance_directions(list(rest.values()), max(eers))
            negatives = np.array(self.choose_negatives({n: list(v) for n, v in rest.items()}))
            for rank, measured in eers.items():
                removed = nuisance[:rank]
                svms = ClientSvms(project(negatives, removed), self.c)
                trained = [svms.train(project(np.array(own), removed)) for own in trials.enrolments]
                scores = svms.scorer(project(np.array(trials.probes), removed))(trained)
                measured.append(eer(*trials.split(scores)))
        return {rank: float(np.mean(measured)) for rank, measured in eers.items()}


def nuisance_directions(people: Sequence[Floats], rank: int) -> Floats:
    """The top eigenvectors [rank, dimension] of the scatter around each person's own mean."""
    within = np.concatenate([vectors - vectors.mean(axis=0) for vectors in people])
    if rank >= within.shape[1]:
        raise KeygaitError(f"rank must be below the supervector's size, {within.shape[1]}")
    directions: Floats = randomized_svd(within, rank, random_state=0)[2] if rank else within[:0]
    return directions


def project(vectors: Floats, nuisance: Floats) -> Floats:
    return vectors - vectors @ nuisance.T @ nuisance
