"""Measure a bundle."""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keygait.cli.options import AsJson, Bundle, DeviceKind, Where, parse_where
from keygait.cli.output import percent, print_json, print_table
from keygait.errors import KeygaitError

if TYPE_CHECKING:
    from keygait.metrics import Interval
    from keygait.research.evaluation.decisions import Figures
    from keygait.research.evaluation.watching import WatchFigures

commands = typer.Typer()

_FIGURES = (
    "people",
    "L",
    "global EER",
    "average EER",
    "FNMR at 1% FMR",
    "FNMR at 0.1% FMR",
    "1% asked: FMR",
    "1% asked: FNMR",
    "0.1% asked: FMR",
    "0.1% asked: FNMR",
)


@commands.command()
def evaluate(
    table: Annotated[Path, typer.Argument(help="A table from `keygait prepare`.")],
    model: Bundle = None,
    enrol: Annotated[int, typer.Option(min=1, help="Samples enrolled, E.")] = 5,
    length: Annotated[int, typer.Option(min=1, help="Most keystrokes in a sample, L.")] = 50,
    device: DeviceKind = None,
    where: Where = None,
    keys: Annotated[bool, typer.Option(help="Use the table's key codes.")] = True,
    releases: Annotated[bool, typer.Option(help="Use the table's release times.")] = True,
    fixed_text: Annotated[
        bool, typer.Option("--fixed-text", help="Every session is an entry of one password or PIN.")
    ] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Measure continuous checking instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Measure a bundle on a table: its accuracy, and the FMR that its thresholds really give."""
    from keygait.model.model import load_model
    from keygait.research.corpora.table import read_sessions
    from keygait.research.evaluation.decisions import Scored, by_sittings, trials_of
    from keygait.research.evaluation.logins import entry_trials
    from keygait.research.evaluation.watching import measure_watch
    from keygait.research.protocols.recording import record, without_keys, without_releases

    bundle = load_model(model)
    sessions = read_sessions(table, device or "physical", parse_where(where))
    if not keys:
        sessions = record(sessions, without_keys)
    if not releases:
        sessions = record(sessions, without_releases)
    if watch and fixed_text:
        raise KeygaitError("a watch reads free typing: give --watch or --fixed-text, not both")
    groups = {"everyone": sessions} if fixed_text else by_sittings(sessions)
    if watch:
        watches = {name: measure_watch(bundle, people) for name, people in groups.items()}
        _print_watches(watches, as_json)
        return
    trials = {
        name: entry_trials(people, enrol) if fixed_text else trials_of(people, enrol, length)
        for name, people in groups.items()
    }
    figures = {name: Scored.of(bundle, each).figures() for name, each in trials.items()}
    left_out = len(sessions) - sum(each.people for each in figures.values())
    if as_json:
        results = [{"group": name} | each.to_dict() for name, each in figures.items()]
        print_json(
            {"model_id": bundle.id, "enrol": enrol, "people_left_out": left_out, "results": results}
        )
        return
    columns = [_cells(each) for each in figures.values()]
    print_table([f"E={enrol}", *figures], zip(_FIGURES, *columns, strict=True))
    print("\nBrackets are 95% intervals over people. Asked rates use the bundle's own thresholds.")
    if left_out:
        print(f"Left out {left_out} people who typed too little.")


@commands.command()
def card(
    corpora: Annotated[
        Path | None, typer.Argument(help="The folder of prepared corpora. Default: KEYGAIT_DATA.")
    ] = None,
    model: Bundle = None,
    figure: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also plot who passes: PNG, SVG or PDF.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure a bundle in every condition that users meet, and print Markdown tables."""
    from keygait.model.model import load_model
    from keygait.research.evaluation.card import measure_card
    from keygait.research.evaluation.figure import save_figure
    from keygait.settings import ResearchSettings

    if (corpora := corpora or ResearchSettings.read().data) is None:
        raise KeygaitError("name the folder of prepared corpora, or set KEYGAIT_DATA")
    if figure and not (figure.suffix in (".png", ".svg", ".pdf") and figure.parent.is_dir()):
        raise KeygaitError("--figure must be a .png, .svg or .pdf file in a folder that exists")
    measured = measure_card(load_model(model), corpora)
    if figure:
        save_figure(measured, figure)
    if as_json:
        rows = [asdict(row) | {"figures": row.figures.to_dict()} for row in measured.rows]
        print_json(asdict(measured) | {"rows": rows})
        return
    print(f"Model {measured.model_id}. Rates are in percent; brackets are 95% intervals.")
    for section, members in groupby(measured.rows, lambda row: row.section):
        cells = [
            [_label(row.corpus, row.condition), str(row.enrol), *_cells(row.figures)[1:]]
            for row in members
        ]
        _print_markdown(section, ["Corpus", "E", *_FIGURES[1:]], cells)
    if measured.spreads:
        headers = ["Corpus", *(f"{rank}th percentile" for rank in measured.spreads[0].percentiles)]
        cells = [
            [_label(spread.corpus, spread.measure), *map(percent, spread.percentiles.values())]
            for spread in measured.spreads
        ]
        _print_markdown("Spread between people", headers, cells)


def _cells(figures: "Figures") -> list[str]:
    return [
        str(figures.people),
        str(figures.keystrokes),
        _interval(figures.global_eer),
        percent(figures.average_eer),
        *(percent(rate.best_fnmr) for rate in figures.rates),
        *(cell for rate in figures.rates for cell in (_interval(rate.fmr), percent(rate.fnmr))),
    ]


def _interval(rate: "Interval | None") -> str:
    if rate is None:
        return percent(None)
    return f"{percent(rate.value)} ({100 * rate.low:.2f} to {100 * rate.high:.2f})"


def _label(corpus: str, detail: str) -> str:
    return f"{corpus}, {detail}" if detail else corpus


def _print_markdown(title: str, headers: list[str], rows: list[list[str]]) -> None:
    print(f"\n### {title}\n")
    print(f"| {' | '.join(headers)} |\n|{'---|' * len(headers)}")
    for label, *cells in rows:
        print(f"| {label} | {' | '.join(cells).replace('%', '')} |")


def _print_watches(watches: "Mapping[str, list[WatchFigures]]", as_json: bool) -> None:
    if as_json:
        print_json([{"group": name} | asdict(row) for name in watches for row in watches[name]])
        return
    headers = ["false alarms asked", "real", "median keystrokes to alarm", "nine in ten", "missed"]
    for name, rows in watches.items():
        cells = [
            [
                f"{row.asked_false_alarms:g}",
                f"{row.false_alarms:.2f}",
                row.median or "never",
                row.nine_in_ten or "never",
                percent(row.missed),
            ]
            for row in rows
        ]
        print(f"{name}: {rows[0].people} people, {rows[0].own_keystrokes:,} keystrokes watched")
        print_table(headers, cells)
    print("\nFalse alarms are in 10,000 of the people's own keystrokes.")
