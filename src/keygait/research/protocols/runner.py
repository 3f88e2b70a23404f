"""The one trial runner. What fails is reported and counted, never dropped."""

import sysconfig
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keygait.errors import KeygaitError
from keygait.research.protocols.trials import Access, Trials
from keygait.scoring.scorer import Scorer, Template

Scores = NDArray[np.float64]
_PROBES_AT_ONCE = 250
# This many failed trials before the first score mean a broken system, not an unlucky person.
_HOPELESS = 5000
_LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))


@dataclass
class ScorerFrom(Scorer[Access, Template]):
    """A scorer made of two functions, for accesses that are embeddings already."""

    make_template: Callable[[Sequence[Access]], Template]
    compare: Callable[[Sequence[Template], Sequence[Access]], NDArray[Any]]

    def enrol(self, accesses: Sequence[Access]) -> Template:
        return self.make_template(accesses)

    def score(self, template: Template, access: Access) -> float:
        return float(self.compare([template], [access])[0, 0])

    def score_matrix(self, templates: Sequence[Template], accesses: Sequence[Access]) -> Scores:
        return self.compare(templates, accesses)


@dataclass
class Run:
    """Scores [person, probe], with NaN where a trial failed or is no trial of the protocol.

    `failures` gives the first cause for each person whose enrolment or trials failed. Times are
    CPU seconds. `templates` has a place for each person, with `None` where enrolment failed.
    """

    scores: Scores
    failures: dict[str, str] = field(default_factory=dict)
    enrol_seconds: float = 0.0
    score_seconds: float = 0.0
    templates: list[Any] = field(default_factory=list)

    def split(self, trials: Trials[Any]) -> tuple[Scores, Scores]:
        """Genuine and impostor scores, a row a person. A failed trial is a rejection."""
        return trials.split(np.where(np.isnan(self.scores), -np.inf, self.scores))

    def failed_trials(self, trials: Trials[Any]) -> int:
        return int(np.isnan(self.scores[trials.genuine | trials.impostor]).sum())


def run_trials(
    system: Scorer[Access, Any],
    trials: Trials[Access],
    advance: Callable[[float], object] = lambda share: None,
    *,
    strict: bool = False,
) -> Run:
    """Enrol everyone and score every trial. `advance` is told each share of the work as it ends.

    Raises if the system cannot score at all or, with `strict`, at the first failure.
    """
    runner = _Runner(system, trials, strict)
    people = len(trials.people)
    started = time.process_time()
    for person in range(people):
        runner.enrol(person)
        advance(0.5 / people)
    enrolled = time.process_time()

    # A probe that is nobody's impostor meets only its owner's template.
    shared = trials.impostor.any(axis=0)
    batches = np.array_split(np.flatnonzero(shared), -(-shared.sum() // _PROBES_AT_ONCE))
    for person in runner.templates:
        runner.score([person], np.flatnonzero(trials.genuine[person] & ~shared).tolist())
    for probes in batches:
        runner.score(list(runner.templates), probes.tolist())
        advance(0.5 / len(batches))
    runner.require_a_score()
    seconds = enrolled - started, time.process_time() - enrolled
    templates = [runner.templates.get(person) for person in range(people)]
    return Run(runner.scores, runner.failures, *seconds, templates)


def score_trials(scorer: Scorer[Access, Any], trials: Trials[Access]) -> tuple[Scores, Scores]:
    """Genuine and impostor scores, a row a person, of a scorer that is not expected to fail."""
    return run_trials(scorer, trials, strict=True).split(trials)


def describe_failure(error: Exception) -> str:
    """Name an error and its place. A foreign error's own text may quote key codes."""
    if isinstance(error, KeygaitError):
        return str(error)
    calls = traceback.extract_tb(error.__traceback__)
    # A system's author needs their own line, not one deep inside NumPy.
    place = ([call for call in calls if not call.filename.startswith(_LIBRARIES)] or calls)[-1]
    return f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"


class _Runner:
    def __init__(self, system: Scorer[Any, Any], trials: Trials[Any], strict: bool) -> None:
        self.system, self.trials, self.strict = system, trials, strict
        self.templates: dict[int, Any] = {}
        self.scores = np.full(trials.genuine.shape, np.nan)
        self.failures: dict[str, str] = {}
        self.failed = 0

    def enrol(self, person: int) -> None:
        try:
            self.templates[person] = self.system.enrol(self.trials.enrolments[person])
        except Exception as error:
            if self.strict:
                raise
            self.failures[self.trials.people[person]] = f"enrol: {describe_failure(error)}"

    def score(self, people: Sequence[int], probes: Sequence[int]) -> None:
        """Score a block. If that raises, halve it until only the failing trials are lost."""
        if not people or not probes:
            return
        try:
            block = self._block(people, probes)
        except Exception as error:
            if self.strict:
                raise
            if len(people) == len(probes) == 1:
                self._fail(people[0], describe_failure(error))
            elif len(people) >= len(probes):
                self.score(people[::2], probes)
                self.score(people[1::2], probes)
            else:
                self.score(people, probes[::2])
                self.score(people, probes[1::2])
            return
        finite = np.isfinite(block)
        self.scores[np.ix_(people, probes)] = np.where(finite, block, np.nan)
        for row in np.flatnonzero(~finite.all(axis=1)).tolist():
            self._fail(people[row], "not a finite number")

    def require_a_score(self) -> None:
        if np.isnan(self.scores).all():
            raise KeygaitError(f"every trial failed ({next(iter(self.failures.values()))})")

    def _block(self, people: Sequence[int], probes: Sequence[int]) -> Scores:
        templates = [self.templates[person] for person in people]
        accesses = [self.trials.probes[probe] for probe in probes]
        block = np.asarray(self.system.score_matrix(templates, accesses), dtype=np.float64)
        if block.shape != (len(people), len(probes)):
            raise KeygaitError("score_matrix must return an array [template, access]")
        return block

    def _fail(self, person: int, cause: str) -> None:
        if self.strict:
            raise KeygaitError(f"a score is {cause}")
        self.failures.setdefault(self.trials.people[person], f"score: {cause}")
        self.failed += 1
        if self.failed == _HOPELESS:
            self.require_a_score()
