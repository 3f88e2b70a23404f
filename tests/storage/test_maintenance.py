import threading
from concurrent import futures
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from keygait import KeygaitError, Verifier
from keygait.storage import backups, copies, rotation
from keygait.storage.errors import StoreKeyError
from keygait.verifier import StoreError
from keygait.verifier.store import schema
from keygait.verifier.store.record import Record
from keygait.verifier.store.sealed import Store
from tests.stores import OWNER, contents, enrolment, only_sqlite
from tests.toy_models import toy_model
from tests.typists import typing


@pytest.fixture(autouse=True)
def key_file(tmp_path, monkeypatch):
    monkeypatch.setenv("KEYGAIT_KEY_FILE", str(tmp_path / "store.key"))
    monkeypatch.setattr(rotation, "_ROWS_AT_ONCE", 2)
    monkeypatch.setattr(copies, "_ROWS_AT_ONCE", 7)
    return tmp_path / "store.key"


@pytest.fixture
def store(verifier, url):
    for name in "bcde":
        verifier.enrol(name, enrolment())
    with closing(Store(url)) as opened:
        yield opened


def keep_only_the_last_key(key_file):
    key_file.write_text(key_file.read_text().split()[-1])


def test_after_rotation_the_old_key_is_neither_enough_nor_needed(
    store, verifier, open_verifier, key_file
):
    verifier.watch("ann", "session", typing(OWNER, 10))
    decided = open_verifier(history_days=1).verify("ann", typing(OWNER, 9))
    verifier.enrol("gone", enrolment(), idempotency_key="k")
    verifier.forget("gone")
    old = key_file.with_name("old.key")
    old.write_text(key_file.read_text())
    assert rotation.rotate_key(store) == 5
    assert verifier.verify("ann", typing(OWNER, 11))
    with pytest.raises(StoreKeyError, match="wrong key"):
        open_verifier(key_file=old)
    keep_only_the_last_key(key_file)
    later = open_verifier(toy_model(1))
    assert later.enrol("gone", enrolment(), idempotency_key="k").added == 5
    assert len(later.people()) == 5
    assert [each["id"] for each in later.export("ann")["history"]] == [decided.id]
    assert later.verify("ann", typing(OWNER, 11)).code == "replay"
    assert later.watch("ann", "session", typing(OWNER, 12)).keystrokes == 120


def test_rotation_waits_for_a_writer_that_has_the_old_key(store, verifier, url, monkeypatch):
    saved, resume, save = threading.Event(), threading.Event(), Record.save

    def save_and_pause(*arguments):
        save(*arguments)
        saved.set()
        resume.wait()

    monkeypatch.setattr(Record, "save", save_and_pause)
    with ThreadPoolExecutor(2) as threads:
        enrolling = threads.submit(verifier.enrol, "late", enrolment())
        saved.wait()
        rotating = threads.submit(rotation.rotate_key, store)
        # Time enough for a rotation that does not wait to miss the new rows.
        futures.wait([rotating], timeout=1)
        resume.set()
    assert (enrolling.result().added, rotating.result()) == (5, 6)
    rows = [row for rows in contents(url).values() for row in rows if "sealed" in row]
    assert {row["sealed"][1:9] for row in rows} == {store.keys.newest()}


@only_sqlite
def test_an_interrupted_rotation_loses_nothing(store, open_verifier, key_file, monkeypatch):
    first_page = rotation.page_after
    with monkeypatch.context() as patch:
        patch.setattr(
            rotation,
            "page_after",
            lambda *at: 1 / 0 if at[1] and at[0] is schema.people else first_page(*at),
        )
        with pytest.raises(ZeroDivisionError):
            rotation.rotate_key(store)
    assert len(open_verifier().people()) == 5
    rotation.rotate_key(store)
    keep_only_the_last_key(key_file)
    assert len(open_verifier().people()) == 5


@only_sqlite
def test_a_prepared_key_reaches_replicas_before_it_is_used(store, open_verifier, key_file):
    copy = key_file.with_name("replica.key")
    copy.write_text(key_file.read_text())
    replica = open_verifier(key_file=copy)
    rotation.prepare_key(store)
    assert replica.verify("ann", typing(OWNER, 10))
    copy.write_text(key_file.read_text())
    rotation.rotate_key(store)
    assert replica.verify("ann", typing(OWNER, 11))


def test_a_backup_restores_every_row(store, open_verifier, url, tmp_path):
    recording = open_verifier(history_days=1)
    recording.verify("ann", typing(OWNER, 9))
    recording.enrol("gone", enrolment(), idempotency_key="k")
    recording.forget("gone")
    filled = {name for name, rows in contents(url).items() if rows}
    assert filled >= {"bundles", "decisions", "erasures", "fingerprints", "notes", "tombstones"}
    backup, restored = tmp_path / "backup", tmp_path / "restored.db"
    assert backups.back_up(Store.schema, backup, url)[0] == 5
    before, written = contents(url), backup.read_bytes()
    rotation.rotate_key(store)
    assert backups.restore(Store, backup, restored).count == 5
    assert contents(restored) == before
    assert backup.read_bytes() == written
    with Verifier(restored, toy_model()) as verifier:
        assert verifier.verify("ann", typing(OWNER, 10))


def test_a_store_in_use_notices_a_restore_beneath_it(open_verifier, url, tmp_path):
    source, backup = tmp_path / "source.db", tmp_path / "backup"
    with Verifier(source, toy_model()) as verifier:
        verifier.enrol("ann", enrolment())
        backups.back_up(Store.schema, backup, source)
    running = open_verifier()
    backups.restore(Store, backup, url)
    for call in (running.check, lambda: running.enrol("bob", enrolment())):
        with pytest.raises(StoreError, match="restart"):
            call()
    assert open_verifier().verify("ann", typing(OWNER, 10))


def test_backups_and_restores_overwrite_nothing(store, url, tmp_path):
    backup, before = tmp_path / "backup", contents(url)
    backups.back_up(Store.schema, backup, url)
    with pytest.raises(KeygaitError, match="exists"):
        backups.back_up(Store.schema, backup, url)
    with pytest.raises(KeygaitError, match="holds people"):
        backups.restore(Store, backup, url)
    assert contents(url) == before


@only_sqlite
def test_a_cut_off_backup_or_a_lost_key_restores_nothing(store, url, tmp_path):
    backup, target = tmp_path / "backup", tmp_path / "target.db"
    backups.back_up(Store.schema, backup, url)
    with pytest.raises(StoreKeyError, match=r"lost\.key"):
        backups.restore(Store, backup, target, tmp_path / "lost.key")
    backup.write_bytes(backup.read_bytes()[:-9000])
    with pytest.raises(StoreError, match=str(backup)):
        backups.restore(Store, backup, target)
    assert not target.exists()


def erase_after_a_backup(cli, verifier, url, backup):
    """Of five people, "b" was erased and came back before the backup, and "c" goes after it."""
    verifier.forget("b")
    verifier.enrol("b", enrolment())
    assert cli("backup", backup, "--db", url).returncode == 0
    verifier.forget("c")
    verifier.forget("d", sample=typing(OWNER, 1))
    verifier.forget("e", device="physical")
    verifier.enrol("later", enrolment())
    verifier.forget("later", free_typing=True)


def sample_counts(url):
    with Verifier(url, toy_model()) as verifier:
        return {person.name: person.samples["physical"] for person in verifier.people()}


LEFT = {"ann": 5, "b": 5, "d": 4, "e": 0}


def test_a_restore_repeats_the_erasures_since_the_backup(
    store, verifier, url, cli, tmp_path, monkeypatch
):
    backup, first, second = (tmp_path / name for name in ("backup", "first.db", "second.db"))
    erase_after_a_backup(cli, verifier, url, backup)
    rotation.rotate_key(store)
    monkeypatch.setenv("KEYGAIT_DB", url)
    assert "repeated: 4" in cli("restore", backup, "--db", first).stdout
    assert sample_counts(first) == LEFT
    # The restored store knows of them in its turn.
    cli("restore", backup, "--db", second, "--replaces", first)
    assert sample_counts(second) == LEFT
    assert "--replaces" in cli("restore", backup).stderr
    cli("restore", backup, "--replaces", url)
    assert sample_counts(url) == LEFT


@only_sqlite
def test_a_backup_knows_its_file_and_says_when_that_is_lost(store, verifier, url, cli, tmp_path):
    backup, other = tmp_path / "backup", tmp_path / "other.db"
    erase_after_a_backup(cli, verifier, url, backup)
    cli("restore", backup, "--db", tmp_path / "first.db")
    assert sample_counts(tmp_path / "first.db") == LEFT
    Verifier(other, toy_model()).close()
    for wrong in (other, tmp_path / "absent.db"):
        refused = cli("restore", backup, "--db", tmp_path / "second.db", "--replaces", wrong)
        assert "the backup is not of it" in refused.stderr
    (tmp_path / "people.db").unlink()
    assert "was not found" in cli("restore", backup, "--db", tmp_path / "second.db").stdout


def test_a_backup_that_is_not_there_is_named_and_not_made(cli, tmp_path):
    assert "monday" in cli("restore", tmp_path / "monday").stderr
    assert not list(tmp_path.iterdir())
