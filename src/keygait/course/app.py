"""The course app as an ASGI application."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from keygait.course import expiry
from keygait.course.lti import routes as lti
from keygait.course.reviewer import review_next
from keygait.course.sign_in import SignedOutError
from keygait.course.site import Site
from keygait.course.store import CourseStore, NotFoundError
from keygait.course.web import accounts, assignments, courses, editor, reports
from keygait.course.web.pages import HEADERS
from keygait.model.model import load_model
from keygait.service.recorder import recorder_script
from keygait.service.web import pages
from keygait.service.web.problems import new_app

# Routes are tried in order, so the busiest come first.
ROUTES = [*editor.routes, *accounts.routes, *courses.routes, *assignments.routes, *reports.routes]

_ASSETS = Path(__file__).parent / "web" / "assets"
_FRAME_POLICY = (
    "sandbox allow-scripts allow-modals; default-src 'none'; img-src data:; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
)
_PAUSE_SECONDS = 2


def create_app(site: Site) -> FastAPI:
    """Reviews and expiry also need `background`."""
    app = new_app(openapi_url=None, redirect_slashes=False)
    app.state.site = site
    for route in ROUTES:
        app.add_route(f"/app{route.path}", route.answer, [route.method])

    @app.exception_handler(NotFoundError)
    @app.exception_handler(SignedOutError)
    async def refused(_: Request, error: NotFoundError | SignedOutError) -> Response:
        return JSONResponse({"code": error.code, "message": str(error)}, error.status, HEADERS)

    lti.install(app, site)

    @app.get("/")
    def shell() -> Response:
        return FileResponse(_ASSETS / "index.html", headers=HEADERS)

    @app.get("/frame.html")
    def frame() -> Response:
        headers = HEADERS | {"Content-Security-Policy": _FRAME_POLICY}
        return FileResponse(_ASSETS.parent / "templates" / "frame.html", headers=headers)

    @app.get("/assets/recorder.js")
    def recorder() -> Response:
        return Response(recorder_script(), 200, {"Cache-Control": "no-cache"}, "text/javascript")

    @app.api_route("/healthz", methods=["GET", "HEAD"])
    def health() -> dict[str, str]:
        site.store.check(write=True)
        return {"status": "ok"}

    @app.api_route("/livez", methods=["GET", "HEAD"])
    async def alive() -> dict[str, str]:
        return {"status": "ok"}

    assets = _Assets(directory=_ASSETS)
    assets.all_directories.append(pages.ASSETS)
    app.mount("/assets", assets)
    return app


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        """After an upgrade, a browser must not mix scripts that it kept with new ones."""
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS | {"Cache-Control": "no-cache"})
        return response


@contextmanager
def open_app(
    db: str | None, key_file: Path | None, url: str | None, model: Path | None
) -> Iterator[FastAPI]:
    with closing(CourseStore(db, key_file)) as store:
        site = Site(store, url, load_model(model) if model else None)
        app = create_app(site)
        with background(site):
            yield app


@contextmanager
def background(site: Site) -> Iterator[None]:
    """Make reviews and do chores off the requests' path. Stopping midway loses nothing."""
    stopping = threading.Event()

    def repeat(*jobs: Callable[[CourseStore], object]) -> None:
        while not stopping.wait(_PAUSE_SECONDS):
            for job in jobs:
                try:
                    job(site.store)
                except Exception as error:
                    logging.getLogger("keygait").error("A background job failed: %s", error)

    for jobs in ([lambda store: review_next(store, site.model)], [expiry.expire, *site.chores]):
        threading.Thread(target=repeat, args=jobs, daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
