"""What a study compares, on which people, and which questions it asks."""

import math
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PositiveInt, PrivateAttr

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Device
from keygait.research.protocols.trials import PROBES
from keygait.research.recipe_files import Section, expand, parse_recipe, read_recipe

NAMED = "The systems named"
"""The title of the only question in a study that asks none of its own."""
_LARGEST_GRID = 100
_MOST_SEEDS = 100


def _find(written: Path) -> Path:
    path = expand(written)
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    return path


Source = Annotated[Path, Field(strict=False), AfterValidator(_find)]


class Data(Section):
    """`corpus` supplies every group that has no source of its own."""

    corpus: Source
    dev: Source | None = None
    test: Source | None = None
    cohort: Source | None = None
    speech: bool = False
    one_recording: bool = False
    device: Device = "physical"
    where: dict[str, int] = Field(default_factory=dict)
    enrol: PositiveInt = 5
    probes: PositiveInt = PROBES
    length: Annotated[int, Field(ge=2)] = 50
    background_people: Annotated[int, Field(ge=2)] | None = None
    test_people: Annotated[int, Field(ge=2)] | None = None
    dev_people: Annotated[int, Field(ge=2)] | None = None
    cohort_people: Annotated[int, Field(ge=3)] = 100
    cohort_top: Annotated[int, Field(ge=2)] = 30
    crowd_top: Annotated[int, Field(ge=2)] = 10

    @property
    def own_sources(self) -> dict[str, Path]:
        own = {"dev": self.dev, "test": self.test, "cohort": self.cohort}
        return {group: path for group, path in own.items() if path is not None}


class Question(Section):
    """Sets each system against the one before it or, if given, `against` one baseline."""

    ask: str
    systems: Annotated[list[str], Field(min_length=1)]
    against: str | None = None

    @property
    def names(self) -> list[str]:
        baseline = [] if self.against is None else [self.against]
        return list(dict.fromkeys([*baseline, *self.systems]))

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """(system, baseline)."""
        names = self.names
        return [(name, self.against or names[i]) for i, name in enumerate(names[1:])]


class Study(Section):
    """`systems` maps a name to its settings, among which `system` says what it is.

    `grids` does too, but a setting that is a list is tried with each of its values.
    """

    title: str = "Systems compared"
    seeds: Annotated[int, Field(ge=1, le=_MOST_SEEDS)] = 1
    data: Data
    systems: dict[str, dict[str, Any]] = Field(default_factory=dict)
    grids: dict[str, dict[str, Any]] = Field(default_factory=dict)
    questions: list[Question] = Field(default_factory=list)
    _overridden: set[str] = PrivateAttr(default_factory=set)

    @property
    def overridden(self) -> set[str]:
        """The systems that the command line gave settings."""
        return self._overridden

    @property
    def names(self) -> list[str]:
        """The rows of the report."""
        return list(dict.fromkeys(name for asked in self.questions for name in asked.names))


def read_study(
    recipe: Path | None,
    systems: Sequence[str] = (),
    corpus: Path | None = None,
    overrides: Sequence[str] = (),
) -> Study:
    """A recipe's study, or only `systems` on its data. Without a recipe, `corpus` is the data."""
    fields = read_recipe(recipe, overrides)
    if corpus is not None and isinstance(data := fields.setdefault("data", {}), dict):
        data["corpus"] = corpus
    if "data" not in fields:
        raise KeygaitError("say what to compare on: give --data, or a recipe with a [data] table")
    study = _expand_grids(parse_recipe(Study, fields))
    if study.data.one_recording and not study.data.speech:
        raise KeygaitError("data.one_recording is for speech: set data.speech=true too")
    asked = [] if systems else study.questions
    rest = list(systems) or [name for name in study.systems if name not in study.names]
    if rest:
        ask = "Other systems" if asked else NAMED
        asked = [*asked, Question(ask=ask, systems=rest, against=rest[0])]
    if not asked:
        raise KeygaitError("name the systems to compare: `keygait systems` lists them")
    study = study.model_copy(update={"questions": asked})
    changed = read_recipe(None, overrides)
    study.overridden.update(changed.get("systems", ()))
    for grid in changed.get("grids", ()):
        if not any(name.startswith(f"{grid} ") for name in study.names):
            raise KeygaitError(f"--set names the grid {grid!r}, but only the systems named are run")
    return study


def _expand_grids(study: Study) -> Study:
    """Make each grid a system for every combination, and a question that compares those."""
    systems, questions = dict(study.systems), list(study.questions)
    for name, grid in study.grids.items():
        varied = {setting: values for setting, values in grid.items() if isinstance(values, list)}
        if not 2 <= math.prod(map(len, varied.values())) <= _LARGEST_GRID:
            raise KeygaitError(
                f"the lists in grids.{name} must give from 2 to {_LARGEST_GRID} combinations"
            )
        points = {}
        for values in product(*varied.values()):
            point = dict(zip(varied, values, strict=True))
            label = " ".join([name, *(f"{setting}={value}" for setting, value in point.items())])
            points[label] = {"system": name} | grid | point
        systems |= points
        labels = list(points)
        questions.append(Question(ask=f"Settings of {name}", systems=labels, against=labels[0]))
    return study.model_copy(update={"systems": systems, "questions": questions})
