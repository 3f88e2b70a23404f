"""Run the service as one process or several workers."""

import json
import os
import secrets
import signal
import socket
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from keygait.errors import KeygaitError
from keygait.service.app import create_app
from keygait.service.monitoring import SHARED_FOLDER
from keygait.verifier import Verifier
from keygait.verifier.store.private_files import data_folder, write_private

# Workers are new processes, which take nothing from their parent but its environment.
_WORKER_SETTINGS = "_KEYGAIT_WORKER"


@dataclass(frozen=True)
class Settings:
    """The arguments of each worker's `Verifier`."""

    url: str | None
    model: Path | None
    key_file: Path | None
    throttle: bool
    adapt: bool
    watch_idle_seconds: float


def find_api_key() -> tuple[str, Path | None]:
    """KEYGAIT_API_KEY, or else the key in a file that is made on first use, and that file."""
    if key := os.environ.get("KEYGAIT_API_KEY", "").strip():
        return key, None
    file = data_folder() / "api.key"
    if not file.exists():
        write_private(file, secrets.token_hex(32) + "\n")
    if not (key := file.read_text("utf-8").strip()):
        raise KeygaitError(f"{file} is empty: delete it, or set KEYGAIT_API_KEY")
    return key, file


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise KeygaitError(f"cannot listen on {host}, port {port}: {error.strerror}") from None


def run_one(app: FastAPI, listener: socket.socket) -> None:
    """Serve quietly on an open socket until interrupted."""
    uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none")).run([listener])


def serve(settings: Settings, api_key: str, host: str, port: int, workers: int) -> None:
    """Serve until interrupted. Paths hold names, so requests are not logged."""
    listen(host, port).close()
    # uvicorn raises the signal again when it has stopped, which would leave the store open.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    # With workers too, so that a wrong setting is reported once and not by a traceback in each.
    with Verifier(**asdict(settings)) as verifier:
        if workers == 1:
            _run(create_app(verifier, api_key), host, port, workers)
            return
        if verifier.in_memory:
            raise KeygaitError("workers cannot share a store in memory: name another with --db")
    with tempfile.TemporaryDirectory(prefix="keygait-metrics-") as metrics:
        os.environ.setdefault(SHARED_FOLDER, metrics)
        os.environ[_WORKER_SETTINGS] = json.dumps([asdict(settings), api_key], default=os.fspath)
        _run(f"{__name__}:{_worker.__name__}", host, port, workers)


def _run(app: FastAPI | str, host: str, port: int, workers: int) -> None:
    uvicorn.run(
        app,
        factory=isinstance(app, str),
        host=host,
        port=port,
        workers=workers,
        access_log=False,
        server_header=False,
        ws="none",
    )


def _worker() -> FastAPI:
    settings, api_key = json.loads(os.environ[_WORKER_SETTINGS])
    return create_app(Verifier(**settings), api_key)
