"""`keygait paper leakage`: what embeddings reveal, and error rates by group."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from keygait.cli.file_options import ColumnNames, DecimalMark, Encoding, Header
from keygait.cli.options import AsJson
from keygait.cli.output import percent, print_json, print_table, printable
from keygait.keystrokes.sample import Device

commands = typer.Typer()
_RATES = {"fnmr": "Owners rejected", "fmr": "Impostors passed", "fmr_within_group": "Of own group"}


@commands.command()
def leakage(
    table: Annotated[
        Path, typer.Option(metavar="FILE", help="A table of people whom the model has not seen.")
    ],
    attributes: Annotated[
        Path, typer.Option(metavar="CSV", help="A column `subject`, and one for each attribute.")
    ],
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="A bundle, or `transformer`. Default: the bundled one."
        ),
    ] = None,
    fmr: Annotated[float, typer.Option(help="The false match rate to ask for.")] = 0.01,
    device: Annotated[Device, typer.Option(help="What the table's people typed on.")] = "physical",
    columns: ColumnNames = None,
    encoding: Encoding = None,
    header: Header = None,
    decimal: DecimalMark = None,
    as_json: AsJson = False,
) -> None:
    """Predict people's attributes from their embeddings, and give error rates by group."""
    from keygait.files.layout import Layout
    from keygait.model.model import load_model
    from keygait.progress import working
    from keygait.research.paper.leakage.attributes import read_attributes
    from keygait.research.paper.leakage.report import measure_leakage
    from keygait.research.paper.protocol import LENGTH
    from keygait.research.protocols.population import read_people

    layout = Layout(columns=columns, encoding=encoding, header=header, decimal=decimal)
    known, loaded = read_attributes(attributes, layout), load_model(model)
    people = read_people(table, LENGTH, device)
    with working("Measuring"):
        report = measure_leakage(loaded, people, known, fmr)
    if as_json:
        print_json(report)
    else:
        _print(report)
    for note in _cautions(report):
        print(f"warning: {printable(note)}", file=sys.stderr)


def _print(report: Mapping[str, Any]) -> None:
    print("How well each attribute is predicted for held-out people. An AUC of 0.5 is a guess.\n")
    rows, groups = [], []
    for name, own in report["attributes"].items():
        auc = own["auc"] is not None and "{auc:.3f} [{auc_low:.3f}, {auc_high:.3f}]".format(**own)
        rows.append((name, own["people"], len(own["groups"]), auc or "n/a"))
        groups += [
            (name, group, it["people"], percent(it["eer"]), *(_rate(it[rate]) for rate in _RATES))
            for group, it in own["groups"].items()
        ]
    print_table(("Attribute", "People", "Groups", "AUC [95% interval]"), rows)
    source = "model's thresholds" if report["thresholds_from"] == "model" else "table's threshold"
    print(f"\nError rates at the {source} for an FMR of {percent(report['fmr_asked'])}.\n")
    print_table(("Attribute", "Group", "People", "EER", *_RATES.values()), groups)


def _rate(rate: Mapping[str, float] | None) -> str:
    return "n/a" if rate is None else "{value:.2%} [{low:.2%}, {high:.2%}]".format(**rate)


def _cautions(report: Mapping[str, Any]) -> list[str]:
    from keygait.research.paper.leakage.prediction import FOLDS

    notes = []
    if absent := report["subjects_without_typing"]:
        notes.append(f"{absent} subjects in the CSV are not in the table, or typed too little")
    if report["people_in_trials"] < report["people"]:
        notes.append(f"error rates are of {report['people_in_trials']:,} evenly spaced people")
    for name, own in report["attributes"].items():
        if own["without_value"]:
            notes.append(f"{name}: left out {own['without_value']} people with no value")
        if small := own["in_small_groups"]:
            notes.append(f"{name}: left out {small} people in groups of fewer than {FOLDS}")
        if own["auc"] is None:
            notes.append(f"{name}: predicting it needs two groups of at least {FOLDS} people")
    return notes
