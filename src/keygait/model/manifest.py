"""A bundle's manifest. Its shape is a released format."""

from typing import Annotated, Any, Literal

from pydantic import Field

from keygait.calibration.fusion import Fusion
from keygait.scoring.comparison import PRIOR_WEIGHT, ComparisonName
from keygait.scoring.stored import Document

FORMAT: Literal[2] = 2


class Manifest(Document):
    """How to run the networks and combine their scores.

    `length` is the fixed input length, for networks that have one. `touch_model_id` names the
    network for touch typing, if that is another one. `documents` hold the constants of the parts
    that have their own, such as the fixed-text scorer and document review, each under its name.

    The defaults are the values that bundles of format 1 left unwritten.
    """

    format: Literal[1, 2]
    model_id: str
    features: str
    length: Annotated[int, Field(ge=1, le=10_000)] | None
    comparison: ComparisonName
    touch_model_id: str | None = None
    prior_weight: Annotated[float, Field(ge=0)] = PRIOR_WEIGHT
    fusion: Fusion = Fusion()
    documents: dict[str, dict[str, Any]] = Field(default_factory=dict)
    checksums: dict[str, str] = Field(default_factory=dict)
