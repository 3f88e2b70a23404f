import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keygait import KeygaitError, Sample
from keygait.files import samples as files
from keygait.files.samples import read_samples

CLEAN = Sample([0, 140.5, 1310], [80, None, 1395], [72, 32, 56])
CSV = "press_ms,release_ms,key\n0,80,72\n140.5,,32\n1310,1395,56\n"
ROWS = [
    {"press_ms": 0, "release_ms": 80, "key": "h"},
    {"press_ms": 140.5, "key": " "},
    {"press_ms": 1310, "release_ms": 1395, "key": "8"},
]
SAME = {
    "sample": CLEAN.to_json(),
    "sample with key names": json.dumps(CLEAN.to_dict() | {"keys": ["H", "Space", "8"]}),
    "device as typed": json.dumps(CLEAN.to_dict() | {"device": " Physical"}),
    "device left null": json.dumps(CLEAN.to_dict() | {"device": None}),
    "list of samples": f"[{CLEAN.to_json()}]",
    "named list": json.dumps({"samples": [CLEAN.to_dict()]}),
    "keystrokes": json.dumps(ROWS, indent=2),
    "named keystrokes": json.dumps({"keystrokes": ROWS, "device": "physical"}),
    "json lines": "\r\n".join(map(json.dumps, ROWS)),
    "csv": CSV,
    "windows": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old mac": CSV.replace("\n", "\r"),
    "tabs": CSV.replace(",", "\t"),
    "decimal commas": CSV.replace(",", ";").replace(".", ","),
    "spaces after commas": CSV.replace(",", ", "),
    "trailing commas": CSV.replace("\n", ",\n"),
    "title and empty rows": "Key press log\n,,\n\n" + CSV.replace("72\n", "72\n\n,,\n"),
    "joined files": CSV.replace("72\n", "72\npress_ms,release_ms,key\n"),
    "aligned": "press  release  key\n0      80       h\n140.5  NA       Space\n1310   1395     8",
    "other names": 'Key Code,Down Time,"Up (ms)",Notes\n72,0,80,"a,\nb"\n'
    "32,140.5,NULL,\n56.0,1310,1395,",
    "key names": "key,press_ms,release_ms\nh,0,80\n ,140.5,\n8,1310,1395\n",
    "pandas index": ",press_ms,release_ms,key\n0,0,80,72\n1,140.5,,32\n2,1310,1395,56\n",
    "seconds and holds": "press_s,hold_s,key\n5,0.08,72\n5.1405,,32\n6.31,0.085,56\n",
    "plurals, which are not seconds": CSV.replace("press_ms,release_ms", "press_times,releases"),
    "events in seconds": "Time (s),type,key\n0,d,72\n.08,u,72\n.1405,d,32\n1.31,d,56\n1.395,u,56",
    "dates": "press,release,key\n2025-01-31 23:59:59,2025-01-31T23:59:59.080,72\n"
    "2025-01-31T23:59:59.1405Z,,32\n2025-02-01T01:00:00.310+01:00,2025-02-01 00:00:00.395,56",
    "thousands": 'press_ms,release_ms,key\n"1,000.0","1,080.0",72\n1 140.5,,32\n"2,310",2395,56\n',
    "unix time out of order": "press,release,key\n1700000001310,1700000001395,56\n"
    "1.7e12,1700000000080,72\n1700000000140.5,,32\n",
    "events": "t,event,key\n0,down,'h'\n80,up,'H'\n140.5,down,Key.space\n1310,DOWN,'8'\n1395,Up,*",
}


@pytest.fixture
def read(tmp_path):
    def run(content, **options):
        path = tmp_path / "typing"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_samples(path, **options)

    return run


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_sample(read, form):
    assert [sample.to_dict() for sample in read(SAME[form])] == [CLEAN.to_dict()]


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        ("8 72", [8, 72]),
        ("8 h", [56, 72]),
        ("8 1", [56, 49]),
        ("0 8", [None, 8]),
        ("# - n NA", [51, 189, 78, None]),
        ("a b BrowserBack", [65, 66, None]),
    ],
)
def test_the_column_tells_digits_from_codes(read, cells, codes):
    rows = (f"{cell},{100 * row}" for row, cell in enumerate(cells.split()))
    assert read("\n".join(["key,press_ms", *rows]))[0].keys == codes


def test_bare_quotes_and_latin_1_between_tabs(read):
    assert read(b'press\tkey\n0\t"\n100\t\xe9\n200\t"\n')[0].keys == [222, None, 222]


def test_a_session_column_parts_samples(read):
    found = read("session,press_ms,device\nb,0,Touch\na,5,\nb,100,touch\n")
    assert found == [Sample([0, 100], device="touch"), Sample([0])]


def test_options_apply_where_the_file_does_not_say(read):
    assert read("press\n1\n1.5", unit="s", device="touch") == [Sample([0, 500], device="touch")]
    assert read("press_ms\n1\n1.5", unit="s") == [Sample([0, 0.5])]
    with pytest.raises(KeygaitError, match="another device"):
        read(CLEAN.to_json(), device="touch")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("[]", "no keystrokes"),
        ("press_ms,key\n", "no keystrokes"),
        ("0,80,77\n", "header row"),
        ("0,keydown,77\n", "header row"),
        (CSV.encode("utf-16"), "UTF-8"),
        ("// mine\n" + CLEAN.to_json(), "JSON from its start"),
        ("press_ms,key\n0,77\nNaN,77\n", "line 3: press_ms is not a number"),
        ("press_ms,release_ms\n0,inf\n", "line 2: release_ms is not a number"),
        ("press_ms,key\n0,77\n100\n", "line 3: the row does not have 2 cells"),
        ("press_ms,key\n0,77,77\n", "line 2: the row does not have 2 cells"),
        ("press_ms,key\n0,777\n", "line 2: the key is neither"),
        ("key,press_ms\na,0\nb,100\nTotal,100\n", "line 4: the key is neither"),
        ("press_ms,key\n0,word77\n", "key holds neither"),
        ('press_ms,key\n0,"\n100,77\n200,"\n', "line 2: a quote is not closed"),
        ('press_ms,key\n0,"\n200,"\n', "line 2: a quote is not closed"),
        ("press_ms;key\n950;77\n1.100;77\n", "line 3: the '.' in press_ms could mark"),
        ("press_ms,relase_ms,key\n0,80,77\n", "unknown field 'relase_ms'"),
        ("press_ms,down\n0,5\n", "press_ms and down mean the same"),
        ("subject,press_ms\nann,0\nbob,100\n", "subject names 2 people"),
        ("session,press_ms\n1,0\n,100\n", "line 3: session is empty"),
        ("press_ms,device\n0,touch\n100,physical\n", "device must be"),
        ("time,type\n0,down\n", "events need a key"),
        ("time,type,key\n0,sideways,77\n", "line 2: type is not an event"),
        ('[{"press_ms": 0, "release_ms": NaN}]', "entry 1: release_ms is not a number"),
        ('[{"press_ms": true}]', "entry 1: press_ms is not a number"),
        ('[{"press_ms": [0]}, {"press_ms": [0], "keys": [77, 77]}]', "entry 2: keys has 2"),
        ('{"press_ms": [0]}\n{"press_ms": [0}', "line 2"),
        ('{"events": [], "user": 77}', "unknown field 'user'"),
        ('{"press_ms": [0], "device": ""}', "device must be"),
        ('{"keystrokes": [{"press_ms": 0}], "device": 0}', "device must be"),
        ("[[[[77]]]]", "expected a sample"),
    ],
)
def test_a_bad_file_is_named_with_its_cause_and_no_key(read, content, cause):
    with pytest.raises(KeygaitError, match=f"typing: .*{cause}") as raised:
        read(content)
    assert "77" not in str(raised.value).partition("typing: ")[2]


def test_limits(read, tmp_path):
    too_much = {
        "16 MB": " " * (files.MAX_FILE_BYTES + 1),
        "500,000 rows": "press_ms\n" + "0\n" * (files.MAX_ROWS + 1),
        "50,000 keystrokes": "press_ms\n" + "0\n" * 50_001,
        "1,000 samples": '{"press_ms": [0]}\n' * (files.MAX_SAMPLES + 1),
        "different fields": json.dumps([{"press_ms": 0, f"f{n}": 0} for n in range(4000)]),
        "nested too deeply": "[" * 100_000,
    }
    for limit, content in too_much.items():
        with pytest.raises(KeygaitError, match=limit):
            read(content)
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(KeygaitError, match=path.name):
            read_samples(path)


@given(st.sampled_from(list(SAME.values())), st.data())
def test_a_damaged_file_never_crashes(tmp_path_factory, content, data):
    at = data.draw(st.integers(0, len(content)))
    damage = data.draw(st.text('\x00\n\t ,;."-e9[]{}é', max_size=3))
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_text(content[:at] + damage + content[at + data.draw(st.integers(0, 3)) :], "utf-8")
    try:
        samples = read_samples(path)
    except KeygaitError:
        return
    assert all(map(len, samples))


def test_a_raw_aalto_file_gives_its_fifteen_sentences(data):
    from keygait.research.corpora.table import read_sessions

    expected = read_sessions(data / "aalto_desktop/train.parquet")["5"]
    assert read_samples(data / "aalto_desktop/raw/5_keystrokes.txt") == expected
