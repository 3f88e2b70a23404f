"""A study's figures, as the plain data that its JSON, its page and the command all show."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keygait import metrics
from keygait.research.study.outcome import Outcome
from keygait.research.study.results import Results

FORMAT = 1


def summarise(results: Results) -> dict[str, Any]:
    """Rates are fractions. An interval is 95%, from resampling the measured people."""
    data, trials = results.cast.data, results.cast.trials[results.measured]
    with warnings.catch_warnings(action="ignore", category=metrics.PolarityWarning):
        rows = {
            name: _Row(own["dev"], own[results.measured]) for name, own in results.outcomes.items()
        }
        systems = {name: row.figures() for name, row in rows.items()}
    return {
        "format": FORMAT,
        "title": results.study.title,
        "measured_on": results.measured,
        "protocol": {
            "corpus": _short(data.corpus),
            "other_sources": {group: _short(path) for group, path in data.own_sources.items()},
            "enrol": data.enrol,
            "length": None if data.speech else data.length,
            "people": {group: len(own) for group, own in results.cast.groups.by_name().items()},
            "left_out": results.cast.left_out,
            "genuine_trials": int(trials.genuine.sum()),
            "impostor_trials": int(trials.impostor.sum()),
        },
        "systems": systems,
        "broken": results.broken,
        "questions": [
            {
                "ask": question.ask,
                "systems": [name for name in question.names if name in rows],
                "differences": [
                    {"system": name, "baseline": other, **rows[name].against(rows[other])}
                    for name, other in question.pairs
                    if name in rows and other in rows
                ],
            }
            for question in results.study.questions
        ],
    }


class _Row:
    """A system on the measured people, at the threshold of its EER on the dev people."""

    def __init__(self, dev: Outcome, measured: Outcome) -> None:
        self.dev, self.measured = dev, measured
        self.threshold = rejecting_failures(metrics.eer_threshold(dev.genuine, dev.impostor))
        # Everyone has as many trials, so the mean over people is the pooled rate.
        self.far = (measured.impostor >= self.threshold).mean(axis=1)
        self.frr = (measured.genuine < self.threshold).mean(axis=1)
        self.hter = (self.far + self.frr) / 2

    def figures(self) -> dict[str, Any]:
        scores, facts = (self.measured.genuine, self.measured.impostor), self.measured.facts
        # A failed trial gives no evidence either way.
        ratios = [np.where(np.isinf(side), 0, side) for side in scores]
        return {
            "threshold": self.threshold,
            "far": _mean(self.far),
            "frr": _mean(self.frr),
            "hter": _mean(self.hter),
            "eer": facts.eer._asdict(),
            "dev_eer": self.dev.facts.eer.value,
            "average_eer": metrics.average_eer(*scores),
            "min_dcf": metrics.min_dcf(*scores),
            "cllr": metrics.cllr(*ratios),
            "min_cllr": metrics.min_cllr(*scores),
            "fit_seconds": facts.fit_seconds,
            "enrol_seconds": facts.enrol_seconds,
            "trial_seconds": facts.trial_seconds,
            "failed_trials": self.measured.failed_trials,
            "failed_dev_trials": self.dev.failed_trials,
            "failures": self.dev.facts.failures | facts.failures,
        }

    def against(self, baseline: "_Row") -> dict[str, Any]:
        difference = _mean(self.hter - baseline.hter)
        both = [(r.measured.genuine, r.measured.impostor, r.threshold) for r in (self, baseline)]
        better, worse = difference["high"] < 0, difference["low"] > 0
        return {
            "hter": difference,
            "confidence": metrics.hter_confidence(*both),
            "verdict": "better" if better else "worse" if worse else "not shown",
        }


def rejecting_failures(threshold: float) -> float:
    """The same threshold, but finite, so that it never accepts a failed trial."""
    return max(float(threshold), float(np.finfo(np.float64).min))


def _short(source: Path) -> str:
    """Enough to recognise a source by, in a report that may be passed on."""
    return "/".join(source.resolve().parts[-1 if source.is_dir() else -2 :])


def _mean(per_person: NDArray[np.float64]) -> dict[str, float]:
    return metrics.bootstrap(np.mean, per_person)._asdict()
