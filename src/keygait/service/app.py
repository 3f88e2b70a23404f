"""The HTTP service. It keeps no state outside the store, so any number may share one."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from keygait.errors import KeygaitError
from keygait.service.api import decisions, docs_page, operations, people, review
from keygait.service.api_keys import ApiKeys
from keygait.service.backend import Backend
from keygait.service.console import views as console
from keygait.service.console.audits import Audits
from keygait.service.web.pages import ASSETS
from keygait.service.web.problems import new_app
from keygait.service.web.requests import KeepEscapes
from keygait.verifier import Verifier


def create_app(
    verifier: Verifier,
    api_key: str | None = None,
    *,
    keys: Mapping[str, Iterable[str]] | None = None,
    fmr: float = 0.01,
    simulated: bool = False,
) -> FastAPI:
    """An ASGI application on a verifier, which the caller closes.

    `api_key` may do everything. `keys` lists further keys for the roles "decide", "admin" and
    "metrics". `fmr` applies to requests that name none. `simulated` labels the console so.
    """
    for device in verifier.model.devices[:1]:
        verifier.model.check_fmr(fmr, device)
    app = new_app(
        title="keygait",
        version=version("keygait"),
        summary="Tell whether a person is who they claim to be from how they type.",
        # A redirect from an empty watch id or name could send a DELETE to the wrong route.
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.backend = backend = Backend(verifier, ApiKeys(api_key, keys or {}), fmr)
    app.state.audits, app.state.simulated = Audits(verifier, fmr), simulated
    app.add_middleware(backend.metrics.timed)
    app.add_middleware(KeepEscapes)
    # Routes are tried in order, so the busiest come first.
    for routes in (
        decisions.routes,
        people.routes,
        review.routes,
        operations.keyed,
        operations.routes,
        operations.recorder,
        console.routes,
        docs_page.routes,
    ):
        app.include_router(routes)
    app.mount("/assets", StaticFiles(directory=ASSETS), "assets")
    return app


@contextmanager
def open_app(verifier: dict[str, Any], app: dict[str, Any], workers: int) -> Iterator[FastAPI]:
    """What `keygait serve` runs, from the arguments of `Verifier` and those of `create_app`."""
    with Verifier(**verifier) as opened:
        if workers > 1 and opened.in_memory:
            raise KeygaitError("workers cannot share a store in memory: name another with --db")
        yield create_app(opened, **app)
