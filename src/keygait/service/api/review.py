"""The route that reviews a whole document."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from fastapi.responses import HTMLResponse

from keygait.errors import KeygaitError
from keygait.keystrokes.edits import MAX_TEXT
from keygait.keystrokes.sample import Sample, parse_json
from keygait.review import Report
from keygait.review.report.findings import PASTE_LIMIT
from keygait.service.api.keyed_routes import Decide, keyed_router
from keygait.service.api.sample_schema import example, sample_body
from keygait.service.api.shapes import Fmr, Name
from keygait.service.web.problems import refusals
from keygait.service.web.requests import read_json

routes = keyed_router(prefix="/v1", tags=["decisions"], responses=refusals(401, 403, 422, 503))


@dataclass(frozen=True)
class Review(Report):
    """Who typed a document, where the typist changed, and what was pasted or scripted."""

    # In the JSON a sitting is an object. A named tuple would be described as a list.
    sittings: list[dict[str, float | str]]  # type: ignore[assignment]


_EITHER_FORM: dict[int | str, dict[str, Any]] = {
    200: {"model": Review, "content": {"text/html": {"schema": {"type": "string"}}}}
}
_TEXT = {
    "type": ["string", "null"],
    "maxLength": MAX_TEXT,
    "description": "The final text, which the HTML report then shows. It is not stored.",
}


@routes.post(
    "/people/{name}/review",
    openapi_extra=sample_body(example(5, 400), text=_TEXT),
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
    paste_limit: Annotated[
        float, Query(gt=0, le=1, description="The share of outside text that deserves a look.")
    ] = PASTE_LIMIT,
    format: Annotated[
        Literal["json", "html"] | None,
        Query(description="Default: HTML if the Accept header names it first, and otherwise JSON."),
    ] = None,
) -> Response:
    """Say whether this person typed all of a document, and where the typist changes.

    `pasted_share` says how much of its text came from outside. No typing is stored, and nobody is
    throttled. With nothing enrolled the decision is inconclusive, and the changes are still found.
    """
    document, text = await read_json(request, _parse)
    wants_page = request.headers.get("accept", "").lower().startswith("text/html")

    def answer() -> Response:
        report = backend.verifier.review(
            name, document, fmr=fmr or backend.fmr, false_flags=false_flags, paste_limit=paste_limit
        )
        if format == "html" or (format is None and wants_page):
            return HTMLResponse(report.to_html(name, text))
        return Response(report.to_json(), media_type="application/json")

    return await backend.run_long(answer)


def _parse(body: bytes) -> tuple[Sample, str | None]:
    fields = parse_json(body)
    text = fields.pop("text", None) if isinstance(fields, dict) else None
    if not isinstance(text, str | None) or len(text or "") > MAX_TEXT:
        raise KeygaitError(f"text must be a string of at most {MAX_TEXT:,} characters")
    return Sample.from_dict(fields), text
