import os
import shutil
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from keygait import KeygaitError, Verifier
from keygait.storage import sqlite
from keygait.storage.database import Database
from keygait.storage.schema import common, revision_of, secret, version
from keygait.verifier import StoreError
from keygait.verifier.store.record import Record
from keygait.verifier.store.schema import SCHEMA
from tests.stores import OWNER, contents, enrolment, execute, only_sqlite
from tests.toy_models import toy_model
from tests.typists import typing


@pytest.mark.parametrize("first", ["0001", "0002", None])
def test_the_migrations_make_the_schema_that_the_code_uses(url, first):
    with closing(Database(url)) as database, database.setup() as connection:
        SCHEMA.upgrade(connection, first)
        SCHEMA.upgrade(connection)
        assert revision_of(connection) == SCHEMA.revision
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, [common, SCHEMA.metadata]) == []
    # This is how the health check of format 2 tries a write.
    with pytest.raises(StoreError, match="keygait_one_secret"):
        execute(url, secret.insert().values(id=-5, sealed=b""))


def test_a_store_from_a_later_release_is_refused_and_fails_the_check(verifier, open_verifier, url):
    execute(url, version.update().values(version_num="9999"))
    for call in (open_verifier, verifier.check, lambda: verifier.check(write=False)):
        with pytest.raises(StoreError, match="upgrade keygait"):
            call()


def test_a_call_that_fails_midway_stores_nothing(verifier, url, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = contents(url)
    monkeypatch.setattr(Record, "save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        verifier.enrol("bob", enrolment())
    assert contents(url) == before
    monkeypatch.undo()
    assert verifier.enrol("bob", enrolment()).added == 5


def test_no_store_is_made_when_one_must_exist(open_verifier, tmp_path):
    with pytest.raises(StoreError, match="there is no store"):
        open_verifier(create=False)
    assert not list(tmp_path.iterdir())


def test_the_default_store_is_in_the_data_folder_or_where_the_variable_says(monkeypatch, tmp_path):
    Verifier(model=toy_model()).close()
    folder = Path(os.environ["XDG_DATA_HOME"], "keygait")
    assert {file.name for file in folder.iterdir()} == {"people.db"}
    key = Path(os.environ["XDG_CONFIG_HOME"], "keygait", "people.key")
    assert (key.stat().st_mode & 0o777, key.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    Verifier(folder / "people.db", toy_model()).close()
    # Earlier releases kept it beside the store.
    key.rename(folder / "people.key")
    Verifier(model=toy_model()).close()
    assert not key.exists()
    monkeypatch.setenv("KEYGAIT_DB", str(tmp_path / "50% of a?b #1.db"))
    Verifier(model=toy_model()).close()
    assert {file.stem for file in tmp_path.iterdir()} == {"50% of a?b #1"}


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("mysql://user:hunter2@127.0.0.1/db", "a URL such as"),
        ("sqlite://people.db", "a URL such as"),
        ("", "a URL such as"),
        ("absent/people.db", "No such file"),
        ("notes.txt", "not a database"),
        (".", "unable to open"),
        ("nul\0.db", "a URL such as"),
    ],
)
def test_a_wrong_location_is_explained(location, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("precious " * 100)
    with pytest.raises(KeygaitError, match=cause) as refusal:
        Verifier(location, toy_model())
    assert "hunter2" not in str(refusal.value)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious " * 100]


def test_an_unreachable_server_is_explained_without_its_password():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        location = f"postgres://user:hunter2@127.0.0.1:{deaf.getsockname()[1]}/db"
        with pytest.raises(StoreError, match="cannot use the store") as refusal:
            Verifier(location, toy_model())
    assert "hunter2" not in str(refusal.value)


@only_sqlite
def test_a_writer_gives_up_on_a_store_that_stays_locked(verifier, tmp_path, monkeypatch):
    monkeypatch.setattr("keygait.storage.sqlite.WAIT_SECONDS", 0.01)
    with closing(sqlite3.connect(tmp_path / "people.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError, match="locked"):
            verifier.verify("ann", typing(OWNER, 10))
    assert verifier.verify("ann", typing(OWNER, 10))


@only_sqlite
def test_nothing_is_written_to_a_file_that_has_gone(verifier, tmp_path):
    file, aside = tmp_path / "people.db", tmp_path / "aside"
    file.rename(aside)
    with pytest.raises(StoreError, match="No such file"):
        verifier.enrol("ann", typing(OWNER, 10))
    shutil.copy(aside, file)
    with pytest.raises(StoreError, match="replaced"):
        verifier.check()
    aside.replace(file)
    assert verifier.enrol("ann", typing(OWNER, 10)).added == 1


@only_sqlite
@pytest.mark.parametrize(
    "home",
    [
        "verifier.profiles.profiles",
        "calibration.keyboards",
        "scoring.embedding",
        "calibration.watch",
    ],
)
def test_bytes_of_another_format_are_refused(verifier, monkeypatch, home):
    verifier.watch("ann", "session", typing(OWNER, 10, 12))
    monkeypatch.setattr(f"keygait.{home}._FORMAT", 0)
    with pytest.raises(StoreError, match="upgrade keygait"):
        verifier.watch("ann", "session", typing(OWNER, 11, 12))


@only_sqlite
def test_a_copy_of_the_file_of_an_idle_store_holds_everything(verifier, open_verifier, tmp_path):
    def copied():
        copy = shutil.copyfile(tmp_path / "people.db", tmp_path / "copy.db")
        return Verifier(copy, toy_model(), key_file=tmp_path / "people.key")

    with copied() as copy:
        assert [person.name for person in copy.people()] == ["ann"]
    recording = open_verifier(history_days=1)
    decided = recording.verify("ann", typing(OWNER, 10))
    if settling := recording._store.database._settling:
        settling.join()
    with copied() as copy:
        assert [each.id for each in copy.history("ann")] == [decided.id]
    recording.verify("ann", typing(OWNER, 11))
    recording.close()
    with copied() as copy:
        assert len(copy.history("ann")) == 2


@only_sqlite
def test_no_statement_binds_more_values_than_an_old_sqlite_takes(open_verifier, monkeypatch):
    connect = sqlite.Connection.__init__

    def connect_with_limit(connection, *arguments, **options):
        connect(connection, *arguments, **options)
        connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)

    monkeypatch.setattr(sqlite.Connection, "__init__", connect_with_limit)
    verifier, essay = open_verifier(), typing(OWNER, 0, 9000)
    verifier.enrol("ann", essay)
    assert verifier.verify("ann", essay).code == "replay"
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(StoreError, match=r"needs 3\.26 or later"):
        open_verifier()
