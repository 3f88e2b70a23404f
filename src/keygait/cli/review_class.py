"""Review a whole class from the command line."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from keygait.cli.file_options import SampleReader, reads_samples
from keygait.cli.options import AsJson, Bundle
from keygait.cli.output import print_json, print_table, printable
from keygait.cli.review import FalseFlags, Fmr, KnownColumns, KnownSession, PasteLimit
from keygait.errors import KeygaitError

if TYPE_CHECKING:
    from keygait.files.classes import Work
    from keygait.review.report.class_report import ClassReport, Row

commands = typer.Typer()

_INDEX = "index.html"


@commands.command()
@reads_samples
def review_class(
    read: SampleReader,
    source: Annotated[
        Path,
        typer.Argument(help="A folder with a file or a folder for each student, or a table."),
    ],
    known: Annotated[
        Path | None,
        typer.Option(metavar="SOURCE", help="Supervised typing, laid out in the same way."),
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write the list, and a page for each document."),
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the list for a spreadsheet.")
    ] = None,
    names: Annotated[
        Literal["files", "folders"] | None,
        typer.Option(help="Whether files or folders are named after students. Default: folders."),
    ] = None,
    paste_limit: PasteLimit = 0.25,
    fmr: Fmr = 0.01,
    false_flags: FalseFlags = 0.01,
    known_session: KnownSession = None,
    known_columns: KnownColumns = None,
    model: Bundle = None,
    as_json: AsJson = False,
) -> None:
    """Review a class's documents together, and list them in order of what deserves a look.

    A text file with a recording's name is shown as its essay. Nothing is stored. Exits 0 if
    nothing deserves a look, 1 if something does, 2 on an error, and 3 if a recording is unread.
    """
    from keygait.files.classes import Work, read_class
    from keygait.progress import progress_bar, working
    from keygait.review import review_class

    if csv and csv.exists() and not csv.read_bytes().startswith('\ufeff"name",'.encode()):
        raise KeygaitError(f"--csv would overwrite {csv}, which is no class list: choose another")
    outputs = [path for path in (html, csv) if path and path.resolve() != source.resolve()]
    with working("Reading"), read.warning():
        supervised = Work()
        if known:
            reading = read.for_known(None, known_session, known_columns).reading()
            supervised = read_class(known, reading, names, without=outputs)
        apart = [known] if known and known.resolve() != source.resolve() else []
        work = read_class(source, read.reading(), names, supervised.documents, outputs + apart)
    if known and work.documents.keys().isdisjoint(supervised.documents):
        ours, theirs = next(iter(work.documents)), next(iter(supervised.documents))
        raise KeygaitError(f"no name is in both {source} and {known}: {ours!r} against {theirs!r}")

    with progress_bar() as bar:
        task = bar.add_task("Reviewing")
        term = review_class(
            _unsupervised(work, supervised).samples(),
            supervised.samples(),
            model=model,
            fmr=fmr,
            false_flags=false_flags,
            paste_limit=paste_limit,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    term = replace(
        term,
        titles={name: [each.title for each in own] for name, own in work.documents.items()},
        texts={name: [each.text for each in own] for name, own in work.documents.items()},
        cautions=_cautions(work, supervised),
    )
    for caution in term.cautions:
        print(f"warning: {printable(caution)}", file=sys.stderr)
    rows = term.rows()
    if html:
        _write_pages(term, rows, html, source.resolve().name)
    if csv:
        csv.parent.mkdir(parents=True, exist_ok=True)
        csv.write_text(term.to_csv(), "utf-8-sig", "replace", newline="")
    if as_json:
        print_json(term.to_dict())
    else:
        _print_list(rows)
        for path in filter(None, (html and html / _INDEX, csv)):
            print(f"Wrote {printable(str(path))}")
    is_unread = work.damaged or supervised.damaged
    raise typer.Exit(1 if rows[0].deserves_a_look else 3 if is_unread else 0)


def _unsupervised(work: "Work", supervised: "Work") -> "Work":
    """One table may hold both, and a supervised piece is not reviewed against itself."""
    for name, known in supervised.documents.items():
        same = {(each.title.partition(": ")[0], each.sample) for each in known}
        own = work.documents.get(name, [])
        own[:] = [
            each for each in own if (each.title.partition(": ")[0], each.sample) not in same
        ] or own
    return work


def _cautions(work: "Work", supervised: "Work") -> list[str]:
    cautions = [f"Not read: {problem}" for problem in (*work.damaged, *supervised.damaged)]
    unknown = [name for name in work.documents if name not in supervised.documents]
    for lead, listed in (
        ("These files are not recordings, and were left out", work.skipped + supervised.skipped),
        ("These writers have no supervised typing", unknown if supervised.documents else []),
    ):
        more = f", and {len(listed) - 10:,} more" if listed[10:] else ""
        cautions += [f"{lead}: {', '.join(listed[:10])}{more}."] if listed else []
    return cautions


def _write_pages(term: "ClassReport", rows: list["Row"], folder: Path, title: str) -> None:
    numbers = {name: number for number, name in enumerate(term.reports, 1)}

    def address(row: "Row") -> str:
        # The number keeps apart names that differ only in what a file's name cannot hold.
        plain = re.sub(r"[^A-Za-z0-9]+", "-", row.name)[:40].strip("-")
        return f"{numbers[row.name]}-{plain}-{row.place + 1}.html"

    folder.mkdir(parents=True, exist_ok=True)
    for row in rows:
        text = term.texts[row.name][row.place] if term.texts else None
        document = row.title.removeprefix(f"{row.name}/")
        page = row.report.to_html(f"{row.name}, {document}", text)
        (folder / address(row)).write_text(page, "utf-8")
    (folder / _INDEX).write_text(term.to_html(title, address), "utf-8")


def _print_list(rows: list["Row"]) -> None:
    looks = [row for row in rows if row.deserves_a_look]
    unjudged = sum(not row.report.judged_keystrokes for row in rows)
    if looks:
        print_table(
            ("writer", "document", "what was seen", "linked with"),
            ((r.name, r.title, "; ".join(r.findings), ", ".join(r.linked)) for r in looks),
        )
        print("\nA finding is a reason for a conversation, and is not proof.")
    print(
        f"Documents: {len(rows):,}. Worth a look: {len(looks):,}. Typing not judged: {unjudged:,}."
    )
