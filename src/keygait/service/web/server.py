"""Run a web application, as one process or as several workers."""

import gc
import json
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pkgutil import resolve_name
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from keygait.errors import KeygaitError
from keygait.service.web import logs
from keygait.service.web.problems import explain_stop
from keygait.settings import ServiceSettings

LOOPBACK = "127.0.0.1"
# prometheus_client's own setting: workers that share this folder report as one.
METRICS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
# Together these stay under the ten seconds after which Docker kills a container.
_GRACE_SECONDS = 5
_CLOSE_SECONDS = 2
# Workers are new processes, which take nothing from their parent but its environment.
_WORKER_PLAN = "_KEYGAIT_WORKER"
_REMOVE_AT_END = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], True)"

# A worker's application stays open for as long as its process lives.
_open_in_worker = ExitStack()


def serve(
    open_app: Callable[..., AbstractContextManager[ASGIApp]],
    arguments: dict[str, Any],
    settings: ServiceSettings,
) -> None:
    """Serve `open_app(**arguments)` until interrupted. Paths hold names, so none is logged.

    Each worker opens its own, so `open_app` is a module's function and `arguments` fit in JSON.
    """
    listen(settings.host, settings.port).close()
    signal.signal(signal.SIGTERM, _exit)
    # With workers too, so that a wrong setting is reported once and not by a traceback in each.
    with open_app(**arguments) as app:
        if settings.workers == 1:
            _run(lambda: _ready(app), settings)
            return
    plan = f"{open_app.__module__}:{open_app.__name__}", arguments
    os.environ[_WORKER_PLAN] = json.dumps(plan, default=os.fspath)
    with _scratch_folder("keygait-metrics-") as folder:
        os.environ.setdefault(METRICS_FOLDER, folder)
        _run(f"{__name__}:{_worker.__name__}", settings)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise KeygaitError(f"cannot listen on {host}, port {port}: {error.strerror}") from None


def address(listener: socket.socket) -> str:
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}"


def serve_quietly(app: ASGIApp, listener: socket.socket, browse: str | None = None) -> None:
    """Serve one person on an open socket until Ctrl+C, and open the URL `browse` for them."""
    if browse:
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[browse], daemon=True).start()
    config = uvicorn.Config(
        app, log_level="warning", ws="none", timeout_graceful_shutdown=_GRACE_SECONDS
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _run(factory: Callable[[], ASGIApp] | str, settings: ServiceSettings) -> None:
    uvicorn.run(
        factory,
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        timeout_graceful_shutdown=_GRACE_SECONDS,
        log_config=logs.configuration(settings.log_format),
        access_log=False,
        server_header=False,
        ws="none",
    )


def _ready(app: ASGIApp) -> ASGIApp:
    # Start-up's objects live for ever, so the garbage collector need not visit them.
    gc.freeze()
    # A verification gives up the interpreter's lock dozens of times. Beside a long sample, it
    # would wait Python's usual 5 ms for each return.
    sys.setswitchinterval(0.0005)
    return explain_stop(app)


def _exit(*_: object) -> None:
    """uvicorn raises SIGTERM again when it has stopped. Close the store, unless it hangs."""
    limit = threading.Timer(_CLOSE_SECONDS, os._exit, [0])
    limit.daemon = True
    limit.start()
    sys.exit()


@contextmanager
def _scratch_folder(prefix: str) -> Iterator[str]:
    """A small process removes the folder when its pipe closes, which `kill -9` does too."""
    folder = tempfile.mkdtemp(prefix=prefix)
    remover = [sys.executable, "-I", "-S", "-c", _REMOVE_AT_END, folder]
    with subprocess.Popen(remover, stdin=subprocess.PIPE, start_new_session=True):
        yield folder


def _worker() -> ASGIApp:
    open_app, arguments = json.loads(os.environ[_WORKER_PLAN])
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    return _ready(_open_in_worker.enter_context(resolve_name(open_app)(**arguments)))


def _stop_with_parent() -> None:
    """A worker whose parent was killed would otherwise keep the port from the next start."""
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
