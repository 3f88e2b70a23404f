"""Look after the store and its key."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from keygait.cli.options import AsJson, Database, KeyFile
from keygait.cli.output import print_json

commands = typer.Typer()


@commands.command()
def new_key() -> None:
    """Print a new encryption key, for KEYGAIT_ENCRYPTION_KEY or a key file. Nothing is stored."""
    from keygait.verifier.store import keys

    print(keys.new_key())


@commands.command()
def rotate_key(
    prepare: Annotated[
        bool,
        typer.Option(
            "--prepare", help="Only add the next key to the file, for you to copy to replicas."
        ),
    ] = False,
    db: Database = None,
    key_file: KeyFile = None,
    as_json: AsJson = False,
) -> None:
    """Encrypt the store under a new key. The service may keep running."""
    from keygait.verifier.store import maintenance
    from keygait.verifier.store.sealed import Store

    with closing(Store(db, key_file, create=False)) as store:
        file = store.keys.path
        if prepare:
            maintenance.prepare_key(store)
            text = (
                f"The next key is in {store.keys}. Copy it to every replica, then run rotate-key."
            )
            _report(as_json, text, 0, file)
        else:
            count = maintenance.rotate_key(store)
            text = f"Encrypted {_people(count)} under a new key. Back up {store.keys} again."
            _report(as_json, text, count, file)


@commands.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new file.")],
    db: Database = None,
    key_file: KeyFile = None,
    as_json: AsJson = False,
) -> None:
    """Write a snapshot of the store to a file, still encrypted. The service may keep running."""
    from keygait.verifier.store import maintenance
    from keygait.verifier.store.sealed import Store

    with closing(Store(db, key_file, create=False)) as store:
        count = maintenance.back_up(store, file)
    key = store.keys.path
    text = f"Wrote {_people(count)} to {file}. Restoring needs {store.keys}: keep it elsewhere."
    _report(as_json, text, count, key)


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")],
    db: Database = None,
    key_file: KeyFile = None,
    as_json: AsJson = False,
) -> None:
    """Fill a new or empty store from a backup. It needs the key file of the backed-up store."""
    from keygait.verifier.store import maintenance

    count, key = maintenance.restore(file, db, key_file)
    text = f"Restored {_people(count)}, under the key in {key or 'KEYGAIT_ENCRYPTION_KEY'}."
    _report(as_json, text, count, key)


def _report(as_json: bool, text: str, people: int, key_file: Path | None) -> None:
    if as_json:
        print_json({"people": people, "key_file": key_file and str(key_file)})
    else:
        print(text)


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"
