"""A card's figure: who passes at the bundle's thresholds, against the length of a sample."""

from pathlib import Path

from matplotlib.figure import Figure

from keygait.errors import KeygaitError
from keygait.research.evaluation.card import Card

_COLOURS = ("#0072b2", "#d55e00", "#009e73")
_MARKERS = "os^"
_TICKS = (10, 15, 25, 50, 100, 200, 500)


def save_figure(card: Card, path: Path) -> None:
    """Five samples enrolled, as recorded, and an FMR of 1% asked."""
    points: dict[str, list[tuple[int, float, float]]] = {}
    for row in card.rows:
        usual, plain = row.figures.rates[0], row.enrol == 5 and not row.condition
        if plain and usual.fmr and usual.fnmr is not None:
            passing = (row.figures.keystrokes, 100 * (1 - usual.fnmr), 100 * usual.fmr.value)
            points.setdefault(row.corpus, []).append(passing)
    if not points:
        raise KeygaitError("the figure needs a bundle with thresholds, and a corpus of free typing")
    figure = Figure((9, 3.6), layout="constrained")
    owners, impostors = figure.subplots(1, 2)
    for (corpus, own), colour, marker in zip(points.items(), _COLOURS, _MARKERS, strict=False):
        lengths, *shares = zip(*sorted(own), strict=True)
        for axes, share in zip((owners, impostors), shares, strict=True):
            axes.plot(lengths, share, color=colour, marker=marker, label=corpus)
    impostors.axhline(1, color="grey", linestyle="--", label="asked")
    for axes, who in ((owners, "Owners"), (impostors, "Impostors")):
        axes.set(title=f"{who} who pass, %", xlabel="Keystrokes in each sample", xscale="log")
        axes.set_xticks(_TICKS, map(str, _TICKS))
        axes.set_ylim(bottom=0)
        axes.minorticks_off()
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path, dpi=110)
