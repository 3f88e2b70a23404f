import os
import shutil
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from keygait import KeygaitError, Verifier
from keygait.verifier import StoreError
from keygait.verifier.store import schema
from keygait.verifier.store.database import Database, revision
from keygait.verifier.store.record import Record
from tests.stores import OWNER, contents, enrolment, execute, only_sqlite
from tests.toy_models import toy_model
from tests.typists import typing


def test_the_migrations_make_the_schema_that_the_code_uses(url):
    with closing(Database(url)) as database, database.setup() as connection:
        assert revision(connection) == schema.REVISION
        context = MigrationContext.configure(
            connection, opts={"version_table": schema.VERSION_TABLE}
        )
        assert compare_metadata(context, schema.metadata) == []


def test_a_store_from_a_later_release_is_refused(verifier, open_verifier, url):
    execute(url, sa.text(f"UPDATE {schema.VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(StoreError, match="upgrade keygait"):
        open_verifier()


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
    assert {file.name for file in folder.iterdir()} == {"people.db", "people.key"}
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
    monkeypatch.setattr("keygait.verifier.store.sqlite.WAIT_SECONDS", 0.01)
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
