import sys
from pathlib import Path

import pytest

from keygait.research.systems import build_system


@pytest.mark.parametrize(
    ("edited", "matters"),
    [("gmm_map.py", True), ("mixture.py", True), ("features.py", True), ("pohmm.py", False)],
)
def test_a_built_in_system_is_revised_by_the_code_that_it_uses(monkeypatch, edited, matters):
    before, read = build_system("gmm-map").revision, Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"#" * (path.name == edited))
    assert (build_system("gmm-map").revision != before) == matters


def test_a_users_system_is_revised_by_a_helper_that_it_imports_late(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "late_helper.py").write_text("SCALE = 1")
    (tmp_path / "mine.py").write_text(
        "from keygait.research.systems import System\n"
        "class Mine(System):\n"
        "    def enrol(self, accesses): ...\n"
        "    def score(self, template, access):\n"
        "        from late_helper import SCALE\n"
    )
    name = f"{tmp_path / 'mine.py'}:Mine"
    before = build_system(name).revision
    assert build_system(name).revision == before
    (tmp_path / "late_helper.py").write_text("SCALE = 2")
    assert build_system(name).revision != before
    assert "late_helper" not in sys.modules
