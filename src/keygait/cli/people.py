"""List, export, unlock and erase people."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from keygait.cli.options import AsJson, Database, KeyFile, Name, to_read
from keygait.cli.output import print_json, print_table, printable, sample_count
from keygait.keystrokes.sample import DEVICES, Device

if TYPE_CHECKING:
    from keygait.verifier import Person

commands = typer.Typer()


@commands.command()
def people(db: Database = None, key_file: KeyFile = None, as_json: AsJson = False) -> None:
    """List everyone enrolled, with their samples and when they were last seen."""
    from keygait.storage.errors import NoStoreError
    from keygait.verifier.people.people import People

    try:
        with People(to_read(db), key_file=key_file, create=False) as store:
            everyone = store.people()
    except NoStoreError as error:
        print(f"note: {error}", file=sys.stderr)
        everyone = []
    if as_json:
        print_json([asdict(person) for person in everyone])
    elif not everyone:
        print("Nobody is enrolled.")
    else:
        _print_people(everyone)


@commands.command()
def samples(
    name: Name, db: Database = None, key_file: KeyFile = None, as_json: AsJson = False
) -> None:
    """List a person's enrolled samples, with the ids that `forget --sample` takes."""
    from keygait.verifier.people.people import People

    with People(to_read(db), key_file=key_file, create=False) as store:
        found = store.samples(name)
    if as_json:
        print_json([asdict(each) for each in found])
    elif not found:
        print(f"{printable(name)} has nothing enrolled.")
    else:
        print_table(
            ("id", "added", "device", "fixed text", "keystrokes", "from"),
            (
                (
                    *(each.id, each.added_at, each.device, each.fixed_text or "-", each.keystrokes),
                    "an update" if each.learned else "enrolment",
                )
                for each in found
            ),
        )


@commands.command()
def export(
    name: Name, db: Database = None, key_file: KeyFile = None, as_json: AsJson = True
) -> None:
    """Print what the store holds about a person, always as JSON."""
    from keygait.settings import DecisionSettings
    from keygait.verifier.people.people import People

    days = DecisionSettings.read().history_days
    with People(to_read(db), key_file=key_file, create=False, history_days=days) as store:
        print_json(store.export(name))


@commands.command()
def forget(
    name: Name,
    fixed_text: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Erase only this fixed text.")
    ] = None,
    free_typing: Annotated[
        bool, typer.Option("--free-typing", help="Erase only the free typing.")
    ] = False,
    device: Annotated[Device | None, typer.Option(help="Erase only this kind of device.")] = None,
    sample: Annotated[
        str | None, typer.Option(metavar="ID", help="Erase only this sample: see `samples`.")
    ] = None,
    db: Database = None,
    key_file: KeyFile = None,
    as_json: AsJson = False,
) -> None:
    """Erase everything about a person, or only some of what they have enrolled."""
    from keygait.verifier.people.people import People

    with People(db, key_file=key_file, create=False) as store:
        erasure = store.forget(
            name, fixed_text=fixed_text, free_typing=free_typing, device=device, sample=sample
        )
    if as_json:
        print_json(asdict(erasure))
    elif not (fixed_text or free_typing or device or sample):
        print(f"Erased {printable(name)}, with {sample_count(erasure.deleted)}.")
    elif erasure.deleted:
        print(f"Erased {sample_count(erasure.deleted)} of {printable(name)}, and kept the rest.")
    else:
        print(f"Nothing was erased: {printable(name)} has no such typing enrolled.")


@commands.command()
def forget_idle(
    days: Annotated[float, typer.Argument(help="Erase those not seen for this many days.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List them, and erase nobody.")
    ] = False,
    db: Database = None,
    key_file: KeyFile = None,
    as_json: AsJson = False,
) -> None:
    """Erase everyone who has not been enrolled, verified or reviewed for some days."""
    from keygait.verifier.people.people import People

    with People(to_read(db) if dry_run else db, key_file=key_file, create=False) as store:
        idle = store.forget_idle(days, dry_run=dry_run)
    if as_json:
        print_json({"dry_run": dry_run, "people": [asdict(person) for person in idle]})
        return
    if idle:
        _print_people(idle)
    who = f"{len(idle):,} {'person' if len(idle) == 1 else 'people'} idle for over {days:g} days"
    print(f"Would erase {who}. Nobody was erased." if dry_run else f"Erased {who}.")


@commands.command()
def unlock(
    name: Name, db: Database = None, key_file: KeyFile = None, as_json: AsJson = False
) -> None:
    """Lift the throttling of a person."""
    from keygait.verifier.people.people import People

    with People(db, key_file=key_file, create=False) as store:
        person = store.unlock(name)
    if as_json:
        print_json(asdict(person))
    else:
        print(f"{printable(name)} may try again.")


def _print_people(people: "list[Person]") -> None:
    def texts(person: "Person") -> str:
        return ", ".join(sorted({each.fixed_text or "" for each in person.profiles} - {""})) or "-"

    counts = (f"{kind} samples" for kind in DEVICES)
    print_table(
        ("name", *counts, "failures in a row", "last seen", "fixed texts"),
        (
            (each.name, *map(each.samples.get, DEVICES), each.failures, each.last_seen, texts(each))
            for each in people
        ),
    )
