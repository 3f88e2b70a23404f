"""Review a document from the command line."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keygait.cli.file_options import PANEL, SampleReader, reads_samples
from keygait.cli.options import AsJson, Bundle, Database, KeyFile
from keygait.cli.output import print_json, print_table, printable
from keygait.errors import KeygaitError

if TYPE_CHECKING:
    from keygait.review import Report

commands = typer.Typer()

Fmr = Annotated[float, typer.Option(help="The share of other people who may pass.")]
FalseFlags = Annotated[
    float, typer.Option(help="The share of honest documents that may be flagged.")
]
PasteLimit = Annotated[
    float, typer.Option(help="The share of pasted text from which a document deserves a look.")
]
KnownSession = Annotated[
    str | None,
    typer.Option(metavar="ID,...", help="--session for the --known files.", rich_help_panel=PANEL),
]
KnownColumns = Annotated[
    str | None,
    typer.Option(
        metavar="MEANING=COLUMN,...",
        help="--columns for the --known files, or '' if theirs have the usual names.",
        rich_help_panel=PANEL,
    ),
]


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
    text: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The final text, for the page to show.")
    ] = None,
    paste_limit: PasteLimit = 0.25,
    fmr: Fmr = 0.01,
    false_flags: FalseFlags = 0.01,
    known_subject: Annotated[
        str | None,
        typer.Option(metavar="ID", help="--subject for the --known files.", rich_help_panel=PANEL),
    ] = None,
    known_session: KnownSession = None,
    known_columns: KnownColumns = None,
    db: Database = None,
    key_file: KeyFile = None,
    model: Bundle = None,
    as_json: AsJson = False,
) -> None:
    """Say who typed a document, where the typist changed, and what was pasted or scripted.

    With neither --name nor --known, it still finds the changes. Nothing is stored. Exits 1 if
    much was pasted, another person seems to have typed, or the text does not fit. Otherwise it
    exits 0, or 2 on an error, or 3 if it cannot tell.
    """
    from keygait.files.classes import read_text

    if name is not None and known:
        raise KeygaitError("give --name or --known, not both")
    if html and html.exists() and any(map(html.samefile, [file, text or file, *(known or ())])):
        raise KeygaitError(
            f"--html would overwrite {html}, which holds typing: choose another name"
        )
    document, essay = read.one(file), read_text(text, read.encoding) if text else None
    if name is None:
        from keygait.review import review

        read_known = read.for_known(known_subject, known_session, known_columns)
        earlier = [sample for path in known or () for sample in read_known(path)]
        report = review(
            document,
            earlier,
            model=model,
            fmr=fmr,
            false_flags=false_flags,
            paste_limit=paste_limit,
        )
    else:
        from keygait.verifier import Verifier

        with Verifier(db, model, key_file=key_file, create=False, adopt_model=False) as verifier:
            report = verifier.review(
                name, document, fmr=fmr, false_flags=false_flags, paste_limit=paste_limit
            )

    if html:
        html.write_text(report.to_html(name or file.name, essay), "utf-8")
    if as_json:
        print_json(report.to_dict())
    else:
        print_report(report, essay)
        if html:
            print(f"\nWrote {printable(str(html))}")
    answered = report.code is None or (report.code == "nobody_known" and report.judged_keystrokes)
    misfit = report.edits_missing or (essay is not None and report.fits(essay) is False)
    raise typer.Exit(1 if report.flagged or report.much_pasted or misfit else 0 if answered else 3)


def print_report(report: "Report", text: str | None = None) -> None:
    from keygait.review.report import wording

    first, *others = report.notes(text)
    print(f"{report.decision}{f' ({report.code})' if report.code else ''}: {first.title}.")
    paragraphs = [
        f"{first.seen} {first.how_often}",
        *(f"{each.title}. {each.seen}" for each in others),
        f"What to do next: {first.next_step}",
    ]
    if first.deserves_a_look:
        paragraphs.append("This is evidence, not proof, and there are innocent explanations.")
    for paragraph in paragraphs:
        print(f"\n{textwrap.fill(paragraph, 88)}")
    if not report.stretches:
        return
    print()
    print_table(
        ("keystrokes", "time", "typist", "decision", "note"),
        (
            (
                f"{each.start}-{each.end}",
                f"{wording.clock(each.start_ms)}-{wording.clock(each.end_ms)}",
                wording.typist_name(each),
                each.decision,
                ", ".join(["scripted"] * each.scripted + ["copied"] * each.copied),
            )
            for each in report.stretches
        ),
    )
