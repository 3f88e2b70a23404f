"""The HTTP service. It keeps no state outside the store, so any number may share one."""

from importlib.metadata import version

from fastapi import FastAPI

from keygait.service import operations
from keygait.service import person_routes as people
from keygait.service.backend import Backend
from keygait.service.problems import explain_errors
from keygait.service.requests import KeepEscapes
from keygait.verifier import Verifier


def create_app(verifier: Verifier, api_key: str) -> FastAPI:
    """An ASGI application on a verifier, which the caller closes."""
    app = FastAPI(
        title="keygait",
        version=version("keygait"),
        summary="Tell whether a person is who they claim to be from how they type.",
        # These pages would load scripts from another site, beside the field for the API key.
        docs_url=None,
        redoc_url=None,
        # A redirect from an empty watch id or name could send a DELETE to the wrong route.
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.backend = backend = Backend(verifier, api_key)
    explain_errors(app)
    app.add_middleware(backend.monitor.timed)
    app.add_middleware(KeepEscapes)
    for routes in (people.routes, operations.routes, operations.recorder):
        app.include_router(routes)
    return app
