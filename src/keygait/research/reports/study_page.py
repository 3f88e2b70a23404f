"""A study as one HTML page that needs no other file, script or network."""

import base64
import io
from html import escape

from matplotlib.figure import Figure

from keygait.research.reports import tables
from keygait.research.reports.study_figures import det_figure, epc_figure
from keygait.research.study.results import Results

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff;
  max-width: 66rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
img { max-width: 100%; display: block; margin: 1rem 0 }
div { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .2rem .7rem; text-align: right }
th:first-child { text-align: left }
tbody th { font-weight: normal }
tbody tr:nth-child(odd) { background: #f3f5f7 }
.cautions { background: #fff4e0; padding: .6rem 2rem }
"""
_RATES = (
    "FAR, FRR and HTER are at the threshold of the dev people's EER. Brackets hold 95% intervals "
    "from resampling people."
)
_COSTS = (
    "Cllr reads the scores as log-likelihood ratios, so it judges only calibrated systems. Times "
    "are CPU time: to fit, to enrol one person, and for each trial when many are scored together. "
    "A bundle's training is not counted."
)
_VERDICTS = (
    "A verdict needs the interval of the change to exclude zero. The paper's test takes trials to "
    "be independent, so it is surer than it should be."
)


def study_page(results: Results, summary: tables.Summary) -> str:
    title = escape(summary["title"])
    parts = [f"<h1>{title}</h1>", f"<p>{escape(tables.protocol(summary))}</p>"]
    if notes := "".join(f"<li>{escape(note)}</li>" for note in tables.cautions(summary)):
        parts.append(f'<ul class="cautions">{notes}</ul>')
    parts += ["<h2>Error rates</h2>", f"<p>{_RATES}</p>", _table(tables.error_rates(summary))]
    parts += ["<h2>Costs and times</h2>", f"<p>{_COSTS}</p>", _table(tables.costs(summary))]
    for question in summary["questions"]:
        if question["systems"]:
            parts += _section(results, question)
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<link rel="icon" href="data:,"><title>{title}</title><style>{_STYLE}</style>'
    )
    return "\n".join(
        [f'<!doctype html><html lang="en"><head>{head}</head><body>', *parts, "</body></html>"]
    )


def _section(results: Results, question: tables.Summary) -> list[str]:
    outcomes = {name: results.outcomes[name] for name in question["systems"]}
    pairs = [(pair["system"], pair["baseline"]) for pair in question["differences"]]
    names = ", ".join(outcomes)
    return [
        f"<h2>{escape(question['ask'])}</h2>",
        *([_table(tables.differences(question)), f"<p>{_VERDICTS}</p>"] if pairs else []),
        _image(det_figure(outcomes), f"DET curves of {names}"),
        _image(epc_figure(outcomes, pairs, results.measured), f"EPC of {names}"),
    ]


def _table(table: tables.Table) -> str:
    head = "".join(f'<th scope="col">{escape(header)}</th>' for header in table.headers)
    body = "\n".join(
        f'<tr><th scope="row">{escape(name)}</th>'
        + "".join(f"<td>{escape(cell)}</td>" for cell in cells)
        + "</tr>"
        for name, *cells in table.rows
    )
    return f"<div><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"


def _image(figure: Figure, description: str) -> str:
    drawn = io.BytesIO()
    figure.savefig(drawn, format="svg", metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(drawn.getvalue()).decode()}"
    return f'<img src="{source}" alt="{escape(description)}">'
