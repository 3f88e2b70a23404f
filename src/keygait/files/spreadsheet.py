"""Write CSV that a spreadsheet shows as it is."""

import csv
import io
from collections.abc import Iterable


def csv_text(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """No text can be taken for a formula. Save it as `utf-8-sig`, which Excel reads rightly."""
    table = io.StringIO()
    # Quotes keep a cell whole where a spreadsheet splits at semicolons.
    writer = csv.writer(table, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_guarded, row) for row in (header, *rows))
    return table.getvalue()


def _guarded(cell: object) -> object:
    starts_formula = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@"))
    return f"'{cell}" if starts_formula else cell
