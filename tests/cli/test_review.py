import json

from examples.make_typists import GUEST, OWNER
from keygait.cli.demo import EXAMPLES
from tests.typists import typing

ESSAY, KNOWN = EXAMPLES / "essay.json", EXAMPLES / "typist-1-enrol.json"


def test_known_files_and_an_enrolled_name_find_the_same_passage(cli, tmp_path):
    page = tmp_path / "review.html"
    told = cli("review", ESSAY, "--known", KNOWN, "--html", page)
    assert told.returncode == 1
    assert told.stdout.startswith("no_match: Part of the typing is unlike")
    assert "Typing review: essay.json" in page.read_text("utf-8")
    cli("enrol", "writer", KNOWN)
    by_name = json.loads(cli("review", ESSAY, "--name", "writer", "--json").stdout)
    by_file = json.loads(cli("review", ESSAY, "--known", KNOWN, "--json").stdout)
    assert by_name["changes"] == by_file["changes"] != []


def test_the_exit_code_tells_flagged_from_cannot_tell(cli, tmp_path):
    start = {
        name: column[:600]
        for name, column in json.loads(ESSAY.read_text()).items()
        if name.endswith(("_ms", "keys"))
    }
    (tmp_path / "start.json").write_text(json.dumps(start))
    assert cli("review", tmp_path / "start.json").returncode == 0
    assert cli("review", ESSAY).returncode == 1
    assert cli("review", EXAMPLES / "too-short.json").returncode == 3


def test_mistakes_get_one_line_and_destroy_nothing(cli, tmp_path):
    own = tmp_path / "essay.json"
    own.write_bytes(ESSAY.read_bytes())
    for arguments, words in (
        (("--name", "writer", "--known", KNOWN), "not both"),
        (("--html", own), "would overwrite"),
        (("--false-flags", "5"), "false_flags"),
        (("--html", tmp_path / "absent" / "page.html"), "No such file"),
    ):
        ran = cli("review", own, *arguments)
        assert ran.returncode == 2
        assert words in ran.stderr
    assert own.read_bytes() == ESSAY.read_bytes()


def test_a_writing_log_goes_straight_in(cli, data):
    log = min((data / "klicke" / "raw").glob("*.csv"))
    report = json.loads(cli("review", log, "--json").stdout)
    assert report["code"] == "nobody_known"
    assert report["judged_keystrokes"] > 500


def test_known_files_may_have_columns_of_their_own(cli, tmp_path):
    for name, header, person in (
        ("own", "a,b,c", OWNER),
        ("usual", "press_ms,release_ms,key", GUEST),
    ):
        typed = typing(person, 0, 600)
        rows = zip(typed.press, typed.release, typed.codes, strict=True)
        (tmp_path / name).write_text("\n".join([header, *("{},{},{}".format(*r) for r in rows)]))
    options = "--columns", "press=a,release=b,key=c", "--known-columns", ""
    told = cli("review", tmp_path / "own", "--known", tmp_path / "usual", *options)
    assert told.stdout.startswith("no_match")
