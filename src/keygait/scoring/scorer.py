"""The interface that the product's scorers and every research system share.

A scorer for the product is a `stored.StoredScorer`, and `Model` picks it.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Access = TypeVar("Access")
Template = TypeVar("Template")
Floats = NDArray[np.float64]


class Scorer(ABC, Generic[Access, Template]):
    """Enrols a person, and scores an access against their template. Higher means more alike.

    An access is a `Sample` of keystrokes or, in research, an array [frame, feature] of speech.
    """

    @abstractmethod
    def enrol(self, accesses: Sequence[Access], /) -> Template:
        """Make one person's template, changing nobody else's."""

    @abstractmethod
    def score(self, template: Template, access: Access, /) -> float:
        """Score one access against one template."""

    def score_matrix(self, templates: Sequence[Template], accesses: Sequence[Access], /) -> Floats:
        """Scores [template, access]. Override it where work can be shared between trials."""
        scores = [[self.score(template, access) for access in accesses] for template in templates]
        return np.array(scores, dtype=np.float64).reshape(len(templates), len(accesses))
