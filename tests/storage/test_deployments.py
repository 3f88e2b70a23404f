"""Stores as they are deployed: behind a pooler, read-only, on odd disks, and against the clock."""

import errno
import os
import resource
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from keygait import KeygaitError, Verifier
from keygait.storage import backups, rotation, sqlite
from keygait.storage.errors import StoreKeyError
from keygait.storage.keys import new_key
from keygait.storage.location import read_only
from keygait.verifier import Deadline, DeadlineError, StoreError
from keygait.verifier.store.record import Record
from keygait.verifier.store.sealed import Store
from tests.stores import OWNER, contents, enrolment, execute, only_sqlite, postgres_server
from tests.toy_models import toy_model
from tests.typists import typing

only_postgresql = pytest.mark.parametrize("url", ["postgresql"], indirect=True)


@pytest.mark.parametrize(
    "location",
    [
        "host=127.0.0.1 dbname=keygait password=hunter2",
        "password = hunter2",
        "Server=127.0.0.1;Pwd=hunter2",
        '"postgresql://user:hunter2@127.0.0.1/db"',
        " postgresql://user:hunter2@127.0.0.1/db",
        "KEYGAIT_DB=postgresql://user:hunter2@127.0.0.1/db",
        "//user:hunter2@127.0.0.1/db",
        "postgresql://127.0.0.1/db password=hunter2",
        "postgresql://user:my@hunter2@127.0.0.1/db",
        "postgresql://user:my@own/hunter2@127.0.0.1/db",
        "sqlite:///people.db?password=hunter2",
    ],
)
def test_a_misplaced_password_is_neither_shown_nor_made_a_files_name(
    location, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(KeygaitError, match="URL") as refusal:
        Verifier(location, toy_model())
    assert "hunter2" not in str(refusal.value)
    assert not list(tmp_path.iterdir())


@only_sqlite
@pytest.mark.parametrize("form", ["sqlite:///{}?mode=ro", "sqlite:///file:{}?mode=ro&uri=true"])
def test_a_read_only_store_is_read_and_never_written(verifier, url, tmp_path, form):
    before = contents(url)
    with Verifier(form.format(tmp_path / "people.db"), toy_model()) as reader:
        reader.check()
        assert reader.identify(typing(OWNER, 10))[0].name == "ann"
        with pytest.raises(StoreError, match="read-only"):
            reader.forget("ann")
    assert contents(url) == before
    with pytest.raises(StoreError):
        Verifier(form.format(tmp_path / "absent.db"), toy_model())
    assert not list(tmp_path.glob("absent*"))


@only_postgresql
def test_a_url_may_list_several_hosts(verifier, url):
    live = f"{sa.make_url(url).host}:{sa.make_url(url).port}"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        both = url.replace(live, f"127.0.0.1:{deaf.getsockname()[1]},{live}")
        assert both != url
        with Verifier(both, toy_model()) as failed_over:
            assert failed_over.verify("ann", typing(OWNER, 10))


@pytest.fixture
def pooled_url(url, tmp_path):
    """The test's database behind PgBouncer in transaction mode, with one server connection."""
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("PgBouncer is not installed")
    server = sa.make_url(postgres_server())
    path = sa.make_url(url).query["options"].removeprefix("-c")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    password = f"password={server.password}" if server.password else ""
    (tmp_path / "pooler.ini").write_text(
        f"[databases]\npooled = host={server.host} port={server.port} dbname={server.database} "
        f"user={server.username} {password} connect_query='SET {path}'\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
    )
    as_nobody = ["-u", "nobody"] if os.geteuid() == 0 else []
    with subprocess.Popen([program, "-q", *as_nobody, tmp_path / "pooler.ini"]) as pooler:
        try:
            while pooler.poll() is None:
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            yield f"postgresql://keygait@127.0.0.1:{port}/pooled"
        finally:
            pooler.kill()


@only_postgresql
def test_two_replicas_share_one_connection_behind_pgbouncer(pooled_url):
    with Verifier(pooled_url, toy_model()) as one, Verifier(pooled_url, toy_model()) as other:
        one.enrol("ann", enrolment())
        for number in range(10, 26):
            assert (one, other)[number % 2].verify("ann", typing(OWNER, number))
        one.check()
        assert other.forget("ann").deleted == 5


def test_a_call_that_was_given_up_on_stores_nothing(verifier, url, monkeypatch):
    before = contents(url)
    with pytest.raises(DeadlineError), Deadline(-1):
        verifier.forget("ann")
    deadline, erase = Deadline(60), Record.erase
    with monkeypatch.context() as patch:
        patch.setattr(Record, "erase", lambda record: (erase(record), deadline.abandon()))
        with pytest.raises(DeadlineError), deadline:
            verifier.forget("ann")
    assert contents(url) == before
    with Deadline(60) as met:
        assert verifier.forget("ann").deleted == 5
    assert not met.abandon()


@only_sqlite
def test_the_check_fails_while_writes_do_and_leaves_nothing(verifier, url):
    before, limits = contents(url), resource.getrlimit(resource.RLIMIT_FSIZE)
    verifier._store.database.checkpoint(empty=True)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, limits[1]))
    try:
        verifier.check(write=False)
        with pytest.raises(StoreError, match="disk"):
            verifier.check()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    verifier.check()
    assert contents(url) == before


@only_postgresql
def test_the_check_fails_on_a_server_that_takes_no_writes(verifier, url):
    verifier.check()
    options = f"{sa.make_url(url).query['options']} -cdefault_transaction_read_only=on"
    standby = sa.make_url(url).update_query_dict({"options": options})
    with pytest.raises(StoreError, match="read-only"):
        Verifier(standby.render_as_string(hide_password=False), toy_model())
    with Verifier(read_only(standby), toy_model()) as reader:
        assert reader.person("ann")
    standby = standby.update_query_dict({"target_session_attrs": "any"})
    with (
        Verifier(standby.render_as_string(hide_password=False), toy_model()) as reader,
        pytest.raises(StoreError, match="read-only"),
    ):
        reader.check()


@only_postgresql
def test_the_check_writes_little_until_a_real_write_has_failed(verifier, url):
    def trial_bytes():
        sizes, engine = [], verifier._store.database._engine

        def note(connection, statement, many, values, options):
            sizes.append(len(values.get("sealed", b"")))

        sa.event.listen(engine, "before_execute", note)
        verifier.check()
        sa.event.remove(engine, "before_execute", note)
        return max(sizes)

    assert trial_bytes() == 0
    execute(url, sa.text("ALTER TABLE keygait_people ADD CHECK (false) NOT VALID"))
    with pytest.raises(StoreError):
        verifier.enrol("bob", enrolment())
    assert (trial_bytes(), trial_bytes()) == (48_000, 0)


@only_postgresql
def test_a_connection_that_dies_in_a_call_is_an_error_and_is_replaced(verifier, url, monkeypatch):
    erase = Record.erase

    def die_first(record):
        own = record.connection.scalar(sa.select(sa.func.pg_backend_pid()))
        execute(url, sa.select(sa.func.pg_terminate_backend(own, 5000)))
        erase(record)

    with monkeypatch.context() as patch:
        patch.setattr(Record, "erase", die_first)
        with pytest.raises(StoreError, match="cannot use"):
            verifier.forget("ann")
    assert verifier.forget("ann").deleted == 5


@pytest.mark.skipif(sqlite3.sqlite_version_info >= (3, 51, 3), reason="this SQLite has the fix")
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no flock")
def test_no_writer_begins_until_a_commit_and_its_checkpoint_are_over(tmp_path, monkeypatch):
    (file := tmp_path / "people.db").touch()
    with (
        closing(sqlite.Connection(file, read_only=False)) as first,
        closing(sqlite.Connection(file, read_only=False)) as second,
    ):
        monkeypatch.setattr(sqlite, "WAIT_SECONDS", 0.01)
        first.begin(write=True, flush=False)
        # SQLite's own write lock is free from here on, which is when it checkpoints.
        first.commit()
        for step in (
            lambda: second.checkpoint(empty=True),
            lambda: second.begin(write=True, flush=False),
        ):
            with pytest.raises(sqlite3.OperationalError, match="locked"):
                step()
        first.end_turn()
        second.begin(write=True, flush=False)
        assert second.in_transaction


@only_sqlite
def test_the_key_file_is_made_on_a_disk_without_hard_links(open_verifier, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    open_verifier().enrol("ann", enrolment())
    assert open_verifier().verify("ann", typing(OWNER, 10))
    assert (tmp_path / "people.key").stat().st_mode & 0o777 == 0o600


def test_the_key_may_come_from_a_variable_and_be_rotated(open_verifier, url, tmp_path, monkeypatch):
    old, new = new_key(), new_key()
    monkeypatch.setenv("KEYGAIT_ENCRYPTION_KEY", old)
    open_verifier().enrol("ann", enrolment())
    with closing(Store(url)) as store, pytest.raises(StoreKeyError, match="new-key"):
        rotation.rotate_key(store)
    monkeypatch.setenv("KEYGAIT_ENCRYPTION_KEY", f"{old} {new}")
    with closing(Store(url)) as store:
        rotation.rotate_key(store)
    backups.back_up(Store.schema, tmp_path / "backup", url)
    monkeypatch.setenv("KEYGAIT_ENCRYPTION_KEY", new)
    assert open_verifier().verify("ann", typing(OWNER, 10))
    assert backups.restore(Store, tmp_path / "backup", tmp_path / "copy.db").count == 1
    assert not [*tmp_path.glob("*.key"), *Path(os.environ["XDG_CONFIG_HOME"]).rglob("*.key")]
    for wrong in (old, new[:-1]):
        monkeypatch.setenv("KEYGAIT_ENCRYPTION_KEY", wrong)
        with pytest.raises(StoreKeyError, match="KEYGAIT_ENCRYPTION_KEY") as refusal:
            open_verifier()
        assert wrong not in str(refusal.value)
    monkeypatch.setenv("KEYGAIT_KEY_FILE", str(tmp_path / "store.key"))
    with pytest.raises(KeygaitError, match="not both"):
        open_verifier()
