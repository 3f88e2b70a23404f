"""A study's figures, as the plain data that its JSON, its page and the command all show."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from keygait import metrics
from keygait.research.protocols.trials import Trials
from keygait.research.study.outcome import Outcome
from keygait.research.study.results import Results
from keygait.research.study.significance import (
    LEVEL,
    Errors,
    Estimate,
    change_interval,
    holm,
    never_certain,
    people_needed,
)

FORMAT = 1
_OPPOSITES = {"better": "worse", "worse": "better", "not shown": "not shown"}


def summarise(results: Results) -> dict[str, Any]:
    """Systems come best first, by HTER. Rates are fractions, and intervals are 95%."""
    data, trials = results.cast.data, results.cast.trials[results.measured]
    with warnings.catch_warnings(action="ignore", category=metrics.PolarityWarning):
        rows = {name: Row(runs, results.measured, trials) for name, runs in results.runs.items()}
        rows = dict(sorted(rows.items(), key=lambda item: item[1].hter.mean()))
        systems = {name: row.figures() for name, row in rows.items()}
    pairs = compare_all(rows)
    hters = {name: own["hter"]["value"] for name, own in systems.items()}
    leaders = [name for name, hter in hters.items() if hter < min(hters.values()) + 1e-12]
    needed = people_needed(len(pairs))
    by_names = {(p["system"], p["baseline"]): p for p in (*pairs, *map(_reversed, pairs))}
    return {
        "format": FORMAT,
        "title": results.study.title,
        "measured_on": results.measured,
        "protocol": {
            "corpus": _short(data.corpus),
            "other_sources": {group: _short(path) for group, path in data.own_sources.items()},
            "enrol": data.enrol,
            "length": None if data.speech else data.length,
            "one_recording": data.one_recording,
            "seeds": results.study.seeds,
            "people": {group: len(own) for group, own in results.cast.groups.by_name().items()},
            "left_out": results.cast.left_out,
            "genuine_trials": int(trials.genuine.sum()),
            "impostor_trials": int(trials.impostor.sum()),
        },
        "best": _best(list(rows), pairs) if len(leaders) == 1 else None,
        "tied": leaders if len(leaders) > 1 else [],
        "people_needed": needed,
        "verdicts_withheld": bool(pairs) and len(trials.people) < needed,
        "systems": systems,
        "broken": results.broken,
        "pairs": pairs,
        "questions": [
            {
                "ask": question.ask,
                "systems": [name for name in question.names if name in rows],
                "differences": [by_names[pair] for pair in question.pairs if pair in by_names],
            }
            for question in results.study.questions
        ],
    }


class Row:
    """A system's runs, one a seed, each at the threshold of its EER on the dev people."""

    def __init__(
        self, runs: Sequence[Mapping[str, Outcome]], group: str, trials: Trials[Any]
    ) -> None:
        self.dev, self.measured = [run["dev"] for run in runs], [run[group] for run in runs]
        self.decided = [
            (own.genuine, own.impostor, rejecting_failures(metrics.eer_threshold(*dev.scores)))
            for dev, own in zip(self.dev, self.measured, strict=True)
        ]
        errors = [Errors.at(at, same, other, trials.impostors) for same, other, at in self.decided]
        self.far, self.frr = np.array(errors).transpose(1, 0, 2)
        self.hter = (self.far + self.frr) / 2

    def figures(self) -> dict[str, Any]:
        """Means over the seeds. The threshold is the first seed's, and failures are summed."""
        seeds = pl.DataFrame(map(_figures, self.dev, self.measured))
        eer = np.mean([own.facts.eer for own in self.measured], axis=0)
        genuine, impostor = (side.size for side in self.measured[0].scores)
        rates = {
            "far": never_certain(Estimate.of(self.far).interval(), impostor),
            "frr": never_certain(Estimate.of(self.frr).interval(), genuine),
            "hter": never_certain(Estimate.of(self.hter).interval(), genuine, impostor),
            "eer": never_certain(metrics.Interval(*eer.tolist()), genuine, impostor),
        }
        every = (*self.dev, *self.measured)
        return {
            "threshold": self.decided[0][2],
            **{name: rate._asdict() for name, rate in rates.items()},
            **seeds.mean().row(0, named=True),
            "failed_trials": sum(own.failed_trials for own in self.measured),
            "failed_dev_trials": sum(own.failed_trials for own in self.dev),
            "failures": {name: why for own in every for name, why in own.facts.failures.items()},
            "seeds": [
                {"threshold": decided[2], "hter": float(hter.mean()), "eer": own.facts.eer.value}
                for decided, hter, own in zip(self.decided, self.hter, self.measured, strict=True)
            ],
        }


def compare_all(rows: Mapping[str, Row]) -> list[dict[str, Any]]:
    """Test every pair of systems, with Holm's correction for the number of pairs."""
    names = list(combinations(rows, 2))
    changes = [Estimate.of(rows[one].hter, less=rows[other].hter) for one, other in names]
    corrected = holm([change.p_value for change in changes])
    return [
        {
            "system": one,
            "baseline": other,
            "hter": change_interval(change, 2 * rows[one].measured[0].genuine.size)._asdict(),
            "confidence": metrics.hter_confidence(rows[one].decided[0], rows[other].decided[0]),
            "p_value": change.p_value,
            "corrected_p_value": chance,
            "verdict": "not shown" if chance > LEVEL else "better" if change.value < 0 else "worse",
        }
        for (one, other), change, chance in zip(names, changes, corrected, strict=True)
    ]


def rejecting_failures(threshold: float) -> float:
    """The same threshold, but finite, so that it never accepts a failed trial."""
    return max(float(threshold), float(np.finfo(np.float64).min))


def _figures(dev: Outcome, measured: Outcome) -> dict[str, float]:
    scores = measured.scores
    # A failed trial gives no evidence either way.
    ratios = [np.where(np.isinf(side), 0, side) for side in scores]
    return {
        "dev_eer": dev.facts.eer.value,
        "average_eer": metrics.average_eer(*scores),
        "min_dcf": metrics.min_dcf(*scores),
        "cllr": metrics.cllr(*ratios),
        "min_cllr": metrics.min_cllr(*scores),
        **measured.facts.model_dump(include={"fit_seconds", "enrol_seconds", "trial_seconds"}),
    }


def _best(ranked: Sequence[str], pairs: Sequence[dict[str, Any]]) -> dict[str, Any]:
    rivals = [p["baseline"] for p in pairs[: len(ranked) - 1] if p["verdict"] != "better"]
    return {
        "system": ranked[0],
        "significant": bool(pairs) and not rivals,
        "not_shown_to_beat": rivals,
    }


def _reversed(pair: dict[str, Any]) -> dict[str, Any]:
    value, low, high = pair["hter"].values()
    return pair | {
        "system": pair["baseline"],
        "baseline": pair["system"],
        "hter": {"value": -value, "low": -high, "high": -low},
        "verdict": _OPPOSITES[pair["verdict"]],
    }


def _short(source: Path) -> str:
    """Enough to recognise a source by, in a report that may be passed on."""
    return "/".join(source.resolve().parts[-1 if source.is_dir() else -2 :])
