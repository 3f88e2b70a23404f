"""The fields of a recipe with `kind = "distance"`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from keygait.research.recipe_files import Section, TablePath
from keygait.research.training.schedule import Schedule

NetworkName = Literal["transformer", "transformer-released", "typenet", "cnn-rnn"]
LossName = Literal["triplet", "contrastive", "softmax"]
Mining = Literal["random", "semi-hard", "hard"]
Output = Literal["softmax", "sigmoid"]

_BRANCH_HEADS = {"transformer": 5, "transformer-released": 10}


class Network(Section):
    """Which network, and how many keystrokes it reads. Only `transformer` has an `output`."""

    name: NetworkName
    length: int = Field(default=50, ge=2, le=500)
    output: Output | None = None

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if self.output and self.name != "transformer":
            raise ValueError(f"{self.name} has no choice of output")
        if self.length % (heads := _BRANCH_HEADS.get(self.name, 1)):
            raise ValueError(f"length must be a multiple of {heads}, for the heads of {self.name}")
        return self


class Loss(Section):
    """Every loss sees the same batch: `triplets` anchors, positives and negatives a process."""

    name: LossName = "triplet"
    margin: float = Field(default=1.0, gt=0)
    mining: Mining = "random"
    triplets: int = Field(default=1024, ge=1, le=16_384)

    @model_validator(mode="after")
    def _has_negatives_to_mine(self) -> Self:
        if self.name == "softmax" and self.mining != "random":
            raise ValueError("the softmax loss has no negatives to mine")
        return self


class Data(Section):
    """Two tables of different people. `credit` goes on the card: their source and licence."""

    train: TablePath
    validation: TablePath
    credit: str = "Not stated."


class DistanceRecipe(Section):
    network: Network
    data: Data
    loss: Loss = Loss()
    schedule: Schedule
