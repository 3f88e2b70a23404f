"""A table that `keygait prepare` of release d7ec59d wrote."""

from pathlib import Path

from keygait import Sample
from keygait.files.samples import read_samples
from keygait.research.corpora.table import read_sessions

TABLE = Path(__file__).parent / "table-1" / "table.parquet"
PEOPLE = {
    "Zoë": [Sample([0, 140], [80, None], [72, 73]), Sample([0], [95])],
    "user-2": [Sample([0], [95], [32])],
}


def test_a_released_table_opens_whole():
    assert read_sessions(TABLE) == PEOPLE
    assert read_sessions(TABLE, where={"visit": 2}) == {"Zoë": PEOPLE["Zoë"][1:]}
    assert read_samples(TABLE, subject="Zoë") == PEOPLE["Zoë"]
