"""List systems and run them side by side."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from keygait.cli.options import AsJson
from keygait.cli.output import percent, print_json, print_table, printable
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.scoring.scorer import Scorer

if TYPE_CHECKING:
    import polars as pl

commands = typer.Typer()
_PAIRS_PRINTED = 28


@commands.command()
def systems(as_json: AsJson = False) -> None:
    """List the systems and wrappers that `compare` runs."""
    from keygait.research.systems.registry import SYSTEMS, WRAPPERS

    listed = [
        {"name": name, "summary": it.summary, "speech": it.speech, "extra": it.extra}
        for name, it in SYSTEMS.items()
    ]
    if as_json:
        print_json(listed)
        return
    rows = [
        (name, it.summary, "keystrokes, speech" if it.speech else "keystrokes", it.extra)
        for name, it in SYSTEMS.items()
    ]
    print_table(("System", "What", "Reads", "Extra"), rows)
    print()
    wrappers = [(f"A@{name}", summary) for name, summary in WRAPPERS.items()]
    print_table(("Wrapper", "What"), [*wrappers, ("A+B", "Logistic fusion of two or more")])
    print("\nA bundle's folder, file.py:Class and module:Class are systems too.")


@commands.command()
def compare(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="[RECIPE.toml] SYSTEM...",
            help="A study's recipe, systems as `keygait systems` names them, or both.",
        ),
    ],
    data: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A table, or a folder of train, dev and test.parquet."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Default: runs/ and the recipe's name.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="FIELD=VALUE", help="Such as systems.gmm-map.keyed=true."),
    ] = None,
    dev_only: Annotated[
        bool, typer.Option("--dev-only", help="Leave the test people unscored, to choose settings.")
    ] = False,
    seeds: Annotated[
        int | None,
        typer.Option(min=1, max=100, help="Run each system that takes a seed this many times."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run systems on the same trials and write a report. A rerun skips those that finished."""
    from keygait.research.reports import tables, wording
    from keygait.research.reports.study_files import PAGE, write_study
    from keygait.research.study.recipe import read_study
    from keygait.research.study.results import run_study

    recipe = Path(names.pop(0)) if names[0].lower().endswith(".toml") else None
    out = out or Path("runs", recipe.stem if recipe else "compare")
    study = read_study(recipe, names, data, [*(overrides or ()), *[f"seeds={seeds}"] * bool(seeds)])
    summary = write_study(run_study(study, out, dev_only=dev_only), out)
    if as_json:
        print_json(summary)
    else:
        print(printable(wording.protocol(summary)), end="\n\n")
        _print_frame(tables.error_rates(summary))
        asked = [(it["ask"], it["differences"]) for it in tables.own_questions(summary).values()]
        if not asked and 0 < len(summary["pairs"]) <= _PAIRS_PRINTED:
            asked = [("Every pair", summary["pairs"])]
        for title, pairs in asked:
            print(f"\n{printable(title)}")
            _print_frame(tables.differences(summary, pairs))
        if conclusion := wording.conclusion(summary):
            print(f"\n{printable(conclusion)}")
        print(f"\nWrote {printable(str(out / PAGE))}, with scores, tables and figures beside it")
    for note in wording.cautions(summary):
        print(f"warning: {printable(note)}", file=sys.stderr)
    if summary["broken"]:
        raise KeygaitError(f"no scores from {printable(', '.join(summary['broken']))}")


@commands.command("fixed-text")
def fixed_text(
    table: Annotated[Path, typer.Argument(help="A table of one text, as `prepare cmu` makes.")],
    enrol: Annotated[int, typer.Option(help="Entries that enrol; as many are probes.")] = 200,
    model: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Also run this bundle's scorer, or `bundled`."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run the classic detectors, and a model's fixed-text scorer, under the CMU protocol."""
    from keygait.metrics import person_eers
    from keygait.research.corpora.table import read_sessions
    from keygait.research.protocols.fixed_text import fixed_text_trials
    from keygait.research.protocols.runner import run_trials
    from keygait.research.systems.embeddings.bundle import BundleSystem
    from keygait.research.systems.timings.detectors import DETECTORS, Detector

    trials = fixed_text_trials(read_sessions(table), enrol)
    figures = {}
    scorers: dict[str, Scorer[Sample, Any]] = {name: Detector(name) for name in DETECTORS}
    if model:
        scorers = {f"keygait: {model}": BundleSystem(model, fixed_text=True)} | scorers
    for name, scorer in scorers.items():
        run = run_trials(scorer, trials)
        eers = person_eers(*run.split(trials))
        figures[name] = {
            "average_eer": float(eers.mean()),
            "deviation": float(eers.std(ddof=1)),
            "published_on_cmu": DETECTORS[name].published_eer if name in DETECTORS else None,
            "failed_trials": run.failed_trials(trials),
        }
    if as_json:
        print_json(figures)
        return
    headers = ("Detector", "Average EER", "Deviation", "Published on CMU", "Failed trials")
    cells = {name: list(own.values()) for name, own in figures.items()}
    print_table(headers, [(name, *map(percent, own[:3]), own[3]) for name, own in cells.items()])


def _print_frame(table: "pl.DataFrame") -> None:
    from keygait.research.reports.tables import as_text

    text = as_text(table)
    print_table(text.columns, text.rows())
