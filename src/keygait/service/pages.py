"""Render the service's HTML pages. They load nothing from another host."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

ASSETS = Path(__file__).parent / "assets"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    page = _templates.get_template(template).render(values, root=way_up(request))
    return HTMLResponse(page, status, HEADERS)


def way_up(request: Request) -> str:
    """The service's root from this page. Relative links work under any prefix of a proxy's."""
    return "../" * (request.scope["route"].path.count("/") - 1) or "./"


def _percent(fraction: float | None) -> str:
    if fraction is None:
        return "n/a"
    decimals = 2 if 0 < fraction < 0.01 else 1
    return f"{fraction * 100:.{decimals}f}".rstrip("0").rstrip(".") + "%"


def _number(value: float | None, decimals: int = 0) -> str:
    return "" if value is None else f"{value:,.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def _when(time: str | None) -> str:
    return f"{datetime.fromisoformat(time):%Y-%m-%d %H:%M}" if time else "never"


def _visible(text: str) -> str:
    """Spell out control characters, which could hide a name or make it look like another."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def _prose(text: str) -> Markup:
    """Text in which backticks mark code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


_templates = Environment(
    loader=PackageLoader("keygait.service"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    percent=_percent, number=_number, when=_when, visible=_visible, prose=_prose, sentence=_sentence
)
