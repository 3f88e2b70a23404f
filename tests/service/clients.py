"""The service in this process, and `keygait serve` in its own."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx
from fastapi import FastAPI
from fastapi.testclient import TestClient

from examples.drive_browser import serving
from keygait.service.app import create_app
from tests.toy_models import toy_model

API_KEY = "the-key-for-these-tests"
AUTHORIZED = {"Authorization": f"Bearer {API_KEY}"}


def client_of(verifier, **options):
    return TestClient(create_app(verifier, API_KEY, **options), headers=AUTHORIZED)


def operations(client):
    """The OpenAPI description of each method and path."""
    paths = client.get("/openapi.json").json()["paths"]
    return {(method, path): each for path in paths for method, each in paths[path].items()}


def filled(path, name="ann"):
    return path.format(name=name, id="w", device="touch", label="password")


def post(client, path, sample, **options):
    return client.post(f"/v1/people/{path}", json=sample.to_dict(), **options)


@contextmanager
def served(url, folder, *options, api_key=API_KEY, **variables):
    """A ready service's process and a client. Its output goes to `folder / "log"`."""
    toy_model().save(folder / "model")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["keygait", "serve", "--port", port, "--db", url, "--model", folder / "model"]
    with (
        (folder / "log").open("a") as log,
        subprocess.Popen(
            [sys.executable, "-m", *map(str, command), *options],
            env=os.environ | {"KEYGAIT_API_KEY": api_key} | variables,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=AUTHORIZED, timeout=60, trust_env=False
        ) as client,
    ):
        try:
            while not _answers(client):
                assert process.poll() is None, (folder / "log").read_text()
                time.sleep(0.1)
            yield process, client
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def opened(page, app, path):
    """The page, served under a prefix. It must stay on its own host, and load all that it asks."""
    site, requested, missing = FastAPI(), [], []
    site.mount("/prefix", app)
    page.on("request", lambda request: requested.append(request.url))
    page.on("response", lambda answer: answer.status == 404 and missing.append(answer.url))
    with serving(site) as url:
        page.goto(f"{url}/prefix{path}")
        yield
    assert all(each.startswith(f"{url}/prefix/") for each in requested)
    assert not missing


def _answers(client):
    with suppress(httpx.TransportError):
        return client.get("/healthz").is_success
    return False
