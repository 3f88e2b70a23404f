"""Reports as HTML pages that need no other file and no network."""

import base64
import datetime
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from keygait.review.report import timeline, wording

_SLIDER = (files(__package__) / "templates" / "slider.js").read_text("utf-8")
_SLIDER_HASH = base64.b64encode(hashlib.sha256(_SLIDER.encode()).digest()).decode()
# A server that sends these pages with a policy of its own must allow as much.
POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    f"script-src 'sha256-{_SLIDER_HASH}'"
)


def render(template: str, title: str | None, date: datetime.date | None, **values: object) -> str:
    day = (date or datetime.date.today()).strftime("%Y-%m-%d")
    page = _environment().get_template(template).render(title=title, date=day, **values)
    # Half of an emoji can stand in a browser's text, but not in a file.
    return page.encode(errors="replace").decode()


@cache
def _environment() -> Environment:
    pages = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    pages.globals |= {"policy": POLICY, "slider": _SLIDER, "timeline": timeline, "wording": wording}
    pages.filters |= {
        "clock": wording.clock,
        "duration": wording.duration,
        "number": "{:,.0f}".format,
        "percent": wording.percent,
    }
    return pages
