"""The three answers that a verification or a review can give."""

from enum import StrEnum


class Decision(StrEnum):
    """Inconclusive means that the evidence cannot carry a decision either way."""

    MATCH = "match"
    NO_MATCH = "no_match"
    INCONCLUSIVE = "inconclusive"

    @classmethod
    def at(cls, score: float, threshold: float | None) -> "Decision":
        if threshold is None:
            return cls.INCONCLUSIVE
        return cls.MATCH if score >= threshold else cls.NO_MATCH
