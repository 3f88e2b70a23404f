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
from keygait.service.console.session import Session, find_session, refuse_other_sites
from keygait.service.web.pages import HEADERS, render, way_up
from keygait.service.web.problems import ForbiddenError, UnauthorizedError, explain
from keygait.service.web.requests import read_body, read_query
from keygait.verifier import HINTS

_MOST_FORM_BYTES = 4096

routes = APIRouter(prefix="/console", include_in_schema=False)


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
        }
        return render(self.request, f"console/{template}.html", status, **shared, **values)

    def link(self, page: str = "", **query: object) -> str:
        """Names go in the query, where even `..` or a line break stays as it is."""
        path = f"{way_up(self.request)}console/{page}".removesuffix("/")
        return f"{path}?{urlencode(query)}".removesuffix("?")

    def go_to(self, page: str = "", **query: object) -> Response:
        return RedirectResponse(self.link(page, **query), 303, HEADERS)


Page = Callable[[Visit], Awaitable[Response]]


def route(method: str, path: str, *known: str, signed_in: bool = True) -> Callable[[Page], Page]:
    """Add a page that takes the `known` parameters. A POST must come from the console's form."""

    def add(page: Page) -> Page:
        async def handle(request: Request) -> Response:
            visit = Visit(request, request.app.state.backend, {}, {})
            try:
                if signed_in:
                    visit.session = find_session(request, visit.backend.keys)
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
                return _refusal(visit, error)

        routes.add_api_route(path, handle, methods=[method], name=f"console_{page.__name__}")
        return page

    return add


def _refusal(visit: Visit, error: KeygaitError) -> Response:
    status, problem, headers = explain(error)
    if visit.session is None and isinstance(error, UnauthorizedError):
        message = "That key is not valid." if "key" in visit.form else ""
        response = visit.page("sign_in", status, message=message)
    else:
        template = "sign_in" if not visit.session and isinstance(error, ForbiddenError) else "error"
        response = visit.page(template, status, message=problem.message)
    response.headers.update(headers)
    return response
