"""One system's scores on one group of people, in the form that a rerun finds on disk."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel

from keygait import metrics
from keygait.research.protocols.runner import Run, Scores
from keygait.research.protocols.trials import Trials
from keygait.research.study.significance import bootstrap_confidence
from keygait.research.systems.wrappers.fused import Fused


class Facts(BaseModel):
    """Times are CPU seconds: to fit, to enrol one person, and for each trial."""

    format: Literal[1] = 1
    failures: dict[str, str]
    fit_seconds: float
    enrol_seconds: float
    trial_seconds: float
    # Kept because resampling an EER is slow.
    eer: metrics.Interval


@dataclass(frozen=True)
class Outcome:
    """Scores with a row a person. A failed trial is `-inf`, which every threshold rejects."""

    genuine: Scores
    impostor: Scores
    facts: Facts

    @classmethod
    def of_run(cls, run: Run, trials: Trials[Any], fit_seconds: float) -> Self:
        genuine, impostor = run.split(trials)
        facts = Facts(
            failures=run.failures,
            fit_seconds=fit_seconds,
            enrol_seconds=run.enrol_seconds / len(genuine),
            trial_seconds=run.score_seconds / (genuine.size + impostor.size),
            eer=_eer(genuine, impostor),
        )
        return cls(genuine, impostor, facts)

    @classmethod
    def of_fusion(cls, fused: Fused[Any], dev: Sequence[Self], parts: Sequence[Self]) -> Self:
        """What running `fused` would give, from the outcomes of its parts."""
        fused.weigh([part.genuine for part in dev], [part.impostor for part in dev])
        genuine = fused.combine([part.genuine for part in parts])
        impostor = fused.combine([part.impostor for part in parts])
        facts = Facts(
            failures={name: why for part in parts for name, why in part.facts.failures.items()},
            fit_seconds=sum(part.facts.fit_seconds for part in parts),
            enrol_seconds=sum(part.facts.enrol_seconds for part in parts),
            trial_seconds=sum(part.facts.trial_seconds for part in parts),
            eer=_eer(genuine, impostor),
        )
        return cls(genuine, impostor, facts)

    @property
    def scores(self) -> tuple[Scores, Scores]:
        return self.genuine, self.impostor

    @property
    def failed_trials(self) -> int:
        return int(np.isinf(self.genuine).sum() + np.isinf(self.impostor).sum())

    def save(self, path: Path) -> None:
        partial = path.with_suffix(".partial.npz")
        facts = self.facts.model_dump_json()
        np.savez(partial, genuine=self.genuine, impostor=self.impostor, facts=facts)
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """The saved outcome, or `None` if it is absent, damaged or of another format."""
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
                facts = Facts.model_validate_json(str(saved["facts"]))
                return cls(saved["genuine"], saved["impostor"], facts)
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
            return None


def _eer(genuine: Scores, impostor: Scores) -> metrics.Interval:
    confidence = bootstrap_confidence(len(genuine))
    return metrics.bootstrap(metrics.eer, genuine, impostor, draws=400, confidence=confidence)
