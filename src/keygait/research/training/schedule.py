"""How long and how fast a network learns: the `[schedule]` table of a recipe."""

import math
from typing import Literal

from pydantic import Field

from keygait.research.recipe_files import Section

_WARM_UP = 0.1


class Schedule(Section):
    """AdamW's settings. With no weight decay it is Adam."""

    seed: int = Field(default=0, ge=0, lt=2**32)
    steps: int = Field(ge=1)
    validate_every: int = Field(default=100, ge=1)
    learning_rate: float = Field(default=1e-3, gt=0)
    weight_decay: float = Field(default=0.0, ge=0)
    shape: Literal["constant", "one-cycle"] = "constant"
    gradient_clip: float | None = Field(default=None, gt=0)
    keep: Literal["best", "last"] = "best"
    compile: bool = False
    mixed_precision: bool = True
    cpu_bfloat16: bool = False
    cuda_graph: bool = True

    def rate_at(self, step: int) -> float:
        """The learning rate of a step counted from 0. One cycle is a ramp, then a half cosine."""
        if self.shape == "constant":
            return self.learning_rate
        done = (step + 0.5) / self.steps
        if done < _WARM_UP:
            return self.learning_rate * done / _WARM_UP
        return self.learning_rate * math.cos(math.pi / 2 * (done - _WARM_UP) / (1 - _WARM_UP)) ** 2
