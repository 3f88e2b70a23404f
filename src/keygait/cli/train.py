"""Make a bundle from a recipe."""

from pathlib import Path
from typing import Annotated

import typer

from keygait.cli.output import printable

commands = typer.Typer()


@commands.command()
def train(
    recipe: Annotated[Path, typer.Argument(help="A TOML file, such as those in recipes/.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="BUNDLE", help="Default: runs/ and the recipe's name."),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="FIELD=VALUE", help="Such as schedule.steps=100."),
    ] = None,
) -> None:
    """Train a network into a bundle. Run it again to resume after an interruption."""
    from keygait.research.training.kinds import train_recipe
    from keygait.research.training.processes import rank

    bundle = train_recipe(recipe, out, overrides or ())
    if rank() == 0:
        print(f"Wrote {printable(str(bundle))}")
