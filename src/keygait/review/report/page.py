"""A report as one HTML page that needs no other file, script or network."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from keygait.review.report import timeline, wording
from keygait.review.report.findings import Findings


def page(report: Findings, title: str | None) -> str:
    return _template().render(report=report, title=title, timeline=timeline, wording=wording)


@cache
def _template() -> Template:
    pages = Environment(
        loader=PackageLoader("keygait.review.report", ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    pages.filters |= {
        "clock": wording.clock,
        "duration": wording.duration,
        "number": "{:,.0f}".format,
        "zip": zip,
    }
    return pages.get_template("page.html")
