"""The four networks of the Transformer paper's comparison, as systems."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model, Template
from keygait.research.networks.ends import Output
from keygait.research.protocols.groups import hold_out
from keygait.research.protocols.trials import Population
from keygait.research.recipe_files import parse_recipe
from keygait.research.systems.system import BatchSystem
from keygait.research.training.distance.architectures import to_bundle
from keygait.research.training.distance.distance_recipe import Learning, LossName, Mining
from keygait.research.training.distance.inputs import Inputs
from keygait.research.training.distance.task import DistanceTask
from keygait.research.training.loop import fit
from keygait.scoring.scorer import Floats

_VALIDATIONS = 4
_VALIDATION_PEOPLE = 100
_TUNED_NETWORK = {"inputs": "scaled", "key_width": 16, "output": "unit", "dropout": 0.0}
_TUNED_SCHEDULE = {"muon": True, "weight_decay": 0.05, "gradient_clip": 1.0}


@dataclass(kw_only=True)
class _NetworkSystem(BatchSystem[Sample, Template]):
    """`fit` trains on the background people, of whom a tenth choose the weights to keep.

    It follows `recipes/tuned-NAME.toml`, in float32 and for `steps`. With `tuned=false`, or with
    any setting of the triplets, it follows `recipes/NAME.toml`. With `steps=0` the weights stay
    untrained. For a network that is already trained, name its bundle instead of the system.
    """

    name: ClassVar[str]
    tuning: ClassVar[dict[str, Any]]
    published_margin: ClassVar[float] = 1.0
    published_rate: ClassVar[float] = 0.001
    tuned_rate: ClassVar[float] = 0.01

    tuned: bool | None = None
    steps: NonNegativeInt = 400
    triplets: PositiveInt | None = None
    loss: LossName | None = None
    mining: Mining | None = None
    margin: PositiveFloat | None = None
    learning_rate: PositiveFloat | None = None
    length: PositiveInt = 50
    output: Output | None = None
    seed: NonNegativeInt = 0

    def __post_init__(self) -> None:
        by_triplets = (
            self.triplets or self.mining or self.margin or self.loss not in (None, "in-batch")
        )
        tuned = not by_triplets if self.tuned is None else self.tuned
        network = {"name": self.name, "length": self.length}
        network |= _TUNED_NETWORK | self.tuning if tuned else {}
        network |= {"output": self.output} if self.output else {}
        loss = {
            "name": self.loss or ("in-batch" if tuned and not by_triplets else "triplet"),
            "margin": self.margin or self.published_margin,
            "mining": self.mining or "random",
            "triplets": self.triplets or 32,
        }
        schedule = (_TUNED_SCHEDULE if tuned else {}) | {
            "seed": self.seed,
            "steps": max(1, self.steps),
            "validate_every": max(1, self.steps // _VALIDATIONS),
            "learning_rate": self.learning_rate
            or (self.tuned_rate if tuned else self.published_rate),
            "shape": "one-cycle",
        }
        fields = {"network": network, "loss": loss, "schedule": schedule}
        self.learning = parse_recipe(Learning, fields)

    def fit(self, background: Population[Sample]) -> None:
        if len(background) < 4:
            raise KeygaitError(f"{self.name} needs at least 4 background people")
        groups = hold_out(background, min(max(2, len(background) // 10), _VALIDATION_PEOPLE))
        network = self.learning.network
        task = DistanceTask(self.learning, *(Inputs.of(network, people) for people in groups))
        if self.steps:
            fit(task, self.learning.schedule)
        self.model = Model(to_bundle(network, task.network, card=""))

    def enrol(self, accesses: Sequence[Sample]) -> Template:
        return self.model.enrol(accesses)

    def score_matrix(self, templates: Sequence[Template], accesses: Sequence[Sample]) -> Floats:
        return self.model.score_matrix(templates, accesses)


class Transformer(_NetworkSystem):
    name = "transformer"
    tuning: ClassVar = {"pooling": "mean", "closing": "filters", "start": "near-identity"}
    published_margin = 0.05


class ReleasedTransformer(_NetworkSystem):
    name = "transformer-released"
    tuning: ClassVar = {"key_width": 1}


class TypeNet(_NetworkSystem):
    name = "typenet"
    tuning: ClassVar = {"pooling": "mean"}
    published_margin, published_rate = 1.5, 0.005


class CnnRnn(TypeNet):
    name = "cnn-rnn"
