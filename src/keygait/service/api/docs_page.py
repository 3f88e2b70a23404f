"""A page that describes the routes and can try them, made from the OpenAPI description."""

import json
import secrets
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from keygait.service.api.sample_schema import example
from keygait.service.web.pages import render

routes = APIRouter(include_in_schema=False)


@routes.get("/")
@routes.get("/docs")
def api_page(request: Request) -> HTMLResponse:
    description = request.app.openapi()
    groups: dict[str, list[object]] = {}
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            route = operation | {"method": method.upper(), "path": path}
            groups.setdefault(operation.get("tags", ["other"])[0], []).append(route)
    page = render(request, "api.html", info=description["info"], groups=groups, as_json=json.dumps)
    # A report is shown in a frame, which inherits this policy, and its styles are inline.
    page.headers["Content-Security-Policy"] += "; style-src 'self' 'unsafe-inline'"
    return page


@routes.get("/docs/example")
def new_example(keystrokes: Annotated[int, Query(ge=1, le=400)]) -> dict[str, Any]:
    """Typing that no request has held yet."""
    return example(secrets.randbits(31), keystrokes)
