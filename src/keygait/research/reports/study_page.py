"""A study as one HTML page that needs no other file, script or network."""

import base64
import io
from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from keygait.research.reports import tables, wording
from keygait.research.reports.study_figures import det_figure, epc_figure
from keygait.research.study.results import Results


def study_page(results: Results, summary: tables.Summary) -> str:
    loader = PackageLoader("keygait.research.reports", "")
    pages = Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=StrictUndefined)
    return pages.get_template("study_page.html").render(
        summary=summary, tables=tables, wording=wording, images=partial(_images, results)
    )


def _images(results: Results, question: tables.Summary) -> dict[str, str]:
    outcomes = {name: results.outcomes[name] for name in question["systems"]}
    pairs = [(pair["system"], pair["baseline"]) for pair in question["differences"]]
    figures = {
        "DET curves": det_figure(outcomes),
        "EPC": epc_figure(outcomes, pairs, results.measured),
    }
    images = {}
    for kind, figure in figures.items():
        figure.savefig(drawn := io.BytesIO(), format="svg", metadata={"Date": None})
        images[kind] = base64.b64encode(drawn.getvalue()).decode()
    return images
