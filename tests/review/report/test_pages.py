import csv
import datetime
import io
import re
from dataclasses import replace

import numpy as np
import pytest

import keygait
from examples.make_typists import GUEST, OWNER, document, essay
from keygait import Sample
from keygait.review.detect.attribution import Attribution, Link
from keygait.review.report.class_report import make_class_report
from keygait.review.report.timeline import Clock
from tests.review.report.documents import KNOWN, written
from tests.typists import typing

SHARED, TEXT = written(document((OWNER, 700), (GUEST, 400)), " A 🙂 <b>quote</b>.", "Why?\n")


@pytest.fixture(scope="module")
def report():
    return keygait.review(SHARED, KNOWN)


def test_the_page_explains_without_accusing_and_loads_nothing():
    page = keygait.review(essay(), KNOWN).to_html()
    for words in ("1 in 100", "Another keyboard", "injury", "not proof", "240 characters"):
        assert words in page
    assert "1 min 5 s" in page
    assert not re.search(r"cheat|fraud|guilt|plagiar|impostor|<script|https?:|src=", page, re.I)


def test_the_page_can_go_into_a_file(report):
    page = report.to_html("Essay 2", date=datetime.date(2031, 5, 6))
    for words in ("Essay 2", "2031-05-06", report.model_id, report.recording_hash, "1,000 keys"):
        assert words in page
    assert report.recording_hash != keygait.review(SHARED[:300]).recording_hash


def test_the_page_does_not_depend_on_what_was_typed():
    typed = typing(OWNER, 1, 150)
    typed, other = (
        Sample(typed.press, typed.release, np.where(typed.codes > 64, letters, typed.codes))
        for letters in (65 + typed.codes % 26, 90 - typed.codes % 26)
    )
    assert keygait.review(typed).to_html() == keygait.review(other).to_html()


@pytest.mark.parametrize("text", [TEXT, TEXT.replace("\n", "\r\n"), TEXT + "\n"])
def test_the_essay_is_marked_by_origin_and_typist_and_stays_text(report, text):
    marks = re.findall(
        r'<span class="mark (\w+)" data-growth[^>]*>([^<]*)', report.to_html(text=text)
    )
    assert [style for style, _ in marks] == ["given", "match", "no_match", "pasted"]
    assert (marks[0][1], marks[3][1]) == ("Why?\n", " A 🙂 &lt;b&gt;quote&lt;/b&gt;.")
    assert marks[1][1] == TEXT[5 : 5 + report.changes[0]]


def test_a_text_that_does_not_fit_is_reported_and_not_marked(report):
    page = report.to_html(text=TEXT + " More.\ud83d")
    assert (report.fits(TEXT), report.fits(TEXT[9:])) == (True, False)
    assert "The text does not fit the recording" in page
    assert "data-growth" not in page
    assert page.encode()


@pytest.mark.parametrize("press", [[0], np.arange(400) * 0.2, np.arange(400) * 100.0])
def test_every_result_ends_with_what_to_do_and_no_raw_reason(press):
    report = keygait.review(Sample(press), KNOWN)
    page = report.to_html()
    assert page.count("What to do next") == len(report.notes()) > 0
    assert report.reason[-30:] not in page


def test_a_title_stays_text():
    page = keygait.review(KNOWN[:50]).to_html("</title><img src=x>")
    assert "<img" not in page
    assert "&lt;/title&gt;&lt;img src=x&gt;" in page


def test_a_nights_break_is_a_sitting_and_takes_little_of_the_clock():
    press = KNOWN.press + 12 * 3_600_000 * (np.arange(1000) >= 500)
    report = keygait.review(Sample(press))
    clock = Clock(report)
    assert 0 < clock(press[500]) - clock(press[499]) < 10
    assert (clock(0), clock(press[-1])) == (0, 100)
    assert [each["start"] for each in report.to_dict()["sittings"]] == [0, 500]
    assert "12 h away" in report.to_html()


def test_thousands_of_pastes_and_pauses_leave_the_page_small():
    press = np.arange(5000) * 40_000.0
    page = keygait.review(Sample(press, pastes=[(at, 3) for at in press])).to_html()
    assert "15,000 characters came in 5,000 pastes" in page
    assert len(page) < 40_000


@pytest.fixture(scope="module")
def term(report):
    own = written(typing(OWNER, 1, 600))[0]
    documents = {"fine": own, "=2+2": own, "<i>": own, "shared": SHARED}
    documents["pasted"] = written(typing(OWNER, 1, 600), "x" * 900)[0]
    honest = keygait.review(own, KNOWN)
    typists = {name: [_typists(report if name == "shared" else honest)] for name in documents}
    link = Link([("=2+2", 0), ("<i>", 0)], [], 1.0)
    return make_class_report({name: [each] for name, each in documents.items()}, typists, [link])


def _typists(report):
    return Attribution(**{name: getattr(report, name) for name in Attribution.__dataclass_fields__})


def test_the_class_list_is_in_order_of_what_deserves_a_look(term):
    assert [(row.name, row.notes[0].kind, row.deserves_a_look) for row in term.rows()] == [
        ("pasted", "pasted", True),
        ("shared", "typist", True),
        ("=2+2", "linked", True),
        ("<i>", "linked", True),
        ("fine", "typist", False),
    ]


def test_names_stay_text_in_the_list_and_off_a_classmate_s_page(term):
    rows = list(csv.DictReader(io.StringIO(term.to_csv())))
    assert (rows[0]["pasted_percent"], rows[2]["name"]) == ("60", "'=2+2")
    assert "<i>" not in replace(term, cautions=["<i>"]).to_html()
    page = term.reports["<i>"][0].to_html()
    assert "1 other name" in page
    assert "Most of the class" in page
    assert "2+2" not in page
