"""Measure anyone's score files."""

import math
import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from keygait.cli.file_options import PANEL, ColumnNames, DecimalMark, Encoding, Header
from keygait.cli.options import AsJson
from keygait.cli.output import print_json, print_table, printable
from keygait.errors import KeygaitError

if TYPE_CHECKING:
    from keygait.files.scores import ScoreFile
    from keygait.metrics.summary import Summary

commands = typer.Typer()

_ROWS = {
    "genuine": ("Genuine scores", ","),
    "impostor": ("Impostor scores", ","),
    "failed": ("NaN scores (failures to acquire)", ","),
    "threshold": ("Threshold", ".7g"),
    "far": ("FAR", ".3%"),
    "frr": ("FRR", ".3%"),
    "hter": ("HTER", ".3%"),
    "dcf": ("DCF", ".4f"),
    "eer": ("EER", ".3%"),
    "eer_with_failures": ("EER, with failures as rejections", ".3%"),
    "frr_at_far_1_percent": ("FRR at 1% FAR", ".3%"),
    "frr_at_far_0_1_percent": ("FRR at 0.1% FAR", ".3%"),
    "min_dcf": ("Minimum DCF", ".4f"),
    "cllr": ("Cllr", ".4f"),
    "min_cllr": ("Minimum Cllr", ".4f"),
}
Lists = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="A plain list of these scores. Again for the test set."),
]


@commands.command()
def metrics(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[DEV] [TEST]",
            help="Score files. A genuine list and then an impostor list stand for one file.",
        ),
    ] = None,
    genuine: Lists = None,
    impostor: Lists = None,
    threshold: Annotated[
        float | None, typer.Option(help="Default: the threshold of the first file's EER.")
    ] = None,
    distances: Annotated[
        bool, typer.Option("--distances", help="Lower scores mean genuine.")
    ] = False,
    interval: Annotated[
        bool, typer.Option("--interval", help="Add the EER's 95% interval, by resampling people.")
    ] = False,
    trials: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="The labels, for scores that come without. Again for the test set.",
            rich_help_panel=PANEL,
        ),
    ] = None,
    histogram: Annotated[
        bool,
        typer.Option(
            "--histogram",
            help="The impostor list is a histogram: line n, from 0, counts the scores of n.",
            rich_help_panel=PANEL,
        ),
    ] = False,
    labels: Annotated[
        str | None,
        typer.Option(
            metavar="GENUINE,IMPOSTOR", help="The file's own two labels.", rich_help_panel=PANEL
        ),
    ] = None,
    columns: ColumnNames = None,
    encoding: Encoding = None,
    header: Header = None,
    decimal: DecimalMark = None,
    as_json: AsJson = False,
) -> None:
    """Measure anyone's scores. A second file is measured at the first one's threshold."""
    from keygait.files.scores import may_be_histogram, read_scores
    from keygait.metrics.summary import summarise

    sign = -1 if distances else 1
    threshold = None if threshold is None else sign * threshold
    summaries: dict[str, Summary] = {}
    warnings: list[str] = []
    read = partial(
        read_scores,
        columns=columns,
        encoding=encoding,
        header=header,
        decimal=decimal,
        labels=labels,
    )
    sets = _read(read, files or [], genuine or [], impostor or [], trials or [], histogram)
    for part, (name, found) in zip(("dev", "test"), sets, strict=False):
        try:
            if found.is_genuine is None:
                raise KeygaitError(
                    "a plain list needs its partner: give the genuine, then the impostor list, "
                    "or the labels with --trials FILE"
                )
            if interval and found.people is None:
                raise KeygaitError("an interval resamples people, and these scores name none")
            people = found.people if interval else None
            summary = summarise(sign * found.scores, found.is_genuine, threshold, people)
        except KeygaitError as error:
            raise KeygaitError(f"{name}: {error}") from None
        threshold = summary.threshold
        summaries[part] = replace(summary, threshold=sign * threshold)
        warnings += found.warnings
        if not (distances or histogram) and may_be_histogram(found):
            warnings.append(f"{name}: if the impostor list counts scores, give --histogram")
        if summary.eer > 0.5:
            advice = "leave out --distances" if distances else "for distances, add --distances"
            warnings.append(
                f"{name}: the polarity looks reversed, as impostors do better; {advice}"
            )
    for warning in warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    if as_json:
        print_json({part: _finite(s) for part, s in summaries.items()} | {"warnings": warnings})
    else:
        _print_summaries(summaries)


def _read(
    read: Callable[..., "ScoreFile"],
    files: list[Path],
    genuine: list[Path],
    impostor: list[Path],
    trials: list[Path],
    histogram: bool,
) -> list[tuple[str, "ScoreFile"]]:
    from keygait.files.scores import join_lists

    if len(genuine) != len(impostor) or bool(files) == bool(genuine):
        raise KeygaitError("give a score file, or else both --genuine and --impostor")
    if trials and (len(trials) != len(files) or histogram):
        raise KeygaitError("give --trials once for each score file, and not with lists")
    paths = files or [path for pair in zip(genuine, impostor, strict=True) for path in pair]
    sets = []
    for at, (path, labels) in enumerate(zip_longest(paths[:5], trials[:5])):
        counts = histogram and at % 2 == 1
        found = read(path, as_list=histogram or not files, trials=labels, histogram=counts)
        sets.append((str(path), found))
    if len(sets) % 2 == 0 and all(found.is_genuine is None for _, found in sets):
        pairs = zip(sets[::2], sets[1::2], strict=True)
        sets = [(f"{a} and {b}", join_lists(first, second)) for (a, first), (b, second) in pairs]
    if len(sets) > 2:
        raise KeygaitError("give at most two sets of scores: development, then test")
    return sets


def _finite(summary: "Summary") -> dict[str, Any]:
    """JSON has no infinity."""
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in asdict(summary).items()
    }


def _print_summaries(summaries: dict[str, "Summary"]) -> None:
    sets = summaries.values()
    rows = [
        [label, *(format(getattr(summary, name), style) for summary in sets)]
        for name, (label, style) in _ROWS.items()
        if name != "eer_with_failures" or any(summary.failed for summary in sets)
    ]
    if intervals := [summary.eer_interval for summary in sets if summary.eer_interval]:
        rows.append(["EER, 95% interval", *(f"{low:.3%} to {high:.3%}" for low, high in intervals)])
    print_table(["Measure", *(("Dev", "Test") if len(sets) > 1 else ("Value",))], rows)
