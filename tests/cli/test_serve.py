import signal
import socket
from importlib.metadata import version

import pytest


@pytest.fixture(autouse=True)
def _restore_signal():
    before = signal.getsignal(signal.SIGTERM)
    yield
    signal.signal(signal.SIGTERM, before)


def test_a_port_in_use_is_explained(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = cli("serve", "--port", taken.getsockname()[1])
    assert run.returncode == 2
    assert "cannot listen" in run.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--db", "sqlite://"], "cannot share a store in memory"),
        (["--model", "absent"], "not a bundle"),
        (["--fmr", "1e-9"], "fmr"),
        (["--watch-idle-seconds", "0"], "above 0"),
    ],
)
def test_a_wrong_setting_stops_the_service_before_any_worker_starts(cli, options, cause):
    run = cli("serve", "--port", 0, "--workers", 2, *options)
    assert run.returncode == 2
    assert cause in run.stderr.lower()


@pytest.mark.parametrize("variable", ["API_KEY", "ADMIN_KEYS", "DECIDE_KEYS", "METRICS_KEYS"])
def test_a_key_that_could_be_guessed_is_refused_and_not_shown(cli, monkeypatch, variable):
    monkeypatch.setenv(f"KEYGAIT_{variable}", "password123")
    run = cli("serve", "--port", 0)
    assert run.returncode == 2
    assert f"KEYGAIT_{variable} must be text of at least 16" in run.stderr
    assert "password123" not in run.stderr


def test_the_version_is_the_packages(cli):
    run = cli("--version")
    assert (run.returncode, run.stdout) == (0, f"keygait {version('keygait')}\n")
