"""Render HTML pages. They load nothing from another host."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any
from unicodedata import category

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

ASSETS = Path(__file__).parents[1] / "assets"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Persian, Indic scripts and emoji are spelt with these. Beside a Latin letter they only hide.
_JOINER = re.compile(r"(?<=[^\x00-\u024f])[\u200c\u200d]")


class Pages:
    """The Jinja templates in a package's `templates` folder. All values are escaped."""

    def __init__(self, package: str) -> None:
        self.templates = Environment(
            loader=PackageLoader(package),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        filters = _percent, _number, _when, _visible, _prose, _sentence
        self.templates.filters.update({each.__name__.lstrip("_"): each for each in filters})

    def render(
        self, request: Request, template: str, status: int = 200, **values: Any
    ) -> HTMLResponse:
        page = self.templates.get_template(template).render(values, root=way_up(request))
        return HTMLResponse(page, status, HEADERS)


def way_up(request: Request) -> str:
    """The service's root from this page. Relative links work under any prefix of a proxy's."""
    path = request.scope["route"].path + "".join(map(str, request.path_params.values()))
    return "../" * (path.count("/") - 1) or "./"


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
    """Spell out unseen characters, which could hide a name or make it look like another."""
    shown = _JOINER.sub(" ", text)
    return "".join(
        character if seen.isprintable() or category(seen) == "Zs" else ascii(character)[1:-1]
        for character, seen in zip(text, shown, strict=True)
    )


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def _prose(text: str) -> Markup:
    """Text in which backticks mark code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


render = Pages("keygait.service").render
