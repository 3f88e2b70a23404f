import csv
import json

import pytest

from examples.make_typists import GUEST, OWNER
from tests.review.report.documents import written
from tests.typists import typing


@pytest.fixture
def term(tmp_path):
    """Three simulated writers. The second pasted most of their essay."""
    for folder in ("essays", "known"):
        (tmp_path / folder).mkdir()
    for name, person, pasted in (("s1", OWNER, ""), ("Łś 2", GUEST, "x" * 2000), ("s3", 3, "")):
        document, text = written(typing(person, 1, 600), pasted)
        (tmp_path / "essays" / f"{name}.json").write_text(document.to_json())
        (tmp_path / "essays" / f"{name}.txt").write_text(text)
        (tmp_path / "known" / f"{name.upper()}.json").write_text(typing(person, 0, 900).to_json())
    return tmp_path


def test_a_folder_gives_a_list_a_table_and_a_page_for_each_essay(cli, term):
    options = "--known", term / "known", "--html", term / "essays/out", "--csv", term / "list.csv"
    for _ in ("first run", "over its own output"):
        ran = cli("review-class", term / "essays", *options)
        assert ran.returncode == 1
        assert "77% of the text was pasted" in ran.stdout
        assert "warning" not in ran.stderr
    rows = list(csv.DictReader((term / "list.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["name"], row["deserves_a_look"], row["decision"]) for row in rows] == [
        ("ŁŚ 2", "yes", "inconclusive"),
        ("S1", "no", "match"),
        ("S3", "no", "match"),
    ]
    index = (term / "essays/out/index.html").read_text("utf-8")
    pages = [path for path in (term / "essays/out").iterdir() if f'href="{path.name}"' in index]
    assert sorted("x" * 2000 in page.read_text("utf-8") for page in pages) == [False, False, True]


def test_the_teacher_sets_the_share_that_matters_and_hears_of_unread_files(cli, term):
    assert cli("review-class", term / "essays", "--paste-limit", "0.9").returncode == 0
    (term / "essays/s4.json").write_text("{")
    ran = cli("review-class", term / "essays", "--paste-limit", "0.9", "--json")
    assert (ran.returncode, len(json.loads(ran.stdout)["reports"])) == (3, 3)
    assert "Not read: s4.json" in ran.stderr


def test_one_table_can_hold_the_known_typing_too(cli, tmp_path):
    rows = [
        f"s{person},{session},{press},{release},{key}"
        for person in (OWNER, GUEST)
        for session in (0, 1)
        for typed in [typing(person, session, 600)]
        for press, release, key in zip(typed.press, typed.release, typed.codes, strict=True)
    ]
    (table := tmp_path / "t.csv").write_text(
        "\n".join(["student,session,press,release,key", *rows])
    )
    ran = cli("review-class", table, "--known", table, "--known-session", "0", "--json")
    reports = json.loads(ran.stdout)["reports"]
    assert [[each["decision"] for each in own] for own in reports.values()] == [["match"]] * 2


def test_mistakes_get_one_line_and_destroy_nothing(cli, term):
    own = term / "essays/s1.json"
    before = own.read_bytes()
    (term / "other").mkdir()
    (term / "other/t9.json").write_bytes(before)
    for arguments, words in (
        ((term / "essays", "--csv", own), "would overwrite"),
        ((term / "essays", "--known", term / "other"), "no name is in both"),
        ((term / "absent",), "No such file"),
    ):
        ran = cli("review-class", *arguments)
        assert (ran.returncode, words in ran.stderr) == (2, True)
    assert own.read_bytes() == before


def test_one_essay_that_is_mostly_pasted_exits_1_and_shows_its_text(cli, term):
    essay, known = term / "essays/Łś 2.json", term / "known/ŁŚ 2.json"
    options = "--text", essay.with_suffix(".txt"), "--html", term / "page.html"
    ran = cli("review", essay, "--known", known, *options)
    assert (ran.returncode, ran.stdout.split(".")[0]) == (
        1,
        "inconclusive (pasted): 77% of the text was pasted",
    )
    assert "x" * 2000 in (term / "page.html").read_text("utf-8")
    assert cli("review", essay, "--known", known, "--paste-limit", "0.8").returncode == 0
