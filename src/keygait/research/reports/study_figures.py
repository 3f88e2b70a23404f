"""A question's figures: DET curves, and the EPC over a strip that marks significant differences."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.special import ndtri

from keygait import metrics
from keygait.research.protocols.trials import Trials
from keygait.research.reports.curves import Curve, draw_det, draw_epc, plain
from keygait.research.reports.summary import rejecting_failures
from keygait.research.reports.wording import Summary
from keygait.research.study.outcome import Outcome
from keygait.research.study.results import Results
from keygait.research.study.significance import LEVEL, Errors, Estimate
from keygait.scoring.scorer import Floats

Outcomes = Mapping[str, Mapping[str, Outcome]]
Pairs = Sequence[tuple[str, str]]
_WEIGHTS = np.linspace(0, 1, 41)
_VERDICTS = {
    "The system on the left makes fewer errors": "#0072b2",
    "No difference shown": "#e4e4e4",
    "The system on the right makes fewer errors": "#e69f00",
}
# In normal deviates: finer than a line's width.
_DET_STEP = 0.01
# Without a date, a rerun writes the same bytes.
_FORMATS = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def write_figures(
    results: Results, question: Summary, number: int, path_of: Callable[[str], Path]
) -> dict[str, str]:
    """Save a question's figures, of the first seed, as SVG and PDF. Gives the SVG files' names."""
    outcomes = {name: own for name, own in results.outcomes.items() if name in question["systems"]}
    if not outcomes:
        return {}
    pairs = [(pair["system"], pair["baseline"]) for pair in question["differences"]]
    trials = results.cast.trials[results.measured]
    figures = {
        "det": det_figure(outcomes),
        "epc": epc_figure(outcomes, pairs, results.measured, trials),
    }
    # Publishers refuse matplotlib's default Type 3 fonts.
    with matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "keygait"}):
        for kind, figure in figures.items():
            for suffix, metadata in _FORMATS.items():
                figure.savefig(path_of(f"figures/{kind}-{number}.{suffix}"), metadata=metadata)
    return {kind: f"figures/{kind}-{number}.svg" for kind in figures}


def det_figure(outcomes: Outcomes) -> Figure:
    """A panel for each group of people."""
    groups = list(next(iter(outcomes.values())))
    figure = Figure((5 * len(groups), 5.2), layout="constrained")
    for axes, group in zip(figure.subplots(1, len(groups), squeeze=False)[0], groups, strict=True):
        draw_det(axes, {name: _thinned_det(own[group]) for name, own in outcomes.items()})
        axes.set_title(f"DET, {group} people")
    return figure


def epc_figure(outcomes: Outcomes, pairs: Pairs, measured: str, trials: Trials[Any]) -> Figure:
    curves = {
        name: metrics.epc(*own["dev"].scores, *own[measured].scores, _WEIGHTS)
        for name, own in outcomes.items()
    }
    heights = [3.6, 0.26 * len(pairs)] if pairs else [3.6]
    figure = Figure((10, sum(heights) + 1.2), layout="constrained")
    panels = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    draw_epc(panels[0], _WEIGHTS, {name: curve.hter for name, curve in curves.items()})
    panels[0].set(title="Expected performance curve", ylabel=f"HTER of the {measured} people (%)")
    panels[-1].set_xlabel("Weight of false acceptances in choosing the threshold on dev")
    if pairs:
        scored = {name: own[measured] for name, own in outcomes.items()}
        _draw_strip(panels[1], pairs, significance(pairs, scored, curves, trials))
    return figure


def significance(
    pairs: Pairs,
    outcomes: Mapping[str, Outcome],
    curves: Mapping[str, metrics.Epc],
    trials: Trials[Any],
) -> Floats:
    """[pair, weight]: -1 where a pair's first system errs less, 1 where its second does, else 0."""
    hters = {
        name: [
            Errors.at(rejecting_failures(at), *own.scores, trials.impostors).hter
            for at in curves[name].thresholds
        ]
        for name, own in outcomes.items()
    }
    changes = [list(map(Estimate.of, hters[one], hters[other])) for one, other in pairs]
    return np.array([[np.sign(c.value) * (c.p_value <= LEVEL) for c in row] for row in changes])


def _draw_strip(axes: Axes, pairs: Pairs, signs: Floats) -> None:
    colours = ListedColormap(list(_VERDICTS.values()))
    half = _WEIGHTS[1] / 2
    columns, rows = np.append(_WEIGHTS - half, 1 + half), np.arange(len(pairs) + 1) - 0.5
    axes.pcolormesh(columns, rows, signs, cmap=colours, vmin=-1, vmax=1, rasterized=True)
    left, right = ([plain(name) for name in side] for side in zip(*pairs, strict=True))
    axes.set_yticks(range(len(pairs)), left, fontsize="small")
    axes.secondary_yaxis("right").set_ticks(range(len(pairs)), right, fontsize="small")
    axes.hlines(np.arange(len(pairs) - 1) + 0.5, 0, 1, color="white")
    axes.set(xlim=(0, 1), ylim=(len(pairs) - 0.5, -0.5))
    keys = [Patch(color=colour, label=verdict) for verdict, colour in _VERDICTS.items()]
    title = f"Each point is tested alone at the {LEVEL:.0%} level, with no correction"
    axes.figure.legend(
        handles=keys, loc="outside lower center", ncols=3, frameon=False, title=title
    )


def _thinned_det(outcome: Outcome) -> Curve:
    far, frr, _ = metrics.det(*outcome.scores)
    along = ndtri(frr.clip(1e-6, 1 - 1e-6)) - ndtri(far.clip(1e-6, 1 - 1e-6))
    _, kept = np.unique((along / _DET_STEP).round(), return_index=True)
    return far[kept], frr[kept]
