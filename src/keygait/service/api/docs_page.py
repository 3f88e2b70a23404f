"""A page that describes the routes and can try them, made from the OpenAPI description."""

import json

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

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
    return render(request, "api.html", info=description["info"], groups=groups, as_json=json.dumps)
