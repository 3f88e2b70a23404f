"""The paper's Figures 4 to 6: training curves, DET curves and t-SNE."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from keygait import metrics
from keygait.errors import KeygaitError
from keygait.research.paper.protocol import Embedded
from keygait.research.reports.curves import draw_det, plain

_FORMATS = (".png", ".svg", ".pdf")
_MARKERS = "os^vD<>PXh"
_PERPLEXITY = 14
_PANELS_ACROSS = 5


def check_figure_path(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise KeygaitError(f"{path}: a figure's name must end in {', '.join(_FORMATS)}")
    path.parent.mkdir(parents=True, exist_ok=True)


def det_figure(systems: Mapping[str, Embedded], enrolments: Sequence[int]) -> Figure:
    """A panel for each size of enrolment, with each system's global EER in its legend."""
    figure, panels = _panels(len(enrolments), 4.4, 4.6)
    for axes, enrol in zip(panels, enrolments, strict=True):
        curves = {}
        for name, system in systems.items():
            scores = system.scores(enrol)
            curves[f"{name}: {metrics.eer(*scores):.1%}"] = metrics.det(*scores)[:2]
        draw_det(axes, curves)
        axes.set_title(f"E = {enrol}")
        axes.tick_params(labelsize="x-small")
        # Searching every point of the curves for the best place would take seconds.
        axes.legend(
            axes.lines[: len(curves)], map(plain, curves), fontsize="small", loc="lower left"
        )
    return figure


def tsne_figure(systems: Mapping[str, Embedded]) -> Figure:
    """A panel for each system. A person keeps one colour and shape, and is never named."""
    figure, panels = _panels(len(systems), 3.2, 3.4)
    for axes, (name, system) in zip(panels, systems.items(), strict=True):
        people = list(system.people.values())
        points = system.points([one for own in people for one in own])
        if not np.ptp(points, axis=0).any():
            raise KeygaitError(f"{name} gives every sample the same embedding")
        flat = TSNE(perplexity=_PERPLEXITY, init="pca", random_state=0).fit_transform(points)
        for person, own in enumerate(np.split(flat, len(people))):
            marker = _MARKERS[(person + person // len(_MARKERS)) % len(_MARKERS)]
            axes.scatter(
                own[:, 0], own[:, 1], s=24, marker=marker, color=f"C{person}", linewidths=0
            )
        axes.set(title=plain(name), xticks=[], yticks=[])
    return figure


def curves_figure(histories: Mapping[str, Sequence[Mapping[str, float]]]) -> Figure:
    """A panel for each run: the global EER of training and of validation people, by step."""
    figure, panels = _panels(len(histories), 3.4, 3.2, sharey=True)
    for axes, (name, history) in zip(panels, histories.items(), strict=True):
        for people, style in (("training", "C1--"), ("validation", "C0-")):
            rows = [row for row in history if f"{people}_eer" in row]
            if rows:
                steps, rates = np.array([(row["step"], row[f"{people}_eer"]) for row in rows]).T
                marker = "." if len(rows) < 50 else ""
                axes.plot(steps, 100 * rates, style, marker=marker, label=f"{people} people")
        axes.set(title=plain(name), xlabel="Step", xlim=(0, None))
        axes.grid(color="0.92")
    panels[0].set(ylabel="Global EER (%)", ylim=(0, None))
    panels[0].legend(fontsize="small")
    return figure


def _panels(
    count: int, width: float, height: float, sharey: bool = False
) -> tuple[Figure, list[Axes]]:
    across, down = min(count, _PANELS_ACROSS), -(-count // _PANELS_ACROSS)
    figure = Figure((width * across, height * down), layout="constrained")
    panels = list(figure.subplots(down, across, squeeze=False, sharey=sharey).flat)
    for unused in panels[count:]:
        unused.remove()
    return figure, panels[:count]
