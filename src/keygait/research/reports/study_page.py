"""A study as one HTML page that needs no other file, script or network."""

import base64
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from keygait.research.reports import tables, wording


def study_page(summary: wording.Summary, out: Path) -> str:
    """The page holds a copy of each figure that the summary names in `out`."""
    loader = PackageLoader("keygait.research.reports", "")
    pages = Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=StrictUndefined)
    pages.filters["inline"] = lambda name: base64.b64encode((out / name).read_bytes()).decode()
    return pages.get_template("study_page.html").render(
        summary=summary, tables=tables, wording=wording
    )
