"""Print results. Names and paths come from users, so nothing is read as markup."""

import io
import json
import sys
from collections.abc import Iterable, Sequence


def tolerate_any_text() -> None:
    """Escape what the output's encoding lacks, such as Ł in cp1252, rather than fail on it."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None
) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(title=title, title_justify="left", box=None, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    console = Console(markup=False, emoji=False, highlight=False)
    # A pipe has no width to fit, and folded cells would be hard to parse.
    if not console.is_terminal:
        console.width = 1000
    console.print(table)


def printable(text: str) -> str:
    """Escape control characters, which would otherwise act on the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def percent(fraction: float | None) -> str:
    return "n/a" if fraction is None else f"{fraction:.2%}"


def decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def sample_count(samples: int) -> str:
    return f"{samples} sample{'s' * (samples != 1)}"
