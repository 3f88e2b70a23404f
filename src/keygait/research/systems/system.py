"""The interface that every research system shares: a scorer that can also be fitted."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

from keygait.research.protocols.trials import Population
from keygait.scoring.scorer import Access, Floats, Scorer, Template

Matcher = Callable[[Sequence[Template]], Floats]
"""Scores [template, access] for accesses that were fixed beforehand."""


class System(Scorer[Access, Template]):
    """Fit on a background population, enrol a person, score an access against a template.

    Settings are keyword arguments of the constructor.
    """

    revision: str = ""
    """Names whatever besides the code, settings and data decides the scores, such as weights."""

    def fit(self, background: Population[Access]) -> None:
        """Learn what is shared between people. Systems that share nothing need not override it."""

    def scorer(self, accesses: Sequence[Access]) -> Matcher[Template]:
        """`score_matrix` on fixed accesses, such as a cohort's, to be called many times."""
        return lambda templates: self.score_matrix(templates, accesses)


class BatchSystem(System[Access, Template]):
    """A system that scores in batches, so that one trial is just the smallest batch."""

    def score(self, template: Template, access: Access) -> float:
        return float(self.score_matrix([template], [access])[0, 0])

    @abstractmethod
    def score_matrix(self, templates: Sequence[Template], accesses: Sequence[Access]) -> Floats:
        """Scores [template, access]. None may depend on what else is in the batch."""


class TwoStageSystem(BatchSystem[Access, Template]):
    """A system that does its work on the accesses once, whatever templates they then meet."""

    def score_matrix(self, templates: Sequence[Template], accesses: Sequence[Access]) -> Floats:
        return self.scorer(accesses)(templates)

    @abstractmethod
    def scorer(self, accesses: Sequence[Access]) -> Matcher[Template]: ...
