"""Render pages and downloads."""

from datetime import UTC, datetime
from typing import Any

from fastapi import Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from keygait.course import expiry
from keygait.course.exports import utc
from keygait.course.records import Teacher
from keygait.course.writing.saving import ENOUGH_KEYSTROKES, MAX_LENGTH
from keygait.service.web.pages import Pages

# Any site may frame the app, as a learning platform does. A frame starts signed out.
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
ARRANGEMENTS = {
    "none": "None",
    "assistive": "Uses dictation or assistive tools",
    "opted_out": "Opted out of recording",
}


class Page:
    """A template and its values. It also gets all that a handler could have asked for."""

    def __init__(self, template: str, **values: Any) -> None:
        self.template, self.values = template, values

    def text(self, given: dict[str, Any]) -> str:
        return templates.get_template(self.template).render(given | self.values)

    def render(self, given: dict[str, Any]) -> Response:
        return HTMLResponse(self.text(given), headers=HEADERS)


def download(content: str | bytes, media_type: str) -> Response:
    """The page that asked for it names the file."""
    return Response(content, 200, HEADERS | {"Content-Disposition": "attachment"}, media_type)


def _time(time: float, style: str = "time") -> Markup:
    """The shell rewrites it in the reader's own time zone, as a `time` or a `date`."""
    exact = datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")
    return Markup('<time datetime="{}" data-style="{}">{}</time>').format(exact, style, utc(time))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


templates = Pages("keygait.course.web").templates
templates.filters.update(time=_time, utc=utc, counted=_counted)
templates.tests["teacher"] = lambda person: isinstance(person, Teacher)
templates.globals.update(
    ARRANGEMENTS=ARRANGEMENTS,
    ENOUGH_KEYSTROKES=ENOUGH_KEYSTROKES,
    MAX_LENGTH=MAX_LENGTH,
    expiry=expiry,
)
