"""What one cell says, as people and spreadsheets write numbers, labels and names."""

import math
import re
from collections.abc import Iterable
from typing import Literal
from unicodedata import normalize

DecimalMark = Literal[".", ","]

_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "\\n"}
_TOTALS = {"total", "totals", "grandtotal", "subtotal", "sum", "average", "mean"}
_SPACING = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_WHOLE_FLOAT = re.compile(r"^(-?\d+)[.,]0+$")


def number(cell: object, decimal_comma: bool = False) -> float | None:
    """A cell's number: NaN if it is empty or says so, and `None` if it holds anything else."""
    if cell is None:
        return math.nan
    if isinstance(cell, bool) or not isinstance(cell, str | int | float):
        return None
    if not (decimal_comma and isinstance(cell, str)):
        try:
            return float(cell)
        except OverflowError:
            return None
        except ValueError:
            pass
    text = _SPACING.sub("", str(cell).strip()).replace("\u2212", "-")
    if is_missing(text):
        return math.nan
    point, group = ",." if decimal_comma else ".,"
    whole, _, fraction = text.partition(point)
    if _GROUPED[group].fullmatch(whole):
        whole = whole.replace(group, "")
    try:
        return float(f"{whole}.{fraction}" if fraction or "." in whole else whole)
    except ValueError:
        return None


def is_number(cell: str) -> bool:
    """Whether a cell is a number, or is empty, under either decimal mark."""
    return number(cell) is not None or number(cell, decimal_comma=True) is not None


def decimal_mark(cells: Iterable[object]) -> DecimalMark | None:
    """The decimal mark that some cell proves. 1,234 proves none: it is a thousand or about one."""
    has_long_number, grouping = False, None
    for cell in cells:
        text = cell.strip() if isinstance(cell, str) else ""
        has_long_number |= len(text) > 3 and text.isdigit()
        if (at := max(text.rfind(","), text.rfind("."))) < 0 or not is_number(text):
            continue
        mark: DecimalMark = "," if text[at] == "," else "."
        if not _GROUPED[mark].fullmatch(text):
            return mark
        if text.count(mark) > 1:
            return "." if mark == "," else ","
        grouping = grouping or mark
    # A column that writes 1234 does not group its thousands.
    return grouping if has_long_number else None


def text_of(cell: object) -> str:
    return "" if cell is None or cell != cell else str(cell)


def label(cell: object) -> str:
    """A cell as a name. Accents and spaces are the same however they are stored, and 1.0 is 1."""
    visible = " ".join(_INVISIBLE.sub("", text_of(cell)).split())
    return _WHOLE_FLOAT.sub(r"\1", normalize("NFC", visible))


def names_nobody(name: str) -> bool:
    """Whether a name is how a program writes a missing value. People are called Na and Nan."""
    return is_missing(name) and name not in ("Na", "Nan")


def is_missing(text: str) -> bool:
    return text.strip().lower() in _MISSING


def is_total(name: str) -> bool:
    """Whether a row's label is that of a spreadsheet's summary."""
    return plain_name(name) in _TOTALS


def plain_name(name: str) -> str:
    """A column's name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", name.lower().replace("\u00b5", "u"))
