"""Turn raw corpora into tables."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from keygait.cli import file_options
from keygait.cli.options import AsJson
from keygait.cli.output import print_json, print_table, printable
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Device, Unit

if TYPE_CHECKING:
    from keygait.research.corpora.writing import Tally

commands = typer.Typer()


class Format(StrEnum):
    KLICKE = "klicke"
    AALTO_DESKTOP = "aalto-desktop"
    AALTO_MOBILE = "aalto-mobile"
    CMU = "cmu"
    NEUROQWERTY = "neuroqwerty"
    KVC = "kvc"
    TABLE = "table"


_DUMPS = (Format.AALTO_MOBILE, Format.KVC)


@commands.command()
def prepare(
    corpus: Annotated[Format, typer.Argument(metavar="FORMAT", help=", ".join(Format) + ".")],
    source: Annotated[Path, typer.Argument(help="The raw file or folder.")],
    out: Annotated[Path, typer.Argument(help="The table to write, ending in .parquet.")],
    split: Annotated[
        Literal["train", "dev", "test"] | None,
        typer.Option(help="klicke and both aalto formats: keep one part of the people."),
    ] = None,
    sessions: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="aalto-mobile: keep what the authors' JSON file lists."),
    ] = None,
    unit: Annotated[
        Unit | None, typer.Option(help="table: the unit of columns that name none. Default: ms.")
    ] = None,
    device: Annotated[
        Device | None, typer.Option(help="table: keep the rows of this kind of device.")
    ] = None,
    columns: file_options.ColumnNames = None,
    encoding: file_options.Encoding = None,
    header: file_options.Header = None,
    decimal: file_options.DecimalMark = None,
    down: file_options.Down = None,
    up: file_options.Up = None,
    as_json: AsJson = False,
) -> None:
    """Turn a raw corpus, or your own log, into a table with a row for each keystroke."""
    from keygait.files.layout import Layout
    from keygait.progress import progress_bar
    from keygait.research.corpora import (
        aalto_desktop,
        aalto_mobile,
        cmu,
        klicke,
        kvc,
        neuroqwerty,
        own_table,
    )
    from keygait.research.corpora.writing import Tally, write_table

    if split and corpus not in (Format.KLICKE, Format.AALTO_DESKTOP, Format.AALTO_MOBILE):
        raise KeygaitError("--split is for the formats klicke, aalto-desktop and aalto-mobile")
    if sessions and corpus != Format.AALTO_MOBILE:
        raise KeygaitError("--sessions is for the format aalto-mobile")
    if (unit or device or down or up) and corpus != Format.TABLE:
        raise KeygaitError("--unit, --device, --down and --up are for the format table")
    if (columns or encoding or decimal or header is not None) and corpus in _DUMPS:
        raise KeygaitError(f"{corpus} has one layout: for another, use the format table")
    layout = Layout(columns, encoding, header, decimal, unit or "ms", down, up)
    if out.resolve() == source.resolve():
        raise KeygaitError(f"{out} is the source: choose another name for the table")
    progress = progress_bar()
    task = progress.add_task(f"Reading {corpus}", total=1)
    tally = Tally(lambda share: progress.update(task, completed=share))
    frames = {
        Format.KLICKE: klicke.read_klicke(source, tally, layout, split),
        Format.AALTO_DESKTOP: aalto_desktop.read_aalto_desktop(source, tally, layout, split),
        Format.AALTO_MOBILE: aalto_mobile.read_aalto_mobile(
            source, tally, out.parent, split, sessions
        ),
        Format.CMU: cmu.read_cmu(source, tally, layout),
        Format.NEUROQWERTY: neuroqwerty.read_neuroqwerty(source, tally, layout),
        Format.KVC: kvc.read_kvc(source, tally),
        Format.TABLE: own_table.read_own_table(source, tally, layout, device),
    }
    with progress:
        write_table(frames[corpus], out, tally)
    if as_json:
        print_json(_summary(tally))
    else:
        _print_tally(tally, out)


def _summary(tally: "Tally") -> dict[str, Any]:
    fields = ("subjects", "sessions", "keystrokes", "repaired", "skipped", "first_skipped", "notes")
    return {name: getattr(tally, name) for name in fields}


def _print_tally(tally: "Tally", out: Path) -> None:
    print(
        f"Wrote {printable(str(out))}: {tally.keystrokes:,} keystrokes, "
        f"{tally.sessions:,} sessions, {tally.subjects:,} subjects."
    )
    print(f"Rows repaired: {tally.repaired.total():,}. Rows skipped: {tally.skipped.total():,}.")
    rows = [(f"{count:,}", "repaired", cause, "") for cause, count in tally.repaired.items()]
    for cause, count in tally.skipped.items():
        rows.append((f"{count:,}", "skipped", cause, tally.first_skipped[cause]))
    if rows:
        print_table(("Rows", "Were", "Because", "First at"), rows)
    for note in tally.notes:
        print(f"Note: {printable(note)}")
