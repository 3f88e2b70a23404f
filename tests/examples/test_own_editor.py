# ruff: noqa: F811
"""The example for platforms with their own editor, from the page in Chromium to the report."""

from fastapi.testclient import TestClient
from playwright.sync_api import expect

from examples.drive_browser import Keyboard, serving
from examples.own_editor.app import app
from tests.browser import browser, page  # noqa: F401

TYPED = "i think that homework should stay. "
PASTE = "A paragraph from <somewhere> else, which took no typing at all to put in the essay."


def test_the_report_shows_the_essay_and_how_much_of_it_was_pasted(page):
    with serving(app) as url:
        keyboard = Keyboard(page)
        page.goto(url)
        page.focus("#essay")
        keyboard.type(1, TYPED)
        keyboard.paste(PASTE)
        page.click("button")
        report = page.frame_locator("iframe").locator("body")
        expect(report).to_contain_text(TYPED + PASTE)
        expect(report).to_contain_text(f"{len(PASTE) / len(TYPED + PASTE):.0%}")


def test_a_missing_recording_is_refused_with_its_reason():
    response = TestClient(app).post("/hand-in", json={"text": "an essay", "typing": None})
    assert (response.status_code, "a sample is an object" in response.text) == (422, True)
