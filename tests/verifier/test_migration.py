"""A format 1 store, on SQLite and PostgreSQL, is migrated where it lies."""

import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from examples.make_typists import type_text
from keygait import Verifier, load_model
from keygait.storage.database import Database
from keygait.storage.errors import DamagedStoreError, StoreError, StoreKeyError
from keygait.storage.keys import new_key
from keygait.storage.location import read_only
from keygait.storage.schema import revision_of
from keygait.verifier.people.people import People
from keygait.verifier.profiles import upgrade_v1
from keygait.verifier.store.schema import SCHEMA
from tests.logins import EMAIL, PASSWORD, login
from tests.stores import OWNER, STRANGER, contents, execute, only_sqlite
from tests.toy_models import toy_login_model, toy_model
from tests.typists import typing

FROZEN = Path(__file__).parent / "frozen" / "format-1"
RELEASED_BUNDLE = Path(__file__).parent.parent / "released" / "bundle-1"
NAME = "Zoë"


@pytest.fixture
def released(url, monkeypatch):
    """The test's database holds the frozen store, in the tables of format 1."""
    monkeypatch.setenv("KEYGAIT_KEY_FILE", str(FROZEN / "key.txt"))
    frozen = sqlite3.connect(f"{(FROZEN / 'store.sqlite').as_uri()}?immutable=1", uri=True)
    frozen.row_factory = sqlite3.Row
    with closing(frozen), closing(Database(url)) as new, new.transaction(write=True) as connection:
        SCHEMA.upgrade(connection, "0001")
        for name in ("secret", "bundles", "people", "profiles", "fingerprints", "notes"):
            table = sa.Table(f"keygait_{name}", sa.MetaData(), autoload_with=connection)
            rows = frozen.execute(f"SELECT * FROM {table.name}")
            connection.execute(table.insert(), list(map(dict, rows)))


def test_everyone_comes_through_an_interrupted_migration(released, open_verifier, url, monkeypatch):
    with pytest.raises(StoreKeyError):
        People(url, key=new_key())
    with closing(Database(url)) as database, database.transaction(write=False) as connection:
        assert revision_of(connection) == "0001"
    monkeypatch.setattr(upgrade_v1, "_AT_ONCE", 1)
    with monkeypatch.context() as patch:
        convert = upgrade_v1._convert
        patch.setattr(
            upgrade_v1, "_convert", lambda *a: 1 / 0 if a[-1]["device"] == "touch" else convert(*a)
        )
        with pytest.raises(ZeroDivisionError):
            People(url)
    assert len(contents(url)["unconverted"]) == 1

    verifier = open_verifier(toy_model(1), history_days=1)
    expected = json.loads((FROZEN / "expected.json").read_text())["export"]
    export = verifier.export(NAME)
    assert all(export[name] == expected[name] for name in ("profiles", "failures", "fingerprints"))
    assert contents(url)["unconverted"] == []
    assert verifier.forget_idle(1) == []
    assert verifier.verify(NAME, typing(OWNER, 0)).code == "replay"
    assert verifier.verify(NAME, typing(OWNER, 20)).id == verifier.history(NAME)[0].id
    assert verifier.forget(NAME, sample=typing(OWNER, 1)).deleted == 1


@only_sqlite
def test_a_damaged_profile_stays_damaged_and_stops_nobody_else(released, open_verifier, url):
    execute(url, sa.text("UPDATE keygait_profiles SET model_id = 'x' WHERE device = 'touch'"))
    verifier = open_verifier()
    assert verifier.verify(NAME, typing(OWNER, 20))
    with pytest.raises(DamagedStoreError):
        verifier.auto(NAME, typing(STRANGER, 0, device="touch"), new_device=True)


@only_sqlite
def test_people_from_before_labels_are_verified_and_may_enrol_labelled_logins(
    released, open_verifier
):
    model, probe = toy_login_model(1), login(OWNER, 21)
    verifier = open_verifier(model)
    assert verifier.verify(NAME, typing(OWNER, 31))
    assert verifier.auto(NAME, login(STRANGER, 0)).code == "not_enrolled"
    verifier.enrol(NAME, login(OWNER, 20))
    expected = model.score(model.enrol([login(OWNER, 20)]), probe)
    assert verifier.verify(NAME, probe).score == pytest.approx(expected)


def test_the_released_models_people_move_to_todays(tmp_path):
    old, file = load_model(RELEASED_BUNDLE), tmp_path / "people.db"
    typed = [type_text(OWNER, number, EMAIL + PASSWORD) for number in range(40)]
    with Verifier(file, old) as verifier:
        verifier.enrol("ann", typed[:5])
    with Verifier(file) as verifier:
        first = verifier.verify("ann", typed[5])
        assert first.score == pytest.approx(old.score(old.enrol(typed[:5]), typed[5]))
        assert all(verifier.verify("ann", sample) for sample in typed[20:30])
        assert [each.model for each in verifier.person("ann").profiles] == [verifier.model.id]


def revision_at(url):
    with closing(Database(url)) as database, database.transaction(write=False) as connection:
        return revision_of(connection)


def test_commands_that_only_read_leave_an_earlier_format_as_it_is(released, url, cli, tmp_path):
    sample, backup = tmp_path / "sample.json", tmp_path / "backup"
    sample.write_text(typing(OWNER, 20).to_json())
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    for command in (["people"], ["export", NAME], ["identify", sample]):
        assert NAME in json.dumps(
            json.loads(cli(*command, "--db", url, "--json").stdout), ensure_ascii=False
        )
    for command in (["samples", NAME], ["forget-idle", 1, "--dry-run"], ["backup", backup]):
        assert cli(*command, "--db", url).returncode == 0
    cli("audit", "--db", url)
    with People(read_only(url)) as reader, pytest.raises(StoreError, match="read-only"):
        reader.forget(NAME)
    assert revision_at(url) == revision_at(backup) == "0001"
    cli("restore", backup, "--db", (restored := tmp_path / "restored.db"))
    assert NAME in cli("people", "--db", restored).stdout
    backup.unlink()
    restored.unlink()
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("number", [1, 2])
def test_a_migration_keeps_a_copy_that_erasures_reach_and_that_expires(number, tmp_path, caplog):
    folder, file = FROZEN.with_name(f"format-{number}"), tmp_path / "people.db"
    copy, key = tmp_path / f"people.db.format-{number}", folder / "key.txt"
    shutil.copyfile(folder / "store.sqlite", file)
    for _ in range(2):
        People(file, key_file=key).close()
    assert caplog.text.count("Migrating the store") == caplog.text.count(str(copy)) == 1
    assert (revision_at(copy), copy.stat().st_mode & 0o777) == (f"000{number}", 0o600)
    with People(read_only(copy), key_file=key) as kept, People(file, key_file=key) as migrated:
        assert kept.export(NAME)["profiles"] == migrated.export(NAME)["profiles"]
        person = migrated._store.label("name", NAME)
        assert person in copy.read_bytes()
        migrated.forget(NAME)
    assert person not in copy.read_bytes() + file.read_bytes()
    os.utime(copy, (0, time.time() - 15 * 86_400))
    with People(file, key_file=key) as migrated:
        migrated.check()
    assert not copy.exists()
