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


def test_the_version_is_the_packages(cli):
    run = cli("--version")
    assert (run.returncode, run.stdout) == (0, f"keygait {version('keygait')}\n")
