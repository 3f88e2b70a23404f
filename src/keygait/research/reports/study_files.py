"""Write a study's folder: its page, its JSON, and its scores, tables and figures as files."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from keygait.research.protocols.trials import Trials
from keygait.research.reports import tables
from keygait.research.reports.study_figures import write_figures
from keygait.research.reports.study_page import study_page
from keygait.research.reports.summary import summarise
from keygait.research.reports.table_files import never_formulas, write_csv, write_latex
from keygait.research.study.outcome import Outcome
from keygait.research.study.results import Results

PAGE, JSON = "report.html", "report.json"
_FOLDERS = ("scores", "tables", "figures")


class StudyFolder:
    """Hands out paths in `out`, and lists them so that the next run can remove them."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.files: list[str] = []

    def clear(self) -> None:
        """Remove what the last report lists, and nothing that the user keeps beside it."""
        listed: list[str] = []
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            last = json.loads((self.out / JSON).read_bytes())
            listed += last.get("files", [])
            listed += [name for own in last["systems"].values() for name in own["scores"].values()]
        for folder in _FOLDERS:
            (self.out / folder).mkdir(exist_ok=True)
            for path in (self.out / folder).iterdir():
                if f"{folder}/{path.name}" in listed:
                    path.unlink()

    def new(self, name: str) -> Path:
        self.files.append(name)
        return self.out / name


def write_study(results: Results, out: Path) -> dict[str, Any]:
    """Replace the report in `out`, and return what its JSON holds."""
    summary, folder = summarise(results), StudyFolder(out)
    folder.clear()
    summary["files"] = folder.files
    try:
        _write_scores(results, summary, folder)
        for name, table in tables.every_table(summary).items():
            write_csv(table, folder.new(f"tables/{name}.csv"))
            write_latex(table, folder.new(f"tables/{name}.tex"))
        for number, question in enumerate(summary["questions"], 1):
            question["figures"] = write_figures(results, question, number, folder.new)
    finally:
        # An interrupted run's files are listed too, or they would stay for ever.
        (out / JSON).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
    (out / PAGE).write_text(study_page(summary, out), encoding="utf-8")
    return summary


def _write_scores(results: Results, summary: dict[str, Any], folder: StudyFolder) -> None:
    taken: set[str] = set()
    for name, runs in results.runs.items():
        figures = summary["systems"][name]
        for number, (run, seed) in enumerate(zip(runs, figures["seeds"], strict=True)):
            stem = _new_stem(f"{name}-seed-{number}" if number else name, taken)
            seed["scores"] = {group: f"scores/{stem}-{group}.csv" for group in run}
            for group, outcome in run.items():
                table = _score_table(outcome, results.cast.trials[group])
                table.write_csv(folder.new(seed["scores"][group]))
        figures["scores"] = figures["seeds"][0]["scores"]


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
    people = never_formulas(pl.Series(trials.people))
    return pl.DataFrame(
        {
            "bio_ref_subject_id": people[claimed],
            "probe_subject_id": people[trials.owners[probes]],
            "probe_key": probes,
            "score": np.where(np.isinf(scores), np.nan, scores),
        }
    )
