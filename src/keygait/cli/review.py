"""Review a document from the command line."""

import textwrap
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keygait.cli.file_options import PANEL, SampleReader, reads_samples
from keygait.cli.options import AsJson, Bundle, Database, KeyFile
from keygait.cli.output import decimal, print_json, print_table, printable
from keygait.errors import KeygaitError

if TYPE_CHECKING:
    from keygait.review import Report

commands = typer.Typer()


@commands.command()
@reads_samples
def review(
    read: SampleReader,
    file: Annotated[Path, typer.Argument(help="The document: a recording or a writing log.")],
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="Compare with this enrolled person."),
    ] = None,
    known: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Compare with this earlier typing. May be repeated."),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write a page to read or print.")
    ] = None,
    fmr: Annotated[float, typer.Option(help="The share of other people who may pass.")] = 0.01,
    false_flags: Annotated[
        float, typer.Option(help="The share of honest documents that may be flagged.")
    ] = 0.01,
    known_subject: Annotated[
        str | None,
        typer.Option(metavar="ID", help="--subject for the --known files.", rich_help_panel=PANEL),
    ] = None,
    known_session: Annotated[
        str | None,
        typer.Option(
            metavar="ID,...", help="--session for the --known files.", rich_help_panel=PANEL
        ),
    ] = None,
    known_columns: Annotated[
        str | None,
        typer.Option(
            metavar="MEANING=COLUMN,...",
            help="--columns for the --known files, or '' if theirs have the usual names.",
            rich_help_panel=PANEL,
        ),
    ] = None,
    db: Database = None,
    key_file: KeyFile = None,
    model: Bundle = None,
    as_json: AsJson = False,
) -> None:
    """Say who typed a document, where the typist changed, and what was pasted or scripted.

    With neither --name nor --known, it still finds the changes. Nothing is stored. Exits 0 if
    nothing is flagged, 1 if something is, 2 on an error, and 3 if it cannot tell.
    """
    if name is not None and known:
        raise KeygaitError("give --name or --known, not both")
    if html and html.exists() and any(map(html.samefile, [file, *(known or ())])):
        raise KeygaitError(
            f"--html would overwrite {html}, which holds typing: choose another name"
        )
    document = read.one(file)
    if name is None:
        from keygait.review import review

        read_known = replace(read, subject=known_subject or read.subject, session=known_session)
        if known_columns is not None:
            read_known = replace(read_known, columns=known_columns or None)
        earlier = [sample for path in known or () for sample in read_known(path)]
        report = review(document, earlier, model=model, fmr=fmr, false_flags=false_flags)
    else:
        from keygait.verifier import Verifier

        with Verifier(db, model, key_file=key_file, create=False, adopt_model=False) as verifier:
            report = verifier.review(name, document, fmr=fmr, false_flags=false_flags)

    if html:
        html.write_text(report.to_html(name or file.name), "utf-8", "replace")
    if as_json:
        print_json(report.to_dict())
    else:
        print_report(report)
        if html:
            print(f"\nWrote {printable(str(html))}")
    answered = report.code is None or (report.code == "nobody_known" and report.judged_keystrokes)
    raise typer.Exit(1 if report.flagged else 0 if answered else 3)


def print_report(report: "Report") -> None:
    from keygait.review.report import wording

    first, *others = report.notes()
    print(f"{report.decision}{f' ({report.code})' if report.code else ''}: {first.title}.\n")
    print_table(
        ("keystrokes", "time", "typist", "decision", "score", "note"),
        (
            (
                f"{each.start}-{each.end}",
                f"{wording.clock(each.start_ms)}-{wording.clock(each.end_ms)}",
                wording.typist_name(each),
                each.decision,
                decimal(each.score),
                ", ".join(["scripted"] * each.scripted + ["copied"] * each.copied),
            )
            for each in report.stretches
        ),
    )
    paragraphs = [
        f"{first.seen} {first.how_often}",
        *(f"{each.title}. {each.seen}" for each in others),
    ]
    if report.flagged:
        paragraphs.append(
            "This is evidence, not proof: another keyboard or an injury can look the same."
        )
    for paragraph in paragraphs:
        print(f"\n{textwrap.fill(paragraph, 88)}")
