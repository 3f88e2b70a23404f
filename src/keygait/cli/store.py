"""Look after a store and its key: the verifier's, or the course app's."""

from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from keygait.cli.options import AsJson, Database, KeyFile
from keygait.cli.output import print_json

if TYPE_CHECKING:
    from keygait.storage.keys import KeyRing
    from keygait.storage.schema import Schema
    from keygait.storage.store import Store

commands = typer.Typer()

Course = Annotated[
    bool, typer.Option("--course", help="Without --db, take the course app's store.")
]


@commands.command()
def new_key() -> None:
    """Print a new encryption key, for KEYGAIT_ENCRYPTION_KEY or a key file. Nothing is stored."""
    from keygait.storage import keys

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
    course: Course = False,
    key_file: KeyFile = None,
    as_json: AsJson = False,
) -> None:
    """Encrypt the store under a new key. The service may keep running."""
    from keygait.storage import rotation

    with closing(_kind(db, course)(db, key_file, create=False)) as store:
        if prepare:
            rotation.prepare_key(store)
            count = 0
            text = (
                f"The next key is in {store.keys}. Copy it to every replica, then run rotate-key."
            )
        else:
            count = rotation.rotate_key(store)
            text = f"Encrypted {_counted(store.schema, count)} under a new key. "
            text += f"Back up {store.keys} again."
    _report(as_json, text, store.schema, count, store.keys)


@commands.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new file.")],
    db: Database = None,
    course: Course = False,
    key_file: KeyFile = None,
    as_json: AsJson = False,
) -> None:
    """Write a snapshot of the store to a file, still encrypted. The service may keep running."""
    from keygait.storage.backups import back_up

    schema = _kind(db, course).schema
    count, keys = back_up(schema, file, db, key_file)
    text = f"Wrote {_counted(schema, count)} to {file}. Restoring needs {keys}: keep it elsewhere."
    _report(as_json, text, schema, count, keys)


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")],
    db: Database = None,
    replaces: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="The store whose erasures to repeat. If it is --db too, it is overwritten. "
            "Default: KEYGAIT_DB, and the file that was backed up.",
        ),
    ] = None,
    key_file: KeyFile = None,
    as_json: AsJson = False,
) -> None:
    """Fill a new or empty store from a backup. It needs the key file of the backed-up store."""
    from keygait.storage import backups
    from keygait.verifier.people.erasure import erase_part_again

    kind: Any = _store_class(backups.revision_in(file))
    done = backups.restore(kind, file, db, key_file, replaces, erase_part_again)
    text = f"Restored {_counted(kind.schema, done.count)}, under the key in {done.keys}. " + (
        "The store that it replaces was not found, so whatever was erased since the backup is "
        "back. Erase it again, or restore with --replaces."
        if done.erasures is None
        else f"Erasures since the backup, which were repeated: {done.erasures:,}."
    )
    _report(as_json, text, kind.schema, done.count, done.keys, erasures=done.erasures)


def _kind(db: str | None, course: bool) -> "type[Store]":
    """A database says which kind of store it holds. Opening the store explains any fault."""
    from keygait.storage import database, errors, location, schema

    revision = "course" if course else None
    url = location.read_only(db, "course" if course else "people")
    with (
        suppress(errors.StoreError),
        closing(database.Database(url)) as found,
        found.transaction(write=False) as connection,
    ):
        revision = revision or schema.revision_of(connection)
    return _store_class(revision)


def _store_class(revision: str | None) -> "type[Store]":
    if revision and revision.startswith("course"):
        kind: type[Store] = import_module("keygait.course.store").CourseStore
        return kind
    from keygait.verifier.store import sealed

    return sealed.Store


def _report(
    as_json: bool, text: str, schema: "Schema", count: int, keys: "KeyRing", **more: object
) -> None:
    if as_json:
        print_json({schema.nouns[1]: count, "key_file": keys.path and str(keys.path), **more})
    else:
        print(text)


def _counted(schema: "Schema", count: int) -> str:
    return f"{count:,} {schema.nouns[count != 1]}"
