"""The Transformer paper's checkpoint, tables and figures."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from keygait.cli import leakage
from keygait.cli.options import AsJson
from keygait.cli.output import percent, print_json, print_table, printable
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Device

if TYPE_CHECKING:
    from keygait.research.paper.protocol import Embedded

commands = typer.Typer()
paper = typer.Typer(help="The Transformer paper's tables and figures.", no_args_is_help=True)
commands.add_typer(paper, name="paper")
paper.add_typer(leakage.commands)

Bundles = Annotated[
    list[Path], typer.Argument(metavar="BUNDLE...", help="Bundles' folders, or `bundled`.")
]
Table = Annotated[
    Path, typer.Option(metavar="FILE", help="A table of people whom no bundle has learned from.")
]
Enrolments = Annotated[
    list[int] | None,
    typer.Option(min=1, max=10, help="Samples that enrol; repeat it. Default: 1, 5 and 10."),
]
Typing = Annotated[Device, typer.Option(help="What the table's people typed on.")]
Image = Annotated[Path, typer.Option(metavar="FILE", help="A .png, .svg or .pdf file.")]
_RATES = {"average_eer": "Average EER", "global_eer": "Global EER"}


@commands.command("import-checkpoint")
def import_checkpoint(
    checkpoint: Annotated[Path, typer.Argument(metavar="FILE.pt", help="The weights.")],
    out: Annotated[Path, typer.Argument(help="The bundle's folder.")],
    network: Annotated[
        str | None,
        typer.Option(metavar="FILE.py:CLASS", help="Your own network, whose state dict this is."),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="FIELD=VALUE", help="Of that network, such as length=70."),
    ] = None,
) -> None:
    """Make a bundle of the paper's released weights, or your own. No code in FILE.pt can run."""
    from keygait.research.recipe_files import parse_recipe, read_recipe
    from keygait.research.training.distance import imported
    from keygait.research.training.distance.distance_recipe import Network

    if network:
        fields = read_recipe(None, overrides or ()) | {"name": network}
        imported.import_own_checkpoint(checkpoint, out, parse_recipe(Network, fields))
    elif overrides:
        raise KeygaitError("--set describes your own network: name it with --network")
    else:
        imported.import_checkpoint(checkpoint, out)
    _wrote(out)


@paper.command()
def table1(
    bundles: Bundles,
    table: Table,
    enrol: Enrolments = None,
    device: Typing = "physical",
    as_json: AsJson = False,
) -> None:
    """Table I: average and global EER, by the number of enrolment samples."""
    from keygait.research.paper.protocol import ENROLMENTS
    from keygait.research.paper.published import TABLE_1

    rows = [
        {"system": name, "enrol": size} | system.error_rates(size)
        for name, system in _embedded(bundles, table, device).items()
        for size in enrol or ENROLMENTS
    ]
    _show(rows, {"enrol": "E"} | _RATES, as_json)
    if not as_json:
        print("\nPublished, on 1,000 people of the Aalto mobile database:")
        rows = [
            {"system": name, "enrol": size} | dict(zip(_RATES, rates, strict=True))
            for name, own in TABLE_1.items()
            for size, rates in own.items()
        ]
        _show(rows, {"enrol": "E"} | _RATES, as_json)


@paper.command()
def table2(
    names: Annotated[
        list[str], typer.Argument(metavar="SYSTEM...", help="Whatever `keygait compare` takes.")
    ],
    data: Annotated[
        Path,
        typer.Option(metavar="PATH", help="A table, or a folder of train, dev and test.parquet."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Keeps the scores, and shares them with compare.")
    ] = Path("runs/compare"),
    as_json: AsJson = False,
) -> None:
    """Table II: any systems' average EER with five enrolment samples, beside the published one."""
    from keygait.metrics import average_eer
    from keygait.research.paper.published import TABLE_2
    from keygait.research.study.recipe import read_study
    from keygait.research.study.results import run_study

    results = run_study(read_study(None, names, data), out)
    rows = [
        {
            "system": name,
            "average_eer": average_eer(own["test"].genuine, own["test"].impostor),
            "published": TABLE_2.get(Path(name).name),
            "failed_trials": own["test"].failed_trials,
        }
        for name, own in results.outcomes.items()
    ]
    columns = {"average_eer": "Average EER", "published": "Published, Aalto mobile"}
    _show(rows, columns | {"failed_trials": "Failed trials"}, as_json)
    if left_out := results.cast.left_out:
        print(f"Left out {left_out} people with too little typing", file=sys.stderr)
    if results.broken:
        causes = "; ".join(f"{name}: {cause}" for name, cause in results.broken.items())
        raise KeygaitError(f"no scores from {printable(causes)}")


@paper.command()
def lengths(
    bundles: Bundles,
    table: Table,
    length: Annotated[
        list[int] | None,
        typer.Option(min=2, max=1000, help="Keystrokes; repeat it. Default: 10 to 50 in tens."),
    ] = None,
    enrol: Annotated[int, typer.Option(min=1, max=10, help="Samples that enrol.")] = 5,
    device: Typing = "physical",
    as_json: AsJson = False,
) -> None:
    """EER when enrolment samples and probes alike are cut to fewer keystrokes."""
    rows = [
        {"system": name, "length": size} | system.error_rates(enrol)
        for size in length or range(10, 51, 10)
        for name, system in _embedded(bundles, table, device, length=size).items()
    ]
    _show(rows, {"length": "Keystrokes"} | _RATES, as_json)


@paper.command()
def ranks(
    bundles: Bundles,
    table: Table,
    enrol: Enrolments = None,
    device: Typing = "physical",
    as_json: AsJson = False,
) -> None:
    """Identification: how often a probe's typist ranks first, or in the first five."""
    from keygait.research.paper.protocol import ENROLMENTS

    rows = [
        {"system": name, "enrol": size, "people": len(system.people)} | system.ranks(size)
        for name, system in _embedded(bundles, table, device).items()
        for size in enrol or ENROLMENTS
    ]
    _show(rows, {"enrol": "E", "people": "People", "rank_1": "Rank 1", "rank_5": "Rank 5"}, as_json)


@paper.command()
def det(
    bundles: Bundles,
    table: Table,
    out: Image = Path("det.png"),
    enrol: Enrolments = None,
    device: Typing = "physical",
) -> None:
    """Figure 5: DET curves at one threshold for everyone."""
    from keygait.research.paper.figures import check_figure_path, det_figure
    from keygait.research.paper.protocol import ENROLMENTS

    check_figure_path(out)
    det_figure(_embedded(bundles, table, device), enrol or ENROLMENTS).savefig(out)
    _wrote(out)


@paper.command()
def tsne(
    bundles: Bundles,
    table: Table,
    out: Image = Path("tsne.png"),
    people: Annotated[int, typer.Option(min=2, max=100, help="The table's first so many.")] = 10,
    device: Typing = "physical",
) -> None:
    """Figure 6: the embeddings of a few people's 15 samples, laid flat by t-SNE."""
    from keygait.research.paper.figures import check_figure_path, tsne_figure

    check_figure_path(out)
    tsne_figure(_embedded(bundles, table, device, most=people)).savefig(out)
    _wrote(out)


@paper.command()
def curves(
    bundles: Annotated[
        list[Path], typer.Argument(metavar="BUNDLE...", help="What `train` wrote, or is writing.")
    ],
    out: Image = Path("curves.png"),
) -> None:
    """Figure 4: EER on training and validation people as training went on."""
    from keygait.research.paper.figures import check_figure_path, curves_figure
    from keygait.research.paper.protocol import short_names
    from keygait.research.training.checkpoint import read_history

    check_figure_path(out)
    histories = {name: read_history(path) for name, path in short_names(bundles).items()}
    curves_figure(histories).savefig(out)
    _wrote(out)


def _embedded(
    bundles: Sequence[Path],
    table: Path,
    device: Device,
    length: int | None = None,
    most: int | None = None,
) -> dict[str, "Embedded"]:
    from keygait.progress import working
    from keygait.research.paper.protocol import LENGTH, Embedded, load_models
    from keygait.research.protocols.population import read_people

    models = load_models(bundles)
    people = dict(list(read_people(table, length or LENGTH, device).items())[:most])
    with working("Embedding"):
        return {name: Embedded.of(model, people) for name, model in models.items()}


def _show(rows: Sequence[Mapping[str, Any]], columns: Mapping[str, str], as_json: bool) -> None:
    """Whole numbers print as they are, and fractions as percentages."""
    if as_json:
        print_json(rows)
        return
    print_table(
        ["System", *columns.values()],
        [
            [
                row["system"],
                *(row[c] if isinstance(row[c], int) else percent(row[c]) for c in columns),
            ]
            for row in rows
        ],
    )


def _wrote(path: Path) -> None:
    print(f"Wrote {printable(str(path))}")
