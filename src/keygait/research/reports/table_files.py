"""Write tables for spreadsheets and papers. Names come from users, and stay text in both."""

import re
from pathlib import Path

import polars as pl

from keygait.research.reports.tables import as_text

_LATEX = {
    **{symbol: f"\\{symbol}" for symbol in "#$%&_{}"},
    # Braces keep these from being read as an option of the row before, or as a ligature.
    **{symbol: f"{{{symbol}}}" for symbol in "[*`"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """Numbers in full, with an interval as three columns: `eer`, `eer_low` and `eer_high`."""
    columns: list[pl.Series] = []
    for own in table:
        if own.dtype == pl.Struct:
            names = [own.name, f"{own.name}_low", f"{own.name}_high"]
            columns.extend(own.struct.rename_fields(names).struct.unnest())
        else:
            columns.append(never_formulas(own) if own.dtype == pl.String else own)
    pl.DataFrame(columns).write_csv(path)


def never_formulas(texts: pl.Series) -> pl.Series:
    """An apostrophe before each text that a spreadsheet would run."""
    return texts.str.replace(r"^[=+\-@\t\r']", "'$0")


def write_latex(table: pl.DataFrame, path: Path) -> None:
    r"""A `tabular` to `\input`, which needs no package."""
    text = as_text(table)
    alignment = "".join("l" if kind == pl.String else "r" for kind in table.dtypes)
    head, *rows = (" & ".join(map(_escaped, row)) + r" \\" for row in (text.columns, *text.rows()))
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", head, r"\hline", *rows, r"\hline"]
    path.write_text("\n".join([*lines, r"\end{tabular}", ""]), encoding="utf-8")


def _escaped(cell: str) -> str:
    spaced = "".join(_LATEX.get(c, c) if c.isprintable() else " " for c in cell)
    return re.sub("-(?=-)", "-{}", spaced)
