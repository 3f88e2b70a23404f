import json
import os
import subprocess
import sys

import pytest

from examples.make_typists import example_files, type_text
from keygait.cli.demo import EXAMPLES


def test_demo_shows_all_three_decisions_by_a_wide_margin(cli):
    match, no_match, short = json.loads(cli("demo", "--json").stdout)["checks"]
    assert match["decision"] == "match"
    assert match["score"] > match["threshold"] + 1
    assert no_match["decision"] == "no_match"
    assert no_match["score"] < no_match["threshold"] - 1
    assert (short["decision"], short["code"]) == ("inconclusive", "too_short")


def test_demo_ends_by_finding_the_guests_passage(cli, tmp_path):
    report = json.loads(cli("demo", "--json", "--html", tmp_path / "page.html").stdout)["review"]
    assert [each["decision"] for each in report["stretches"]] == ["match", "no_match", "match"]
    assert report["changes"] == pytest.approx([700, 1100], abs=25)
    assert "Part of the typing is unlike" in (tmp_path / "page.html").read_text("utf-8")


def test_demo_says_it_is_simulated_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    folders = dict.fromkeys(("HOME", "TMPDIR", "XDG_DATA_HOME", "XDG_CACHE_HOME"), str(tmp_path))
    ran = subprocess.run(
        [sys.executable, "-m", "keygait", "demo"],
        cwd=tmp_path,
        env={**os.environ, **folders, "KEYGAIT_DB": "mine.db", "KEYGAIT_KEY_FILE": "mine.key"},
        capture_output=True,
        text=True,
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    assert {"simulated,", "match", "no_match", "inconclusive"} <= set(ran.stdout.split())
    assert list(tmp_path.iterdir()) == []


def test_the_example_files_are_what_their_script_writes():
    files = (path for path in EXAMPLES.iterdir() if path.name != "README.md")
    assert {path.name: path.read_text() for path in files} == example_files()


def test_a_simulated_key_comes_up_before_it_is_pressed_again():
    for person in range(20):
        typed = type_text(person, 0, "lll")
        assert (typed.release[:-1] < typed.press[1:]).all()
