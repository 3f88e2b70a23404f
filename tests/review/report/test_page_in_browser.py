import pytest

import keygait
from examples.make_typists import OWNER
from tests.browser import browser, page  # noqa: F401
from tests.review.report.documents import KNOWN, written
from tests.typists import typing

DOCUMENT, TEXT = written(typing(OWNER, 1, 400), " 🙂 A quotation.", "Why?\n")


@pytest.fixture
def shown(page):  # noqa: F811
    page.set_viewport_size({"width": 340, "height": 700})
    page.set_content(keygait.review(DOCUMENT, KNOWN).to_html("x" * 90, TEXT))
    return page


def test_the_slider_shows_the_essay_grow_and_print_shows_all_of_it(shown):
    assert shown.inner_text(".essay") == TEXT
    shown.fill("#moment", "3")
    assert shown.inner_text(".essay") == TEXT[:65]
    shown.emulate_media(media="print")
    assert shown.inner_text(".essay") == TEXT


def test_the_page_fits_a_phone_and_has_a_dark_mode(shown):
    assert shown.evaluate("document.documentElement.scrollWidth") == 340
    timeline = shown.locator("figure > svg").bounding_box()
    assert timeline["x"] + timeline["width"] <= 340
    shown.emulate_media(color_scheme="dark")
    assert shown.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 25, 31)"
