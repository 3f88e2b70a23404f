"""The HTTP service. It keeps no state outside the store, so any number may share one."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from keygait.service import api_page, decision_routes, operations, person_routes, review_route
from keygait.service.access import Keys
from keygait.service.backend import Backend
from keygait.service.console import views as console
from keygait.service.console.audits import Audits
from keygait.service.pages import ASSETS
from keygait.service.problems import NO_TELEMETRY, explain_errors
from keygait.service.requests import KeepEscapes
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
    app = FastAPI(
        title="keygait",
        version=version("keygait"),
        summary="Tell whether a person is who they claim to be from how they type.",
        # FastAPI's pages would load scripts from another site, beside the field for the API key.
        docs_url=None,
        redoc_url=None,
        # A redirect from an empty watch id or name could send a DELETE to the wrong route.
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry=NO_TELEMETRY,
    )
    app.state.backend = backend = Backend(verifier, Keys(api_key, keys or {}), fmr)
    app.state.audits, app.state.simulated = Audits(verifier, fmr), simulated
    explain_errors(app)
    app.add_middleware(backend.monitor.timed)
    app.add_middleware(KeepEscapes)
    # Routes are tried in order, so the busiest come first.
    for routes in (
        decision_routes.routes,
        person_routes.routes,
        review_route.routes,
        operations.keyed,
        operations.routes,
        operations.recorder,
        console.routes,
        api_page.routes,
    ):
        app.include_router(routes)
    app.mount("/assets", StaticFiles(directory=ASSETS), "assets")
    return app
