"""A study's summary as tables of numbers, and those as text for people to read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from keygait.research.reports.wording import Summary, finding
from keygait.research.study.recipe import NAMED


class _Column(NamedTuple):
    header: str
    scale: float = 1
    spec: str = ""


_COLUMNS = {
    "system": _Column("System"),
    "baseline": _Column("Against"),
    **{rate: _Column(f"{rate.upper()} %", 100, ".2f") for rate in ("far", "frr", "hter", "eer")},
    "failed_trials": _Column("Failed trials", spec=","),
    "dev_eer": _Column("Dev EER %", 100, ".2f"),
    "average_eer": _Column("Average EER %", 100, ".2f"),
    "min_dcf": _Column("Min DCF", spec=".3f"),
    "cllr": _Column("Cllr", spec=".3f"),
    "min_cllr": _Column("Min Cllr", spec=".3f"),
    "fit_seconds": _Column("Fit, s", spec=",.1f"),
    "enrol_seconds": _Column("Enrol, ms", 1e3, ",.1f"),
    "trial_seconds": _Column("Trial, µs", 1e6, ",.1f"),
    "change": _Column("Change in HTER, points", 100, "+.2f"),
    "corrected_p_value": _Column("Corrected p", spec=".2g"),
    "confidence": _Column("Paper's test", spec=".1%"),
    "finding": _Column("Finding"),
    "seeds": _Column("Seeds"),
    "hter_deviation": _Column("HTER's deviation over seeds", 100, ".2f"),
}


def error_rates(summary: Summary) -> pl.DataFrame:
    """The paper's Table 1, best first, with intervals and the EER beside it."""
    table = _of_systems(summary, "far", "frr", "hter", "eer", "failed_trials")
    if summary["protocol"]["seeds"] == 1:
        return table
    each = [[seed["hter"] for seed in own["seeds"]] for own in summary["systems"].values()]
    hters = pl.Series(each, dtype=pl.List(pl.Float64)).list
    return table.with_columns(seeds=hters.len(), hter_deviation=hters.std())


def costs(summary: Summary) -> pl.DataFrame:
    times = ("fit_seconds", "enrol_seconds", "trial_seconds")
    return _of_systems(summary, "dev_eer", "average_eer", "min_dcf", "cllr", "min_cllr", *times)


def differences(summary: Summary, pairs: Sequence[Summary]) -> pl.DataFrame:
    rows = [{**p, "change": p["hter"], "finding": finding(summary, p)} for p in pairs]
    columns = ("system", "baseline", "change", "corrected_p_value", "confidence", "finding")
    return _select(rows, *columns)


def every_table(summary: Summary) -> dict[str, pl.DataFrame]:
    """The tables that have any row, by the name of their files."""
    named = {
        "error-rates": error_rates(summary),
        "costs": costs(summary),
        "pairs": differences(summary, summary["pairs"]),
    }
    for number, question in own_questions(summary).items():
        named[f"question-{number}"] = differences(summary, question["differences"])
    return {name: table for name, table in named.items() if table.height}


def own_questions(summary: Summary) -> dict[int, Summary]:
    """The questions that a recipe asked and that have an answer, by their number."""
    numbered = enumerate(summary["questions"], 1)
    return {n: asked for n, asked in numbered if asked["differences"] and asked["ask"] != NAMED}


def as_text(table: pl.DataFrame) -> pl.DataFrame:
    """Headers in words, rates in percent, and each interval in brackets after its figure."""

    def cell(name: str, value: Any) -> str:
        _, scale, spec = _COLUMNS[name]
        if value is None:
            return "-"
        if not isinstance(value, dict):
            return format(value * scale if spec else value, spec)
        return "{} [{}, {}]".format(*(cell(name, part) for part in value.values()))

    return pl.DataFrame(
        pl.Series(_COLUMNS[own.name].header, [cell(own.name, v) for v in own.to_list()], pl.String)
        for own in table
    )


def _of_systems(summary: Summary, *columns: str) -> pl.DataFrame:
    rows = [{"system": name, **own} for name, own in summary["systems"].items()]
    return _select(rows, "system", *columns)


def _select(rows: Sequence[Summary], *columns: str) -> pl.DataFrame:
    return pl.DataFrame({column: [row[column] for row in rows] for column in columns})
