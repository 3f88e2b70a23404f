"""How well a linear classifier tells groups of people apart from their embeddings."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from keygait.metrics import Interval
from keygait.scoring.stored import Points

FOLDS = 5
_PENALTIES = np.logspace(0, 5, 11)
_AUCS = np.linspace(0, 1, 10_001)


def held_out_auc(points: Points, groups: NDArray[np.str_]) -> Interval:
    """The AUC on people whom the classifier has not seen, with a 95% interval.

    `points` has a row a person, and every group needs `FOLDS` people. With more than two groups,
    it is the mean AUC of each group against the rest.
    """
    members = groups[:, None] == np.unique(groups)
    classifier = make_pipeline(StandardScaler(), RidgeCV(_PENALTIES))
    aucs = []
    for seen, unseen in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(points, groups):
        classifier.fit(points[seen].astype(np.float64), members[seen].astype(np.float64))
        scores = classifier.predict(points[unseen].astype(np.float64))
        aucs.append(list(map(roc_auc_score, members[unseen].T, scores.T)))
    each = zip(np.mean(aucs, axis=0), members.sum(axis=0), strict=True)
    intervals = [_interval(auc, inside, len(groups) - inside) for auc, inside in each]
    return Interval(*np.mean(intervals, axis=0).tolist())


def _interval(auc: float, inside: int, outside: int) -> tuple[float, float, float]:
    """Newcombe's score interval, which stays wide when a few people are parted perfectly."""
    shape = (1 - _AUCS) / (2 - _AUCS) + _AUCS / (1 + _AUCS)
    variance = _AUCS * (1 - _AUCS) * (1 + ((inside + outside) / 2 - 1) * shape) / (inside * outside)
    # In cross-validation each of two people trains the other's classifier, which can double it.
    plausible = _AUCS[np.abs(_AUCS - auc) <= ndtri(0.975) * np.sqrt(2 * variance)]
    return auc, plausible.min(initial=auc), plausible.max(initial=auc)
