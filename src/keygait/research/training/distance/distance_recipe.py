"""The fields of a recipe with `kind = "distance"`. The defaults are those of the paper."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from keygait.research.networks.ends import Output
from keygait.research.networks.transformer import Closing
from keygait.research.own_code import OWN_CLASS
from keygait.research.recipe_files import Section, TablePath
from keygait.research.training.rhythm.rhythm_recipe import Calibrate
from keygait.research.training.schedule import Schedule
from keygait.scoring.comparison import ComparisonName

LossName = Literal["triplet", "contrastive", "softmax", "in-batch"]
Mining = Literal["random", "semi-hard", "hard"]

# The fields that only some networks have. A user's own network has `options` instead.
_SPECIAL_FIELDS = {
    "transformer": {
        *("layers", "dropout", "pooling", "closing", "start"),
        *("range_encoding", "channel_branch"),
    },
    "transformer-released": {"layers", "dropout"},
    "typenet": {"dropout", "pooling"},
    "cnn-rnn": {"dropout", "pooling"},
}
_BRANCH_HEADS = {"transformer": 5, "transformer-released": 10}


class Network(Section):
    """Which network, what it reads and how its embeddings are compared."""

    name: str
    length: int = Field(default=50, ge=2, le=500)
    features: Literal["paper", "portable", "released", "pairs"] | None = None
    inputs: Literal["raw", "scaled"] = "raw"
    key_width: int = Field(default=0, ge=0, le=256)
    output: Output | None = None
    comparison: ComparisonName = "mean-distance"
    layers: int = Field(default=10, ge=1, le=100)
    dropout: float | Literal["published"] = "published"
    pooling: Literal["published", "mean"] = "published"
    closing: Closing = "kernels"
    start: Literal["random", "near-identity"] = "random"
    range_encoding: bool = True
    channel_branch: bool = True
    options: dict[str, Any] = Field(default_factory=dict)

    @property
    def is_own(self) -> bool:
        return self.name not in _SPECIAL_FIELDS

    @property
    def title(self) -> str:
        """The name, without the path of a user's file."""
        return self.name.rpartition(":")[2]

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if self.is_own and not OWN_CLASS.fullmatch(self.name):
            raise ValueError(
                f"name must be one of {', '.join(_SPECIAL_FIELDS)}, or your own file.py:Class"
            )
        foreign = {"options", *_SPECIAL_FIELDS["transformer"]} - _SPECIAL_FIELDS.get(
            self.name, {"options"}
        )
        for field in sorted(foreign):
            default = Network.model_fields[field].get_default(call_default_factory=True)
            if getattr(self, field) != default:
                raise ValueError(f"{self.name} has no choice of {field}")
        if self.dropout != "published" and not 0 <= self.dropout < 1:
            raise ValueError('dropout must be from 0 to below 1, or "published"')
        if self.length % (heads := _BRANCH_HEADS.get(self.name, 1)):
            raise ValueError(f"length must be a multiple of {heads}, for the heads of {self.name}")
        if self.name == "transformer-released" and (self.key_width > 1 or self.features == "pairs"):
            raise ValueError(f"{self.name} reads five columns: no key_width above 1, and no pairs")
        return self


class Loss(Section):
    """A process draws `triplets` a step or, for the in-batch loss, `samples` of each of `people`.

    `teacher` is a bundle whose embeddings the network also learns to give, with weight `distil`.
    """

    name: LossName = "triplet"
    margin: float = Field(default=1.0, gt=0)
    mining: Mining = "random"
    triplets: int = Field(default=1024, ge=1, le=16_384)
    people: int = Field(default=32, ge=2, le=16_384)
    samples: int = Field(default=2, ge=2, le=15)
    scale: float = Field(default=16.0, gt=0)
    teacher: str | None = None
    distil: float = Field(default=10.0, gt=0)

    @model_validator(mode="after")
    def _has_negatives_to_mine(self) -> Self:
        if self.name in ("softmax", "in-batch") and self.mining != "random":
            raise ValueError(f"the {self.name} loss has no negatives to mine")
        return self


class Data(Section):
    """Tables of different people. `credit` goes on the card: their source and licence.

    With `windows`, a training person gives that many random runs of keystrokes, in place of the
    protocol's 15 samples. `shared_keyboard` serves only to calibrate.
    """

    train: TablePath
    validation: TablePath
    shared_keyboard: TablePath | None = None
    windows: int | None = Field(default=None, ge=15, le=10_000)
    credit: str = "Not stated."


class DistanceSchedule(Schedule):
    """With `muon`, Muon updates the network's larger matrices in place of AdamW."""

    muon: bool = False


class Learning(Section):
    """All that decides the weights, besides the data."""

    network: Network
    loss: Loss = Loss()
    schedule: DistanceSchedule


class DistanceRecipe(Learning):
    data: Data
    calibrate: Calibrate | None = None
