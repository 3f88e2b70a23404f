"""Write a study's page, its JSON and its scores."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from keygait.research.protocols.trials import Trials
from keygait.research.reports.study_page import study_page
from keygait.research.reports.summary import summarise
from keygait.research.study.outcome import Outcome
from keygait.research.study.results import Results

PAGE = "report.html"


def write_study(results: Results, out: Path) -> dict[str, Any]:
    """Write `report.html`, `report.json` and `scores/`, and return what the JSON holds."""
    summary = summarise(results)
    (out / "scores").mkdir(exist_ok=True)
    taken: set[str] = set()
    for name, groups in results.outcomes.items():
        stem = _new_stem(name, taken)
        files = summary["systems"][name]["scores"] = {g: f"scores/{stem}-{g}.csv" for g in groups}
        for group, outcome in groups.items():
            _score_table(outcome, results.cast.trials[group]).write_csv(out / files[group])
    (out / "report.json").write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
    (out / PAGE).write_text(study_page(results, summary), encoding="utf-8")
    return summary


def _new_stem(name: str, taken: set[str]) -> str:
    stem = re.sub(r"[^\w@+-]+", "_", name.lower())[-80:].strip("_-")
    while stem in taken:
        stem += "_"
    taken.add(stem)
    return stem


def _score_table(outcome: Outcome, trials: Trials[Any]) -> pl.DataFrame:
    """bob's CSV layout, in which a failed trial is NaN."""
    claimed, probes = np.hstack([np.nonzero(trials.genuine), np.nonzero(trials.impostor)])
    scores = np.concatenate([outcome.genuine.ravel(), outcome.impostor.ravel()])
    # A spreadsheet would run a name that starts like a formula.
    people = pl.Series(trials.people).str.replace(r"^[=+\-@\t\r']", "'$0")
    return pl.DataFrame(
        {
            "bio_ref_subject_id": people[claimed],
            "probe_subject_id": people[trials.owners[probes]],
            "probe_key": probes,
            "score": np.where(np.isinf(scores), np.nan, scores),
        }
    )
