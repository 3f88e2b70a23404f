"""The route that reviews a whole document."""

from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from fastapi.responses import HTMLResponse

from keygait.review import Report
from keygait.service.api.keyed_routes import Decide, keyed_router
from keygait.service.api.sample_schema import example, sample_body
from keygait.service.api.shapes import Fmr, Name
from keygait.service.web.problems import refusals
from keygait.service.web.requests import read_sample

routes = keyed_router(prefix="/v1", tags=["decisions"], responses=refusals(401, 403, 422, 503))

_EITHER_FORM: dict[int | str, dict[str, Any]] = {
    200: {"model": Report, "content": {"text/html": {"schema": {"type": "string"}}}}
}


@routes.post(
    "/people/{name}/review",
    openapi_extra=sample_body(example(5, 400)),
    responses=_EITHER_FORM | refusals(413),
)
async def review(
    backend: Decide,
    request: Request,
    name: Name,
    fmr: Fmr = None,
    false_flags: Annotated[
        float, Query(gt=0, lt=1, description="The share of honest documents that may be flagged.")
    ] = 0.01,
    format: Annotated[
        Literal["json", "html"] | None,
        Query(description="Default: HTML if the Accept header names it first, and otherwise JSON."),
    ] = None,
) -> Response:
    """Say whether this person typed all of a document, and where the typist changes.

    Nothing is stored or throttled, so a second look gives the same report. For a person with
    nothing enrolled the decision is inconclusive, and the changes are still found.
    """
    document = await read_sample(request)
    wants_page = request.headers.get("accept", "").lower().startswith("text/html")

    def answer() -> Response:
        report = backend.verifier.review(
            name, document, fmr=fmr or backend.fmr, false_flags=false_flags
        )
        if format == "html" or (format is None and wants_page):
            return HTMLResponse(report.to_html(name))
        return Response(report.to_json(), media_type="application/json")

    return await backend.run_long(answer)
