import pytest

from keygait import KeygaitError
from keygait.files.layout import Layout
from keygait.research.paper.leakage.attributes import groups_of, read_attributes


def read(tmp_path, text, **layout):
    (tmp_path / "people.csv").write_text(text, encoding="utf-8")
    return read_attributes(tmp_path / "people.csv", Layout(**layout))


@pytest.mark.parametrize(
    "text",
    [
        "subject,hand,age\na,left,20.5\nb,left,\nc,right,30\n",
        "\ufeffOur study\n\nSubject;hand;age;\na;left;20,5;\n;;;\nb; LEFT ;N/A;\nc;right;30;\n",
        "hand,age,subject\nleft,20.5,a\nleft,NA,b\nright,30,c\nright,30.0,c\n",
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, text):
    assert read(tmp_path, text) == {
        "hand": {"a": "left", "b": "left", "c": "right"},
        "age": {"a": 20.5, "c": 30.0},
    }


def test_the_subjects_column_can_be_named(tmp_path):
    assert read(tmp_path, "id,hand\na,left\n", columns="subject=id") == {"hand": {"a": "left"}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("subject,age\na,1\na,2\n", "line 3: this subject already has another age"),
        ("subject,age\n,1\n", "line 2: the subject is empty"),
        ("subject,age,age\na,1,2\n", "two columns are named age"),
        ("subject\na\n", "a column for each attribute"),
        ("id,age\na,1\n", "--columns subject="),
        ("subject,age\nz,3O\n" + "".join(f"p{n},{n}\n" for n in range(9)), "line 2: age is a num"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(KeygaitError, match=message):
        read(tmp_path, text)


def test_codes_are_groups_and_a_quantity_is_halved():
    assert groups_of({"a": 1.0, "b": 2.0, "c": 1.0}) == {"a": "1", "b": "2", "c": "1"}
    halves = groups_of({str(age): float(age) for age in range(20, 27)})
    assert list(halves.values()) == ["up to 23"] * 4 + ["over 23"] * 3
    mostly_full = groups_of({str(n): float(min(n, 7)) for n in range(30)})
    assert set(mostly_full.values()) == {"up to 6", "over 6"}
