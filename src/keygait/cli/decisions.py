"""Enrol, verify and identify typing, and look back at what was decided."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keygait.cli.file_options import SampleReader, reads_samples
from keygait.cli.options import (
    Adapt,
    AsJson,
    Bundle,
    Calibrate,
    Database,
    Fmr,
    HistoryDays,
    KeyFile,
    Name,
    Shadow,
    Throttle,
    to_read,
)
from keygait.cli.output import decimal, print_json, print_table, printable, sample_count
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample

if TYPE_CHECKING:
    from keygait.verifier import Enrolment, Result

commands = typer.Typer()

_EXITS = {"match": 0, "no_match": 1, "inconclusive": 3}

Probe = Annotated[Path, typer.Argument(help="A JSON, CSV or Parquet file of one sample.")]
FixedText = Annotated[
    str | None,
    typer.Option(metavar="LABEL", help="All the typing is this fixed text, such as password."),
]


@commands.command()
@reads_samples
def enrol(
    read: SampleReader,
    name: Name,
    files: Annotated[list[Path], typer.Argument(help="JSON, CSV or Parquet files of samples.")],
    fixed_text: FixedText = None,
    vouched: Annotated[
        bool,
        typer.Option(
            "--vouched", help="Enrol even typing that is unlike the rest, as on a second keyboard."
        ),
    ] = False,
    db: Database = None,
    key_file: KeyFile = None,
    model: Bundle = None,
    as_json: AsJson = False,
) -> None:
    """Add samples of a person's typing. Exits 1 if any is withheld as another person's."""
    from keygait.verifier import UnusableSampleError, Verifier
    from keygait.verifier.decide.probe import on_one_device

    samples, places = [], []
    for file in files:
        found = read(file)
        samples += [_labelled(sample, fixed_text) for sample in found]
        places += [f"{file}, sample {n + 1}" if found[1:] else file for n in range(len(found))]
    with Verifier(db, model, key_file=key_file) as verifier:
        try:
            enrolment = verifier.enrol(name, samples, vouched=vouched)
        except UnusableSampleError as error:
            place = places[error.index]
            raise KeygaitError(f"{place}: {error.reason}. Nothing was enrolled") from None
    if as_json:
        print_json(asdict(enrolment))
        raise typer.Exit(1 if enrolment.withheld else 0)
    known = f" ({enrolment.duplicates} enrolled before)" * bool(enrolment.duplicates)
    labels = dict.fromkeys(label for each in samples for label in each.parts())
    texts = (
        repr(label) if label else "free typing"
        for label in labels
        if (label or "") not in enrolment.skipped
    )
    what = f"{on_one_device(samples)[0].device} typing" + f" ({', '.join(texts)})" * any(labels)
    print(
        f"Enrolled {sample_count(enrolment.added)}{known}. {printable(name)} has "
        f"{sample_count(enrolment.samples)} of {what}, {enrolment.keystrokes:,} keystrokes."
    )
    for index in enrolment.withheld:
        print(f"Withheld {places[index]}: it is clearly unlike the rest of this person's typing.")
    if enrolment.withheld:
        print("If it is theirs, as from a second keyboard, run this again with --vouched.")
    elif enrolment.reason:
        print(f"Typing like this cannot be verified: {enrolment.reason}.")
    _print_notes(enrolment)
    raise typer.Exit(1 if enrolment.withheld else 0)


@commands.command()
@reads_samples
def verify(
    read: SampleReader,
    name: Name,
    file: Probe,
    fmr: Fmr = None,
    fixed_text: FixedText = None,
    throttle: Throttle = None,
    adapt: Adapt = None,
    calibrate: Calibrate = None,
    history_days: HistoryDays = None,
    shadow: Shadow = None,
    db: Database = None,
    key_file: KeyFile = None,
    model: Bundle = None,
    as_json: AsJson = False,
) -> None:
    """Decide whether a sample is a person's. Exits 0 match, 1 no match, 2 error, 3 inconclusive."""
    from keygait.settings import DecisionSettings
    from keygait.verifier import HINTS, Verifier

    settings = DecisionSettings.read(
        fmr=fmr, throttle=throttle, adapt=adapt, history_days=history_days, shadow=shadow
    )
    sample, options = _labelled(read.one(file), fixed_text), settings.model_dump(exclude={"fmr"})
    with Verifier(
        db, model, key_file=key_file, create=False, calibrate=calibrate, **options
    ) as verifier:
        result = verifier.verify(name, sample, settings.fmr)
    if as_json:
        print_json(asdict(result))
    else:
        why = result.reason or (
            f"score {result.score:.2f}, threshold {result.threshold:.2f} "
            f"for a false match rate of {100 * (result.fmr or 0):g}%"
        )
        print(f"{result.decision}: {why}")
        if result.hints:
            print(f"This may be because {', and '.join(HINTS[code] for code in result.hints)}.")
        _print_notes(result)
    raise typer.Exit(_EXITS[result.decision])


@commands.command()
@reads_samples
def identify(
    read: SampleReader,
    file: Probe,
    top: Annotated[int, typer.Option(min=1, help="How many people to show.")] = 5,
    fmr: Fmr = None,
    fixed_text: FixedText = None,
    db: Database = None,
    key_file: KeyFile = None,
    model: Bundle = None,
    as_json: AsJson = False,
) -> None:
    """List the people that a sample is most like. The false match rate holds for the search."""
    from keygait.settings import DecisionSettings
    from keygait.verifier import Verifier

    sample = _labelled(read.one(file), fixed_text)
    with Verifier(to_read(db), model, key_file=key_file, create=False) as verifier:
        candidates = verifier.identify(sample, DecisionSettings.read(fmr=fmr).fmr, top)
    if as_json:
        print_json([asdict(each) for each in candidates])
    elif not candidates:
        print(f"Nobody has such {sample.device} typing enrolled.")
    else:
        print_table(
            ("name", "decision", "score", "threshold"),
            (
                (each.name, each.decision, decimal(each.score), decimal(each.threshold))
                for each in candidates
            ),
        )


@commands.command()
def history(
    name: Name,
    limit: Annotated[int | None, typer.Option(min=1, help="Show only this many.")] = None,
    db: Database = None,
    key_file: KeyFile = None,
    as_json: AsJson = False,
) -> None:
    """List the decisions about a person, newest first. They are kept with --history-days."""
    from keygait.verifier import HINTS
    from keygait.verifier.people.people import People

    with People(db, key_file=key_file, create=False) as people:
        decisions = people.history(name, limit)
    if as_json:
        print_json([asdict(each) for each in decisions])
        return
    if not decisions:
        print(
            "No decisions are kept. Set KEYGAIT_HISTORY_DAYS or --history-days where they are made."
        )
        return
    rows = []
    for each in decisions:
        notes = [each.reason, *map(HINTS.get, each.hints)]
        notes += ["looks scripted"] * each.scripted + ["shadow mode"] * each.shadow
        typed = f"{each.device} {', '.join(each.fixed_text) or 'free typing'}"
        decided = each.time, each.decision, decimal(each.score), decimal(each.threshold)
        rows.append((*decided, typed, each.outcome or "-", each.id, "; ".join(filter(None, notes))))
    print_table(("time", "decision", "score", "threshold", "typed", "outcome", "id", "why"), rows)


@commands.command()
def outcome(
    name: Name,
    decision_id: Annotated[str, typer.Argument(metavar="ID", help="As `history` lists it.")],
    outcome: Annotated[str, typer.Argument(help="passed, failed, abandoned or fraud.")],
    db: Database = None,
    key_file: KeyFile = None,
    as_json: AsJson = False,
) -> None:
    """Report what followed a decision, such as a second factor that was passed."""
    from keygait.verifier.people.people import People

    with People(db, key_file=key_file, create=False) as people:
        decision = people.report(name, decision_id, outcome)
    if as_json:
        print_json(asdict(decision))
    else:
        print(f"The {decision.decision} of {decision.time} now has the outcome {outcome}.")


def _labelled(sample: Sample, label: str | None) -> Sample:
    if label is None:
        return sample
    if sample.fixed_text not in (None, label):
        raise KeygaitError("the file labels its own fixed texts: leave out --fixed-text")
    return Sample.from_dict({**sample.to_dict(), "fixed_text": label})


def _print_notes(answer: "Enrolment | Result") -> None:
    for label, code in answer.skipped.items():
        print(f"Left out {repr(label) if label else 'the free typing'}: {code.replace('_', ' ')}.")
    if answer.scripted:
        print("The typing looks scripted.")
