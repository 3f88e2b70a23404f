import subprocess
import sys

import polars as pl
import pytest

from keygait.research.corpora.table import read_sessions
from tests.typists import typing

LOG = """Typing study

User;Session;Press (ms);Release (ms);Key;Visit;Remark
007;10;0,4;80;a;2;x
007;9;200;150;Shift;1;y
Zoë;first;0;;8;1;z
007;9;100;170;b;1;
007;9;oops;170;c;1;
;9;300;370;d;1;
"""


@pytest.fixture
def log(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "log.csv").write_text(text, encoding)
        return tmp_path / "log.csv"

    return write


def test_a_spreadsheet_is_cleaned_and_counted(prepare, log):
    table, report = prepare("table", log(LOG))
    assert table.rows() == [
        ("007", 0, 100, 170, 66, 1),
        ("007", 0, 200, None, 16, 1),
        ("007", 1, 0, 80, 65, 2),
        ("Zoë", 0, 0, None, 56, 1),
    ]
    assert table.columns[-1] == "Visit"
    assert list(report["repaired"].values()) == [1, 1]
    assert report["first_skipped"] == {
        "Press (ms) is not a number": "line 8",
        "User is empty": "line 9",
    }
    assert report["notes"] == ["left out the column 'Remark'"]


def test_the_printed_report_counts_rows(cli, log, tmp_path):
    done = cli("prepare", "table", log(LOG), tmp_path / "t.parquet")
    assert "4 keystrokes, 3 sessions, 2 subjects" in done.stdout
    assert "Rows repaired: 2. Rows skipped: 2." in done.stdout
    assert "100%" in done.stderr


def test_one_bad_cell_does_not_turn_codes_into_digits(prepare, log):
    table, report = prepare(
        "table", log("subject,press,key\na,0,8\na,100,65\na,200,66\na,300,oops")
    )
    assert table["key"].to_list() == [8, 65, 66]
    assert list(report["skipped"].values()) == [1]


def test_a_total_or_na_is_no_person_and_nan_no_session(prepare, log):
    rows = "Na,1,5\nNa,1,105\nNa,1,205\nNa,NaN,7\nNA,1,9\nTotal,1,12\n"
    table, report = prepare("table", log(f"subject,session,press\n{rows}"))
    assert table.rows() == [("Na", 0, press, None, None) for press in (5, 105, 205)]
    assert report["skipped"] == {
        "session is empty": 1,
        "subject is empty": 1,
        "subject marks a total, not typing": 1,
    }


def test_a_non_breaking_space_does_not_split_a_person(prepare, log):
    table, _ = prepare("table", log("subject,press\nperson 1,5\nperson\u00a01,105\n"))
    assert table["subject"].to_list() == ["person 1"] * 2


def test_a_log_that_is_mostly_unreadable_gives_no_table(refusal, log):
    rows = "".join(f"a,{150 * n}{'' if n < 78 else ',5'}\n" for n in range(955))
    assert "877 rows cannot be read" in refusal("table", log(f"subject,press\n{rows}"))


def test_an_accent_stored_two_ways_is_one_person(prepare, log):
    table, _ = prepare("table", log("subject,press\nZo\u00eb,0\nZoe\u0308,100\n"))
    assert table["subject"].to_list() == ["Zoë", "Zoë"]


def test_unix_time_orders_the_sessions(prepare, log):
    table, _ = prepare("table", log("subject,session,press_s\na,1,1700000900\na,2,1700000000\n"))
    assert table.select("session", "press_ms").rows() == [(0, 1.7e12), (1, 1.7e12 + 900_000)]


def test_events_are_paired_for_each_person(prepare, log):
    events = "subject,time,type,key\na,10,down,x\nb,20,down,x\na,90,up,x\nb,70,up,x\nc,5,up,x\n"
    table, report = prepare("table", log(events))
    assert table.rows() == [("a", 0, 10, 90, 88), ("b", 0, 20, 70, 88)]
    assert list(report["skipped"].values()) == [1]


def test_parquet_gives_back_its_samples(prepare, tmp_path):
    people = {name: [typing(n, 0), typing(n, 1)] for n, name in enumerate("ab")}
    frames = [
        pl.DataFrame(sample.to_dict()).with_columns(subject=pl.lit(name), session=session)
        for name, samples in people.items()
        for session, sample in enumerate(samples)
    ]
    pl.concat(frames).reverse().write_parquet(tmp_path / "mine.parquet")
    prepare("table", tmp_path / "mine.parquet")
    assert read_sessions(tmp_path / "out/table.parquet") == people


def test_seconds_are_refused_until_declared(prepare, refusal, log):
    sample = typing(1, 0)
    path = log("subject,press\n" + "".join(f"a,{time / 1000}\n" for time in sample.press))
    assert "look like seconds" in refusal("table", path)
    assert prepare("table", path, "--unit", "s")[0]["press_ms"].to_list() == sample.press_ms


def test_devices_are_never_mixed(prepare, refusal, log):
    path = log("subject,press,device\na,0,touch\nb,0,physical\n")
    assert "--device" in refusal("table", path)
    assert prepare("table", path, "--device", "touch")[0]["subject"].to_list() == ["a"]


def test_refusals(refusal, log, cli, tmp_path):
    assert "subject" in refusal("table", log("press_ms\n0\n"))
    assert "missing or empty" in refusal("table", log("subject,press_ms\n,0\n"))
    assert "header row" in refusal("table", log("a,0,80\n"))
    assert "not UTF-8" in refusal("table", log(LOG, "cp1252"))
    assert "found no keystrokes; line 2" in refusal("table", log("subject,press\na,soon\n"))
    assert "50,000" in refusal("table", log("subject,press\n" + "a,0\n" * 50_001))
    assert "aalto-mobile" in refusal("table", log(LOG), "--split", "dev")
    assert ".parquet" in cli("prepare", "table", log(LOG), tmp_path / "out.csv").stderr
    assert "is the source" in cli("prepare", "table", log(LOG), log(LOG)).stderr


def test_options_describe_the_log(prepare, refusal, log):
    path = log("who;state;at;key\nZoë;1;0,5;a\nZoë;0;0,58;a\n", "cp1252")
    options = ["--columns", "subject=who,type=state,time=3", "--down", 1, "--up", 0, "--unit", "s"]
    assert "--encoding" in refusal("table", path, *options)
    table, _ = prepare("table", path, *options, "--encoding", "cp1252")
    assert table.rows() == [("Zoë", 0, 500, 580, 65)]


def test_keys_under_an_unknown_name_are_not_left_out(refusal, log):
    rows = "".join(f"a,{150 * n},{key}\n" for n, key in enumerate("keyboard"))
    assert "--columns release=COLUMN,key=COLUMN" in refusal(
        "table", log(f"subject,press,glyph\n{rows}")
    )


def test_a_full_disk_is_one_line_and_loses_nothing(log, tmp_path):
    rows = "".join(f"{n % 50},{n * 3 + n**3 % 997}\n" for n in range(20_000))
    source, out = log(f"subject,press\n{rows}"), tmp_path / "t.parquet"
    out.write_text("earlier")
    # A limit on the size of a file makes writes fail as they do on a full disk.
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))"
    program = f"{limit}; from keygait.cli.app import main; main()"
    command = [sys.executable, "-B", "-c", program, "prepare", "table", source, out]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith(f"error: cannot write {out}: File too large")
    assert (out.read_text(), len(list(tmp_path.iterdir()))) == ("earlier", 2)
