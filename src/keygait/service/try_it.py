"""The try-it page and its routes. They take no key, so they are for loopback and a throwaway store.

Each tab makes up a name for itself. The routes belong to the page and are no public interface.
"""

import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.trustedhost import TrustedHostMiddleware

from keygait.errors import KeygaitError
from keygait.keystrokes.familiarity import unfamiliar, with_detected_device
from keygait.keystrokes.sample import Sample
from keygait.model.model import ModelSource
from keygait.service.api import operations
from keygait.service.web.problems import new_app
from keygait.service.web.requests import read_sample
from keygait.verifier import Candidate, Enrolment, Result, Verifier, WatchResult
from keygait.verifier.errors import UnusableSampleError

_PAGE = Path(__file__).parent / "try_page"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}
_MOST_TABS = 1000
_WATCH = "page"

Typed = Annotated[Sample, Depends(read_sample)]


class RestartedError(KeygaitError):
    """The page was opened under an earlier run of the server, whose store is gone."""

    code = "restarted"


def page_verifier(model: ModelSource = None) -> Verifier:
    """A store in memory, in which a guest's tries neither throttle the owner nor teach anything."""
    return Verifier("sqlite://", model, throttle=False, adapt=False, calibrate=False)


def create_page(verifier: Verifier) -> FastAPI:
    """The page, as an application of its own."""
    app = new_app(openapi_url=None)
    app.middleware("http")(_own_page_only)
    # A site that points its own name at loopback would otherwise count as the page.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    app.include_router(operations.recorder)
    app.include_router(_routes(verifier))
    app.mount("/", StaticFiles(directory=_PAGE, html=True))
    return app


async def _own_page_only(
    request: Request, respond: Callable[[Request], Awaitable[Response]]
) -> Response:
    own = f"http://{request.headers['host']}"
    if request.headers.get("origin", own) != own:
        return PlainTextResponse("only the try-it page may call this server", 403)
    response = await respond(request)
    response.headers.update(_HEADERS)
    return response


def _routes(verifier: Verifier) -> APIRouter:
    this_run = secrets.token_hex(8)

    async def require_this_run(run: str = "") -> None:
        if run not in ("", this_run):
            raise RestartedError("the server has restarted, and keeps nothing between runs")

    routes = APIRouter(prefix="/tabs/{name}", dependencies=[Depends(require_this_run)])

    @routes.post("/open")
    def open_tab() -> dict[str, object]:
        labels = {"sentence": None, "password": "password"}
        devices = {kind: verifier.model.scorer(label).devices for kind, label in labels.items()}
        return {"run": this_run, "devices": devices}

    @routes.post("/enrol")
    def enrol(name: str, sample: Typed) -> Enrolment:
        # The verifier would only warn, and one such sample spoils so small a profile.
        if problem := unfamiliar(with_detected_device(sample)):
            raise UnusableSampleError(problem.message, problem.code)
        # Whoever chooses Enrol is at the owner's keyboard.
        return verifier.enrol(name, sample, vouched=True)

    @routes.post("/preview")
    def preview(name: str, sample: Typed) -> Candidate | None:
        # `verify` would take a sentence that grows for a replay of its own beginning.
        # A search's rate holds for all tabs together, and this one leaves each its own 1%.
        tabs = sum(
            (each.device, each.fixed_text) == (sample.device, None)
            for person in verifier.people()
            for each in person.profiles
        )
        candidates = verifier.identify(sample, min(1 - 0.99 ** max(tabs, 1), 0.1), _MOST_TABS)
        return next((found for found in candidates if found.name == name), None)

    @routes.post("/verify")
    def verify(name: str, sample: Typed) -> Result:
        return verifier.verify(name, sample)

    @routes.post("/watch")
    def watch(name: str, sample: Typed) -> WatchResult:
        return verifier.watch(name, _WATCH, sample)

    @routes.post("/end-watch")
    def end_watch(name: str) -> None:
        verifier.end_watch(name, _WATCH)

    @routes.post("/forget")
    def forget(name: str) -> None:
        verifier.forget(name)

    return routes
