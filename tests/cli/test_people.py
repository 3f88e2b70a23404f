import json
import os
import subprocess
import sys

import pytest

from examples.make_typists import type_text
from tests.stores import OWNER, STRANGER, enrolment
from tests.toy_models import PASSWORD, toy_login_model, toy_model
from tests.typists import typing


@pytest.fixture
def file(tmp_path, monkeypatch):
    """Writes samples to a new file. Commands use the toy model and a store beside it."""
    toy_model().save(tmp_path / "model")
    monkeypatch.setenv("KEYGAIT_MODEL", str(tmp_path / "model"))
    monkeypatch.setenv("KEYGAIT_DB", f"sqlite:///{tmp_path}/people.db")

    def write(*samples):
        path = tmp_path / f"typing-{len(list(tmp_path.glob('*.json')))}.json"
        path.write_text(json.dumps([sample.to_dict() for sample in samples]))
        return path

    return write


@pytest.fixture
def ann(cli, file):
    assert "Enrolled 5 samples" in cli("enrol", "ann", file(*enrolment())).stdout


def test_verify_exits_with_the_decision(cli, file, ann):
    probe = file(typing(OWNER, 10))
    files = (probe, file(typing(STRANGER, 0)), probe, file(*enrolment()), "absent.json")
    runs = [cli("verify", "ann", each) for each in files]
    assert [run.returncode for run in runs] == [0, 1, 3, 2, 2]
    assert [run.stdout.partition(":")[0] for run in runs[:3]] == [
        "match",
        "no_match",
        "inconclusive",
    ]
    assert "holds 5 samples" in runs[3].stderr
    result = json.loads(
        cli("verify", "ann", file(typing(OWNER, 11)), "--json", "--fmr", 0.001).stdout
    )
    assert (result["decision"], result["fmr"], result["reason"]) == ("match", 0.001, None)


def test_one_unusable_sample_is_named_and_nothing_is_enrolled(cli, file):
    bad = file(typing(OWNER, 5), typing(OWNER, 6, 5))
    run = cli("enrol", "ann", file(*enrolment()), bad)
    assert run.returncode == 2
    assert f"{bad}, sample 2: too few keystrokes" in run.stderr
    assert cli("people", "--json").stdout.strip() == "[]"


def test_people_are_listed_identified_exported_and_forgotten(cli, file, ann):
    name = "[bold]李\x1b[2J"
    cli("enrol", name, file(*enrolment(STRANGER)))
    assert "[bold]李\\x1b[2J" in cli("people").stdout
    probe = file(typing(STRANGER, 10))
    found = json.loads(cli("identify", probe, "--json").stdout)
    assert [(each["name"], each["decision"]) for each in found] == [
        (name, "match"),
        ("ann", "no_match"),
    ]
    assert "ann" not in cli("identify", probe, "--top", 1).stdout
    assert json.loads(cli("export", name).stdout)["samples"]["physical"] == 5
    assert json.loads(cli("forget", name, "--json").stdout) == {"deleted": 5}
    assert [cli(command, name).returncode for command in ("forget", "export", "unlock")] == [2] * 3


def test_verify_throttles_until_unlocked(cli, file, ann):
    runs = [cli("verify", "ann", file(typing(STRANGER, number))) for number in range(6)]
    assert [run.returncode for run in runs] == [1] * 5 + [2]
    assert "throttled" in runs[-1].stderr
    assert cli("verify", "ann", file(typing(STRANGER, 6)), "--no-throttle").returncode == 1
    cli("unlock", "ann")
    assert cli("verify", "ann", file(typing(OWNER, 10))).returncode == 0


def test_a_mistyped_store_is_reported_and_not_made(cli, file, tmp_path):
    run = cli("verify", "ann", file(typing(OWNER, 10)), "--db", tmp_path / "typo.db")
    assert run.returncode == 2
    assert "there is no store" in run.stderr
    assert not list(tmp_path.glob("typo*"))


def test_rotation_backup_and_restore(cli, file, ann, tmp_path):
    backup, key, restored = (tmp_path / name for name in ("backup", "people.key", "new.db"))
    assert "Wrote 1 person" in cli("backup", backup).stdout
    assert "Copy it to every replica" in cli("rotate-key", "--prepare").stdout
    assert json.loads(cli("rotate-key", "--json").stdout) == {"people": 1, "key_file": str(key)}
    assert len(key.read_text().split()) == 2
    assert "--key-file" in cli("restore", backup, "--db", restored).stderr
    elsewhere = ("--db", restored, "--key-file", key)
    assert "Restored 1 person" in cli("restore", backup, *elsewhere).stdout
    assert cli("verify", "ann", file(typing(OWNER, 10)), *elsewhere).returncode == 0


def test_two_processes_make_the_store_and_enrol_at_once(cli, file):
    files = [file(typing(OWNER, number)) for number in range(2)]
    command = [sys.executable, "-m", "keygait", "enrol", "ann"]
    processes = [subprocess.Popen([*command, each]) for each in files]
    assert [process.wait() for process in processes] == [0, 0]
    assert json.loads(cli("people", "--json").stdout)[0]["samples"]["physical"] == 2


def test_verify_imports_nothing_heavy_that_it_does_not_use(file, ann):
    verify = ["-m", "keygait", "verify", "ann", file(typing(OWNER, 10))]
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *verify], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0
    assert "onnxruntime" in imported
    assert imported.isdisjoint({"alembic", "fastapi", "polars", "psycopg", "scipy", "torch"})


def test_any_name_is_printed_in_any_encoding(file):
    command = [sys.executable, "-m", "keygait", "enrol", "Łukasz", file(*enrolment())]
    settings = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = subprocess.run(command, capture_output=True, env=settings)
    assert (run.returncode, run.stderr) == (0, b"")
    assert rb"\u0141ukasz has 5 samples" in run.stdout


def test_a_fixed_text_is_enrolled_verified_and_erased(cli, file, ann, tmp_path):
    toy_login_model().save(tmp_path / "logins")
    label = ("--fixed-text", "password", "--model", tmp_path / "logins")
    typed = [type_text(OWNER, number, PASSWORD) for number in range(6)]
    assert "typing ('password')" in cli("enrol", "ann", file(*typed[:5]), *label).stdout
    assert cli("verify", "ann", file(typed[5]), *label).returncode == 0
    assert "password" in cli("people").stdout
    first = json.loads(cli("samples", "ann", "--json").stdout)[0]["id"]
    assert "Erased 1 sample of ann" in cli("forget", "ann", "--sample", first).stdout
    assert "Nothing was erased" in cli("forget", "ann", "--device", "touch").stdout
    assert cli("forget", "ann", "--fixed-text", "").returncode == 2
    assert "Erased 5 samples" in cli("forget", "ann", *label[:2]).stdout
    assert len(cli("samples", "ann").stdout.splitlines()) == 1 + 4


def test_history_shows_decisions_and_what_followed(cli, file, ann, monkeypatch):
    assert "No decisions are kept" in cli("history", "ann").stdout
    cli("verify", "ann", file(typing(OWNER, 10)), "--history-days", 30)
    monkeypatch.setenv("KEYGAIT_SHADOW", "1")
    assert "the sample is short" in cli("verify", "ann", file(typing(STRANGER, 0, 25))).stdout
    newest, oldest = json.loads(cli("history", "ann", "--json").stdout)
    assert (newest["decision"], newest["shadow"], oldest["decision"]) == ("no_match", True, "match")
    assert cli("outcome", "ann", newest["id"], "passed").returncode == 0
    (row,) = cli("history", "ann", "--limit", 1).stdout.splitlines()[1:]
    assert all(text in row for text in ("no_match", "passed", "the sample is short"))


def test_idle_people_are_erased_after_a_dry_run(cli, ann):
    assert "Erased 0 people" in cli("forget-idle", 1).stdout
    assert "Would erase 1 person" in cli("forget-idle", 1e-12, "--dry-run").stdout
    assert "Erased 1 person" in cli("forget-idle", 1e-12).stdout
    assert "Nobody" in cli("people").stdout
