import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    folder = os.environ.get("KEYGAIT_DATA", "")
    if not folder or not Path(folder).is_dir():
        pytest.skip("the real corpora are absent: set KEYGAIT_DATA to their folder")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def _private_data_folder(tmp_path_factory, monkeypatch):
    """Keep every test away from the user's own store, keys and settings."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data-home")))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config-home")))
    for name in os.environ.keys() - {
        "KEYGAIT_DATA",
        "KEYGAIT_NODE_MODULES",
        "KEYGAIT_TEST_POSTGRES",
    }:
        if name.startswith("KEYGAIT_"):
            monkeypatch.delenv(name)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run `keygait ...` in this process and return what `subprocess.run` would."""
    from keygait.cli.app import main

    def run(*arguments):
        argv = ["keygait", *map(str, arguments)]
        monkeypatch.setattr(sys, "argv", argv)
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        return subprocess.CompletedProcess(argv, ended.value.code or 0, *capsys.readouterr())

    return run
