"""The JSON documents of a bundle. Their shape is a released format."""

from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from keygait.calibration.conditions import CONDITIONS
from keygait.scoring.comparison import ComparisonName

FORMAT = 1
RHYTHM_FEATURES = "rhythm"

Coefficients = Annotated[list[float], Field(min_length=CONDITIONS, max_length=CONDITIONS)]


class _Document(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Manifest(_Document):
    """How to run the network. `length` is the fixed input length, for networks that have one."""

    format: Literal[1]
    model_id: str
    features: str
    length: Annotated[int, Field(ge=1, le=10_000)] | None
    comparison: ComparisonName


class Levels(_Document):
    """For each of some falling error rates, the coefficients of the level that gives it."""

    rates: Annotated[list[Annotated[float, Field(gt=0)]], Field(min_length=2)]
    coefficients: list[Coefficients]

    @model_validator(mode="after")
    def _rates_fall(self) -> Self:
        if len(self.rates) != len(self.coefficients) or self.rates != sorted(self.rates)[::-1]:
            raise ValueError("rates must fall, each with its coefficients")
        return self

    def at(self, rate: float, terms: NDArray[np.float64]) -> float:
        """The level for a rate within range, under conditions `terms`."""
        # A stricter rate never gets a lower level, whatever noise the fit holds.
        levels = np.maximum.accumulate(np.array(self.coefficients) @ terms)
        return float(np.interp(-np.log(rate), -np.log(self.rates), levels))


class Crowd(_Document):
    """What `crowd_norm` needs: how many neighbours count, and where its two penalties begin."""

    top: Annotated[int, Field(ge=1)]
    crowded: float
    familiar: float


class Calibration(_Document):
    """From raw scores to decisions, on one kind of device.

    With c the trial's `conditions` and s its score, normalised if `crowd` is set, the
    log-likelihood ratio is `(slope @ c) * s + offset @ c`. `thresholds` give the s that impostors
    reach at each rate, and `tail @ c` is that for one in a hundred.
    """

    people: int
    slope: Coefficients
    offset: Coefficients
    crowd: Crowd | None
    tail: Coefficients
    thresholds: Levels
    alarms: Levels
