"""One request for a console page: its session, its parameters, and refusals as pages."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from keygait.errors import KeygaitError
from keygait.service.backend import Backend
from keygait.service.console.charts import DECISIONS
from keygait.service.console.session import Session, find_session, refuse_other_sites, set_cookie
from keygait.service.web.pages import HEADERS, render, way_up
from keygait.service.web.problems import ForbiddenError, UnauthorizedError, explain
from keygait.service.web.requests import read_body, read_query
from keygait.service.worker_pools import Answer
from keygait.storage.errors import DamagedStoreError
from keygait.verifier import HINTS

_MOST_FORM_BYTES = 4096
# This cookie carries the result of a form to the next page. An address could be kept or made up.
_DONE = "keygait_done"

routes = APIRouter(prefix="/console", include_in_schema=False)
_pages: set[str] = set()


@dataclass
class Visit:
    request: Request
    backend: Backend
    query: dict[str, str]
    form: dict[str, str]
    session: Session | None = None

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        shared = {
            "session": self.session,
            "simulated": self.request.app.state.simulated,
            "verifier": self.backend.verifier,
            "link": self.link,
            "decisions": DECISIONS,
            "hints": HINTS,
            "done": self.request.cookies.get(_DONE),
        }
        response = render(self.request, f"console/{template}.html", status, **shared, **values)
        if shared["done"]:
            set_cookie(self.request, response, _DONE, "", 0)
        return response

    async def act(self, call: Callable[..., Answer], subject: str, **options: Any) -> Answer:
        """Erase, export or unlock, under the operator's name."""
        assert self.session
        return await self.backend.run(call, subject, by=self.session.by, **options)

    def link(self, page: str = "", **query: object) -> str:
        """Names go in the query, where even `..` or a line break stays as it is."""
        path = f"{way_up(self.request)}console/{page}".removesuffix("/")
        return f"{path}?{urlencode(query)}".removesuffix("?")

    def go_to(self, page: str = "", done: str = "", **query: object) -> Response:
        response = RedirectResponse(self.link(page, **query), 303, HEADERS)
        if done:
            set_cookie(self.request, response, _DONE, done, 60)
        return response

    def resume(self, address: str) -> Response | None:
        """Go to an address such as `person?name=x`, but only if it is one of the console's."""
        page, _, query = address.partition("?")
        if (page := page.strip("/")) not in _pages:
            return None
        target = f"{self.link(page)}?{urlencode(parse_qsl(query))}".removesuffix("?")
        return RedirectResponse(target, 303, HEADERS)


Page = Callable[[Visit], Awaitable[Response]]


def route(method: str, path: str, *known: str, signed_in: bool = True) -> Callable[[Page], Page]:
    """Add a page that takes the `known` parameters. A POST must come from the console's form."""

    def add(page: Page) -> Page:
        async def handle(request: Request) -> Response:
            visit = Visit(request, request.app.state.backend, {}, {})
            try:
                if signed_in:
                    visit.session = await find_session(request, visit.backend)
                if method == "POST":
                    refuse_other_sites(request)
                    body = await read_body(request, _MOST_FORM_BYTES)
                    visit.form = dict(parse_qsl(body.decode("latin-1")))
                    if visit.session:
                        visit.session.confirm(visit.form.pop("token", ""))
                        if visit.form:
                            raise KeygaitError("this form has a field that is unknown")
                visit.query = read_query(request, known, strict=method == "POST")
                return await page(visit)
            except KeygaitError as error:
                # A form that was refused is not sent again after the sign-in.
                asked = f"{path}?{request.scope['query_string'].decode('latin-1')}"
                return _refusal(visit, error, asked if method == "GET" else "")

        if method == "GET" and signed_in:
            _pages.add(path.strip("/"))
        routes.add_api_route(path, handle, methods=[method], name=f"console_{page.__name__}")
        return page

    return add


def _refusal(visit: Visit, error: KeygaitError, asked: str) -> Response:
    status, problem, headers = explain(error)
    if visit.session is None and isinstance(error, UnauthorizedError | ForbiddenError):
        message = problem.message
        if isinstance(error, UnauthorizedError):
            message = "That key is not valid." if "key" in visit.form else ""
        response = visit.page(
            "sign_in", status, message=message, asked=visit.query.get("next", asked)
        )
    else:
        damaged = visit.query.get("name") if isinstance(error, DamagedStoreError) else None
        response = visit.page("error", status, message=problem.message, damaged=damaged)
    response.headers.update(headers)
    return response
