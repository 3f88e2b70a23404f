"""What a bundle stores of a calibration."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from keygait.calibration.conditions import CONDITIONS, Lengths
from keygait.scoring.normalisation import Crowd
from keygait.scoring.stored import Document

Coefficients = Annotated[list[float], Field(min_length=CONDITIONS, max_length=CONDITIONS)]


def people_needed(fmr: float) -> int:
    """The fewest people among whose pairs three false matches are expected at this rate."""
    return math.ceil((1 + math.sqrt(1 + 24 / fmr)) / 2 - 1e-9)


class Levels(Document):
    """For each of some falling error rates, the coefficients of the level that gives it."""

    rates: Annotated[list[Annotated[float, Field(gt=0)]], Field(min_length=2)]
    coefficients: list[Coefficients]

    @model_validator(mode="after")
    def _rates_fall(self) -> Self:
        if len(self.rates) != len(self.coefficients) or self.rates != sorted(self.rates)[::-1]:
            raise ValueError("rates must fall, each with its coefficients")
        return self


class Calibration(Document):
    """From one scorer's raw scores to decisions, on one kind of device.

    With c the trial's `conditions` and s its score, normalised if `crowd` is set, the
    log-likelihood ratio is `(slope @ c) * s + offset @ c`. `thresholds` give the s that impostors
    reach at each rate, and `tail @ c` is that for one in a hundred. Below `backed_fmr` the
    calibration trials were too few to promise a rate. One step of a watch counts at most
    `most_evidence` against the person, so that one odd stretch raises no alarm.

    The defaults are the values that bundles of format 1 left unwritten.
    """

    people: int
    slope: Coefficients
    offset: Coefficients
    crowd: Crowd | None
    tail: Coefficients
    thresholds: Levels
    alarms: Levels
    backed_fmr: float = 0.0
    lengths: Lengths = Lengths()
    most_evidence: float = 5.0

    @property
    def lowest_fmr(self) -> float:
        """The lowest rate that the calibration data support."""
        return max(self.backed_fmr, self.thresholds.rates[-1])
