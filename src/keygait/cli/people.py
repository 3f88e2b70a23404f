"""Enrol, verify and manage people."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from keygait.cli.file_options import SampleReader, reads_samples
from keygait.cli.options import Adapt, AsJson, Bundle, Database, KeyFile, Throttle
from keygait.cli.output import decimal, print_json, print_table, printable
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import DEVICES

commands = typer.Typer()

_EXITS = {"match": 0, "no_match": 1, "inconclusive": 3}

Name = Annotated[str, typer.Argument(help="Any text. An opaque id is best.")]
Probe = Annotated[Path, typer.Argument(help="A JSON, CSV or Parquet file of one sample.")]
Fmr = Annotated[
    float, typer.Option(envvar="KEYGAIT_FMR", help="The share of impostors who may match.")
]


@commands.command()
@reads_samples
def enrol(
    read: SampleReader,
    name: Name,
    files: Annotated[list[Path], typer.Argument(help="JSON, CSV or Parquet files of samples.")],
    db: Database = None,
    key_file: KeyFile = None,
    model: Bundle = None,
    as_json: AsJson = False,
) -> None:
    """Add samples of a person's typing: all of them or, on an error, none."""
    from keygait.verifier import UnusableSampleError, Verifier

    samples, places = [], []
    for file in files:
        found = read(file)
        samples += found
        places += [f"{file}, sample {n + 1}" if found[1:] else file for n in range(len(found))]
    with Verifier(db, model, key_file=key_file) as verifier:
        try:
            enrolment = verifier.enrol(name, samples)
        except UnusableSampleError as error:
            place = places[error.index]
            raise KeygaitError(f"{place}: {error.reason}. Nothing was enrolled") from None
    if as_json:
        print_json(asdict(enrolment))
        return
    known = f" ({enrolment.duplicates} enrolled before)" * bool(enrolment.duplicates)
    print(
        f"Enrolled {_count(enrolment.added)}{known}. {printable(name)} has "
        f"{_count(enrolment.samples)} of {samples[0].device} typing, "
        f"{enrolment.keystrokes:,} keystrokes."
    )


@commands.command()
@reads_samples
def verify(
    read: SampleReader,
    name: Name,
    file: Probe,
    fmr: Fmr = 0.01,
    throttle: Throttle = True,
    adapt: Adapt = False,
    db: Database = None,
    key_file: KeyFile = None,
    model: Bundle = None,
    as_json: AsJson = False,
) -> None:
    """Decide whether a sample is a person's. Exits 0 match, 1 no match, 2 error, 3 inconclusive."""
    from keygait.verifier import Verifier

    sample = read.one(file)
    with Verifier(
        db, model, key_file=key_file, throttle=throttle, adapt=adapt, create=False
    ) as verifier:
        result = verifier.verify(name, sample, fmr)
    if as_json:
        print_json(asdict(result))
    elif result.reason:
        print(f"{result.decision}: {result.reason}")
    else:
        print(
            f"{result.decision}: score {result.score:.2f}, "
            f"threshold {result.threshold:.2f} for a false match rate of {100 * fmr:g}%"
        )
    raise typer.Exit(_EXITS[result.decision])


@commands.command()
@reads_samples
def identify(
    read: SampleReader,
    file: Probe,
    top: Annotated[int, typer.Option(min=1, help="How many people to show.")] = 5,
    fmr: Fmr = 0.01,
    db: Database = None,
    key_file: KeyFile = None,
    model: Bundle = None,
    as_json: AsJson = False,
) -> None:
    """List the people that a sample is most like. The false match rate holds for each apart."""
    from keygait.verifier import Verifier

    sample = read.one(file)
    with Verifier(db, model, key_file=key_file, create=False) as verifier:
        candidates = verifier.identify(sample, fmr, top)
    if as_json:
        print_json([asdict(each) for each in candidates])
    elif not candidates:
        print(f"Nobody has {sample.device} typing enrolled.")
    else:
        print_table(
            ("name", "decision", "score", "threshold"),
            (
                (each.name, each.decision, decimal(each.score), decimal(each.threshold))
                for each in candidates
            ),
        )


@commands.command()
def people(db: Database = None, key_file: KeyFile = None, as_json: AsJson = False) -> None:
    """List everyone enrolled, with their samples for each kind of device."""
    from keygait.verifier.errors import NoStoreError
    from keygait.verifier.roster import Roster

    try:
        with Roster(db, key_file=key_file, create=False) as roster:
            everyone = roster.people()
    except NoStoreError as error:
        print(f"note: {error}", file=sys.stderr)
        everyone = []
    if as_json:
        print_json([asdict(person) for person in everyone])
    elif not everyone:
        print("Nobody is enrolled.")
    else:
        print_table(
            ("name", *(f"{kind} samples" for kind in DEVICES), "failures in a row"),
            ((each.name, *map(each.samples.get, DEVICES), each.failures) for each in everyone),
        )


@commands.command()
def export(
    name: Name, db: Database = None, key_file: KeyFile = None, as_json: AsJson = True
) -> None:
    """Print what the store holds about a person, always as JSON."""
    from keygait.verifier.roster import Roster

    with Roster(db, key_file=key_file, create=False) as roster:
        print_json(roster.export(name))


@commands.command()
def forget(
    name: Name, db: Database = None, key_file: KeyFile = None, as_json: AsJson = False
) -> None:
    """Erase everything about a person."""
    from keygait.verifier.roster import Roster

    with Roster(db, key_file=key_file, create=False) as roster:
        erasure = roster.forget(name)
    if as_json:
        print_json(asdict(erasure))
    else:
        print(f"Erased {printable(name)}, with {_count(erasure.deleted)}.")


@commands.command()
def unlock(
    name: Name, db: Database = None, key_file: KeyFile = None, as_json: AsJson = False
) -> None:
    """Lift the throttling of a person."""
    from keygait.verifier.roster import Roster

    with Roster(db, key_file=key_file, create=False) as roster:
        person = roster.unlock(name)
    if as_json:
        print_json(asdict(person))
    else:
        print(f"{printable(name)} may try again.")


def _count(samples: int) -> str:
    return f"{samples} sample{'s' * (samples != 1)}"
