"""Measure continuous checking by splicing one person's typing into another's."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from typing import Self

import numpy as np

from keygait.calibration.watch import STEP_KEYSTROKES, accumulate
from keygait.errors import KeygaitError
from keygait.keystrokes.quality import fault
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.research.protocols.trials import Population
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import Pooled

_SAMPLE_KEYSTROKES = 50
_FEWEST_STEPS = 10
_INTRUDERS = 10


@dataclass(frozen=True)
class Splices:
    """Each step's evidence for the enrolled person, NaN once the typing has ended.

    `own` is [person, step]. `intruders` is [person, intruder, step].
    """

    templates: Sequence[Pooled]
    own: Floats
    intruders: Floats

    @classmethod
    def of(cls, model: Model, sessions: Population[Sample], enrolled: int = 500) -> Self:
        """Enrol each person's first keystrokes. Watch the rest, or a second visit if there is one.

        The intruders are the next ten people in the table. As in the verifier, a piece that fails
        the quality checks is not enrolled and gives no evidence.
        """
        divided = [_divide(visits, enrolled) for visits in sessions.values()]
        divided = [parts for parts in divided if parts[0] and len(parts[1]) >= _FEWEST_STEPS]
        if len(divided) < 2:
            least = enrolled + _FEWEST_STEPS * STEP_KEYSTROKES
            raise KeygaitError(f"measuring a watch needs 2 people with {least} keystrokes each")
        templates = [model.template(model.embed(enrolment)) for enrolment, _ in divided]
        people, intruders = len(divided), min(_INTRUDERS, len(divided) - 1)
        longest = max(len(steps) for _, steps in divided)
        evidence = np.full((people, 1 + intruders, longest), np.nan)
        turns = np.arange(1 + intruders)
        for typist, (_, steps) in enumerate(divided):
            owners = (typist - turns) % people
            ratios = model.evidence([templates[owner] for owner in owners], model.embed(steps))
            evidence[owners, turns, : len(steps)] = ratios * [not fault(step) for step in steps]
        return cls(templates, evidence[:, 0], evidence[:, 1:])

    @property
    def genuine_keystrokes(self) -> int:
        return int(np.isfinite(self.own).sum()) * STEP_KEYSTROKES

    def false_alarms(self, limits: Floats | float) -> float:
        """Alarms in 10,000 of the people's own keystrokes. A watch starts afresh after each."""
        return 10_000 * _watch(self.own, limits)[0] / self.genuine_keystrokes

    def limit_for(self, false_alarms: float) -> float:
        """About the lowest common limit that gives no more false alarms than this."""
        low, high = 0.0, 1000.0
        for _ in range(20):
            middle = (low + high) / 2
            low, high = (
                (middle, high) if self.false_alarms(middle) > false_alarms else (low, middle)
            )
        return high

    def delays(self, limits: Floats) -> Floats:
        """An intruder's keystrokes until the alarm, [person, intruder]: infinite if none comes.

        The intruder takes over where the person's own typing has gone on for ten steps.
        """
        start = _watch(self.own[:, :_FEWEST_STEPS], limits)[1]
        evidence = np.broadcast_to(start[:, None], self.intruders.shape[:2])
        delays = np.full(evidence.shape, np.inf)
        for step, ratios in enumerate(np.moveaxis(self.intruders, 2, 0), 1):
            evidence = accumulate(evidence, ratios)
            delays[(evidence >= limits[:, None]) & np.isinf(delays)] = step * STEP_KEYSTROKES
        return delays


def _watch(own: Floats, limits: Floats | float) -> tuple[int, Floats]:
    """How many alarms there were, and each person's evidence at the end."""
    alarms, evidence = 0, np.zeros(len(own))
    for ratios in np.nan_to_num(own).T:
        evidence = accumulate(evidence, ratios)
        raised = evidence >= limits
        alarms += int(raised.sum())
        evidence[raised] = 0
    return alarms, evidence


def _divide(visits: Sequence[Sample], enrolled: int) -> tuple[list[Sample], list[Sample]]:
    """The samples to enrol, and the steps to watch: none for someone who typed too little."""
    enrolment: list[Sample] = []
    left = enrolled
    for place, visit in enumerate(visits):
        enrolment += filterfalse(fault, _pieces(visit[:left], _SAMPLE_KEYSTROKES))
        if len(visit) >= left:
            watched = visits[place + 1 :] or ([visit[left:]] if len(visit) > left else [])
            steps = (step for later in watched for step in _pieces(later, STEP_KEYSTROKES))
            return enrolment, [step for step in steps if len(step) == STEP_KEYSTROKES]
        left -= len(visit)
    return enrolment, []


def _pieces(sample: Sample, size: int) -> list[Sample]:
    return [sample[start : start + size] for start in range(0, len(sample), size)]
