"""Write a submission to the KVC benchmark."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from keygait.cli.options import AsJson
from keygait.cli.output import print_json, printable
from keygait.errors import KeygaitError

commands = typer.Typer()


@commands.command()
def submit(
    scenario: Annotated[Literal["desktop", "mobile"], typer.Argument(help="KVC's scenario.")],
    folder: Annotated[Path, typer.Argument(help="Holds its test sessions and comparisons.")],
    system: Annotated[
        str, typer.Argument(help="A bundle's folder, or any system as `compare` names it.")
    ] = "bundled",
    out: Annotated[
        Path, typer.Option(metavar="ZIP", help="The other scenario's scores in it are kept.")
    ] = Path("submission.zip"),
    data: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The people to fit the system on.")
    ] = None,
    recipe: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A study's recipe that defines the system.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="FIELD=VALUE", help="As in `compare`."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the zip that the KVC benchmark takes, from any system's scores. It sends nothing."""
    import numpy as np

    from keygait.progress import progress_bar
    from keygait.research.study import submission

    if out.suffix.lower() != ".zip" or out.is_dir():
        raise KeygaitError(f"{out}: the submission must be a file whose name ends in .zip")
    sessions, pairs = submission.read_scenario(folder, scenario)
    fitted = submission.fitted_system(system, scenario, recipe, data, overrides or ())
    with progress_bar() as progress:
        task = progress.add_task("Scoring", total=1)
        scores = submission.score_pairs(
            fitted, sessions, pairs, lambda share: progress.advance(task, share)
        )
    submission.write_submission(scores, scenario, out)
    failed = int(np.isnan(scores).sum())
    if as_json:
        print_json({"comparisons": len(pairs), "failed": failed})
    else:
        print(f"Wrote {printable(str(out))}: {len(pairs):,} {scenario} comparisons.")
    if failed:
        print(f"warning: {failed:,} comparisons have no score, and were given 0", file=sys.stderr)
