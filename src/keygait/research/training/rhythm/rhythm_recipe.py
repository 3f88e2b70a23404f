"""The fields of a recipe of kind "rhythm"."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from keygait.calibration.fusion import Fusion
from keygait.research.recipe_files import Section, TablePath, expand
from keygait.research.training.fixed_text.learn import FixedText
from keygait.research.training.schedule import Schedule
from keygait.scoring.keys import Alphabet

SHORTEST_CROP = 8

Share = Annotated[float, Field(ge=0, le=1)]
Spread = Annotated[float, Field(ge=0)]
ChangeName = Literal[
    "layout", "merged_keys", "out_of_step", "scale", "made_up", "derived_holds", "jitter", "lost"
]
Count = Annotated[int, Field(ge=1)]
BundlePath = Annotated[Path, Field(strict=False), AfterValidator(expand)]


class Data(Section):
    """`train` gives weights and cohort. `dev` validates, and with `shared_keyboard` calibrates."""

    train: TablePath
    dev: TablePath
    shared_keyboard: TablePath | None = None
    credit: str


class Network(Section):
    width: Count = 64
    hidden: Count = 128
    blocks: Count = 2
    heads: Count = 64
    head_size: Count = 4


class Batch(Section):
    """Each person pays two visits of `keystrokes`, cut into `crops` of uneven length."""

    people: Annotated[int, Field(ge=2)] = 128
    keystrokes: Count = 150
    crops: Count = 3
    unevenness: Spread = 0.7

    @model_validator(mode="after")
    def _crops_fit(self) -> Self:
        if self.keystrokes < self.crops * SHORTEST_CROP:
            raise ValueError(f"keystrokes must allow {SHORTEST_CROP} for each crop")
        return self


class Habits(Section):
    """Standard deviations of changes to timing. `key_` changes are drawn anew for each key."""

    tempo: Spread = 0.0
    hold_scale: Spread = 0.0
    hold_ms: Spread = 0.0
    key_tempo: Spread = 0.0
    key_hold_ms: Spread = 0.0


class Augment(Section):
    """`person` changes both visits alike, which invents people. `visit` changes each apart.

    `rare_keys` is the share of people some of whose keys are passed off as digits and the like.
    """

    person: Habits = Habits()
    visit: Habits = Habits()
    slow: Share = 0.0
    noise_ms: Spread = 0.0
    coarse_clock: Share = 0.0
    rare_keys: Share = 0.0
    no_keys: Share = 0.15
    no_holds: Share = 0.05


class Change(Section):
    """A change is drawn by its `weight`. `caution` is added to the logits of its impostors."""

    weight: Annotated[float, Field(gt=0)] = 1.0
    caution: Spread = 0.0


class Sites(Section):
    """`count` groups of `people` in each batch share a change to how their typing is recorded.

    A share of the sites have two changes `combined`.
    """

    count: Annotated[int, Field(ge=0)] = 0
    people: Annotated[int, Field(ge=2)] = 10
    changes: dict[ChangeName, Change] = Field(default={"layout": Change()}, min_length=1)
    combined: Share = 0.15


class Loss(Section):
    """`rivals` is how many impostors each genuine trial must beat under the common threshold.

    `scale` turns cosines into logits. A trial's loss grows only as a logarithm beyond `tolerance`.
    """

    scale: Annotated[float, Field(gt=0)] = 24.0
    softmax: Spread = 1.0
    rivals: Annotated[float, Field(gt=0)] = 100.0
    tolerance: Annotated[float, Field(gt=0)] = 1000.0
    distil: Spread = 0.0


class Teacher(Section):
    network: Network
    schedule: Schedule


class Calibrate(Section):
    """`shared_keyboard` is the share of impostors taken to sit at the person's own keyboard."""

    cohort: Annotated[int, Field(ge=0)] = 0
    shared_keyboard: Annotated[float, Field(ge=0, lt=1)] = 0.0


class CalibrateAll(Calibrate):
    """`review` also calibrates the review of documents."""

    fusion: Fusion = Fusion()
    review: bool = False


class Learning(Section):
    """All that decides the weights.

    `start` is a bundle whose network is trained further. `loss.distil` follows the `teacher`,
    which is a bundle, or a network to train first.
    """

    start: BundlePath | None = None
    network: Network = Network()
    batch: Batch = Batch()
    augment: Augment = Augment()
    sites: Sites = Sites()
    loss: Loss = Loss()
    schedule: Schedule
    teacher: Teacher | BundlePath | None = None

    @model_validator(mode="after")
    def _sites_fit(self) -> Self:
        if self.batch.people - self.sites.count * self.sites.people < 2:
            raise ValueError("batch.people must leave two people outside the sites")
        return self


class Recipe(Learning):
    """Without a `fixed_text` table, the bundle takes the fixed-text network of `start`, if any.

    With an `alphabet`, the bundle leaves out keys that could not be text in it. The final
    weights are averaged with those of `start`, which get the share `start_share`.
    """

    start_share: Share = 0.0
    alphabet: Alphabet | None = None
    data: Data
    fixed_text: FixedText | None = None
    calibrate: CalibrateAll = CalibrateAll()
