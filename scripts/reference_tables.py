"""Rewrite the tables of docs/service.md from the code: `python -m scripts.reference_tables`."""

import re
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path

import typer

from keygait import Verifier
from keygait.cli.serve import commands
from keygait.service.app import create_app
from keygait.service.web.problems import STATUS_CODES

PAGE = Path(__file__).resolve().parent.parent / "docs" / "service.md"

Row = tuple[str, ...]


def routes() -> Iterator[Row]:
    with Verifier("sqlite://") as verifier:
        paths = create_app(verifier, secrets.token_hex()).openapi()["paths"]
    yield "Route", "Role", "What it does"
    for path, methods in paths.items():
        for method, route in methods.items():
            names = [each["name"] for each in route.get("parameters", []) if each["in"] == "query"]
            query = "?" + "&".join(f"{name}=" for name in names) if names else ""
            summary = route["description"].partition(". ")[0].partition("\n")[0].removesuffix(".")
            yield f"`{method.upper()} {path}{query}`", route.get("x-role", "none"), f"{summary}."


def errors() -> Iterator[Row]:
    yield "Status", "Codes"
    yield from ((str(status), codes) for status, codes in STATUS_CODES.items())


def settings() -> Iterator[Row]:
    yield "Option", "Meaning"
    for option in typer.main.get_group(commands).commands["serve"].params:
        meaning = re.sub(r"KEYGAIT_\w+", r"`\g<0>`", option.help)
        yield ", ".join(f"`{name}`" for name in option.opts + option.secondary_opts), meaning


def markdown(rows: Iterable[Row]) -> str:
    header, *rest = (f"| {' | '.join(row)} |\n" for row in rows)
    return header + "|---" * (header.count("|") - 1) + "|\n" + "".join(rest)


def current(page: str) -> str:
    """The page, with the table under each marker such as `<!--routes-->` made anew."""
    for table in (routes, errors, settings):
        marker = f"<!--{table.__name__}-->\n"
        before, after = page.split(marker)
        page = before + marker + markdown(table()) + re.sub(r"\A(\|.*\n)*", "", after)
    return page


if __name__ == "__main__":
    PAGE.write_text(current(PAGE.read_text("utf-8")), "utf-8")
