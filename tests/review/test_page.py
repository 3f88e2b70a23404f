import re

import numpy as np

import keygait
from examples.make_typists import OWNER, essay
from keygait import Sample
from keygait.review.report.timeline import LEFT, RIGHT, Axis
from tests.typists import typing

KNOWN = typing(OWNER, 0, 1000)


def test_the_page_explains_without_accusing_and_loads_nothing():
    page = keygait.review(essay(), KNOWN).to_html()
    for words in (
        "1 in 100",
        "Another keyboard",
        "injury",
        "not proof",
        "240 characters",
        "1 min 5 s",
    ):
        assert words in page
    assert not re.search(r"cheat|fraud|guilt|plagiar|impostor|<script|https?:|src=", page, re.I)


def test_the_page_does_not_depend_on_what_was_typed():
    typed = typing(OWNER, 1, 150)
    typed, other = (
        Sample(typed.press, typed.release, np.where(typed.codes > 64, letters, typed.codes))
        for letters in (65 + typed.codes % 26, 90 - typed.codes % 26)
    )
    assert keygait.review(typed).to_html() == keygait.review(other).to_html()


def test_a_title_stays_text():
    page = keygait.review(KNOWN[:50]).to_html("</title><img src=x>")
    assert "<img" not in page
    assert "&lt;/title&gt;&lt;img src=x&gt;" in page


def test_a_nights_break_takes_little_of_the_clock():
    press = KNOWN.press + 12 * 3_600_000 * (np.arange(1000) >= 500)
    axis = Axis.of_clock(keygait.review(Sample(press)))
    assert 0 < axis(press[500]) - axis(press[499]) < (RIGHT - LEFT) / 10
    assert (axis(0), axis(press[-1])) == (LEFT, RIGHT)


def test_thousands_of_pastes_and_pauses_leave_the_page_small():
    press = np.arange(5000) * 40_000.0
    page = keygait.review(Sample(press, pastes=[(at, 3) for at in press])).to_html()
    assert "15,000 characters came in 5,000 pastes" in page
    assert len(page) < 40_000
