"""Run the service as one process or several workers."""

import gc
import json
import multiprocessing
import os
import secrets
import signal
import socket
import sys
import tempfile
import threading
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI

from keygait.errors import KeygaitError
from keygait.service import logs
from keygait.service.access import Role
from keygait.service.app import create_app
from keygait.service.monitoring import SHARED_FOLDER
from keygait.service.problems import explain_stop
from keygait.settings import ServiceSettings
from keygait.verifier import Verifier
from keygait.verifier.store.private_files import data_folder, write_private

# Together these stay under the ten seconds after which Docker kills a container.
_GRACE_SECONDS = 5
_CLOSE_SECONDS = 2
# Workers are new processes, which take nothing from their parent but its environment.
_WORKER_PLAN = "_KEYGAIT_WORKER"


@dataclass(frozen=True, repr=False)
class Plan:
    """What each worker builds: the arguments of its `Verifier`, and those of `create_app`."""

    verifier: dict[str, Any]
    app: dict[str, Any]


def find_keys(settings: ServiceSettings) -> tuple[dict[str, Any], Path | None]:
    """`create_app`'s keys. If none is set, one is kept in a file, which is returned too."""
    by_role = {
        Role.DECIDE: settings.decide_keys,
        Role.ADMIN: settings.admin_keys,
        Role.METRICS: settings.metrics_keys,
    }
    if (key := settings.api_key.strip()) or any(by_role.values()):
        return {"api_key": key or None, "keys": by_role}, None
    file = data_folder() / "api.key"
    if not file.exists():
        write_private(file, secrets.token_hex(32) + "\n")
    if not (key := file.read_text("utf-8").strip()):
        raise KeygaitError(f"{file} is empty: delete it, or set KEYGAIT_API_KEY")
    return {"api_key": key}, file


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise KeygaitError(f"cannot listen on {host}, port {port}: {error.strerror}") from None


def run_one(app: FastAPI, listener: socket.socket) -> None:
    """Serve quietly on an open socket until interrupted."""
    config = uvicorn.Config(
        app, log_level="warning", ws="none", timeout_graceful_shutdown=_GRACE_SECONDS
    )
    uvicorn.Server(config).run([listener])


def serve(plan: Plan, settings: ServiceSettings) -> None:
    """Serve until interrupted. Paths hold names, so requests are not logged."""
    listen(settings.host, settings.port).close()
    signal.signal(signal.SIGTERM, _exit)
    # With workers too, so that a wrong setting is reported once and not by a traceback in each.
    with Verifier(**plan.verifier) as verifier:
        app = _application(verifier, plan)
        if settings.workers == 1:
            _tune_process()
            _run(app, settings)
            return
        if verifier.in_memory:
            raise KeygaitError("workers cannot share a store in memory: name another with --db")
    with tempfile.TemporaryDirectory(prefix="keygait-metrics-") as metrics:
        os.environ.setdefault(SHARED_FOLDER, metrics)
        os.environ[_WORKER_PLAN] = json.dumps(asdict(plan), default=os.fspath)
        _run(f"{__name__}:{_worker.__name__}", settings)


def _application(verifier: Verifier, plan: Plan) -> FastAPI:
    app = create_app(verifier, **plan.app)
    app.add_middleware(explain_stop)
    return app


def _run(app: FastAPI | str, settings: ServiceSettings) -> None:
    uvicorn.run(
        app,
        factory=isinstance(app, str),
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        timeout_graceful_shutdown=_GRACE_SECONDS,
        log_config=logs.configuration(settings.log_format),
        access_log=False,
        server_header=False,
        ws="none",
    )


def _exit(*_: object) -> None:
    """uvicorn raises SIGTERM again when it has stopped. Close the store, unless it hangs."""
    limit = threading.Timer(_CLOSE_SECONDS, os._exit, [0])
    limit.daemon = True
    limit.start()
    sys.exit()


def _tune_process() -> None:
    # Start-up's objects live for ever, so the garbage collector need not visit them.
    gc.freeze()
    # A verification gives up the interpreter's lock dozens of times. Beside a long sample, it
    # would wait Python's usual 5 ms for each return.
    sys.setswitchinterval(0.0005)


def _worker() -> FastAPI:
    plan = Plan(**json.loads(os.environ[_WORKER_PLAN]))
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    app = _application(Verifier(**plan.verifier), plan)
    _tune_process()
    return app


def _stop_with_parent() -> None:
    """A worker whose parent was killed would otherwise keep the port from the next start."""
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
