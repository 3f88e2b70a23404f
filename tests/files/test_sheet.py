import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keygait import KeygaitError
from keygait.files import text
from keygait.files.cells import number
from keygait.files.layout import Layout
from keygait.files.sheet import Sheet


def numbers(cells, separator=";"):
    sheet = Sheet(["time"], [cells], list(range(len(cells))), separator=separator)
    return sheet.numbers(0)[0].tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "1,000,000"], [1234, 1e6]),
        (["1.234", "1.000,5"], [1234, 1000.5]),
        (["1.234", "1234"], [1.234, 1234]),
        (["1'234.5", "1\u202f234", "\u22122"], [1234.5, 1234, -2]),
        (["1,5E+03", " 2 "], [1500, 2]),
    ],
)
def test_the_whole_column_settles_its_decimal_mark(cells, expected):
    assert numbers(cells) == expected


def test_a_mark_that_nothing_settles_is_refused():
    with pytest.raises(KeygaitError, match="decimals or thousands"):
        numbers(["950", "1,234"])
    assert numbers(["950", "1.234"], separator=",") == [950, 1.234]


@given(st.floats(-1e9, 1e9))
def test_numbers_as_either_kind_of_spreadsheet_shows_them(value):
    shown = f"{value:,.2f}"
    assert numbers([shown]) == numbers([shown.translate({44: 46, 46: 44})]) == [round(value, 2)]


@pytest.mark.parametrize("cell", ["1,5", "1.2.3", "1 2", "12 ms", True, [1], 10**400], ids=range(7))
def test_anything_else_is_no_number(cell):
    assert number(cell) is None


@pytest.mark.parametrize("cell", ["", " ", "NULL", "n/a", "\\N", None])
def test_an_empty_cell_is_nan(cell):
    assert math.isnan(number(cell))


def test_pieces_keep_their_line_numbers(monkeypatch):
    monkeypatch.setattr(text, "ROWS_EACH", 2)
    lines = ["Title", "a,b", "1,2", "", "3,4", "5,6"]
    sheets = text.table_sheets(lines, lambda names: "a" in names, Layout())
    assert [(s.rows.tolist(), s.columns[0]) for s in sheets] == [([3, 5], ["1", "3"]), ([6], ["5"])]
