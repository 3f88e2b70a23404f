# ruff: noqa: F811
"""The exam example, from the student's page in Chromium to the teacher's report."""

import re

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from examples.drive_browser import Keyboard, serving
from examples.exam import app as example
from examples.make_typists import OWNER, typing
from keygait import Sample, load_model
from tests.browser import browser, page  # noqa: F401
from tests.examples.services import BROKEN_ANSWERS, broken_service, enrolled, real_service

PASTE = "A paragraph from somewhere else, which took no typing at all to put in the essay."


@pytest.fixture
def client(monkeypatch):
    monkeypatch.setattr(example, "essays", {})
    return TestClient(example.app)


def report_path(capsys):
    (path,) = re.findall(r"report: http://[^/]+(\S+)", capsys.readouterr().out)
    return path


def test_an_essay_is_reviewed_whole_across_a_reload(page, client, monkeypatch, capsys):
    with real_service(monkeypatch, load_model()) as verifier, serving(example.app) as url:
        practice = {"text": "", "typing": typing(OWNER, 0, 1200).to_dict()}
        assert client.post("/write/practice/1", json=practice).text == "Your typing is enrolled."

        keyboard = Keyboard(page)
        page.goto(url)
        with page.expect_navigation():
            page.get_by_text("Sit the exam").click()
        page.focus("#essay")
        keyboard.play(typing(OWNER, 1, 60))
        keyboard.paste(PASTE)
        draft = page.input_value("#essay")
        page.reload()
        expect(page.locator("#essay")).to_have_value(draft)
        page.focus("#essay")
        keyboard.play(typing(OWNER, 2, 200))

        page.context.set_offline(True)
        page.click("button")
        expect(page.locator("#status")).to_contain_text("hand it in again")
        page.context.set_offline(False)
        page.dblclick("button")
        expect(page.locator("#status")).to_have_text("Your essay is handed in.")
        page.reload()
        assert page.evaluate("sessionStorage.length") == 0

        (work,) = example.essays.values()
        essay = Sample(**work.typing)
        # Ctrl and V are keystrokes too.
        assert (len(essay), [size for _, size in essay.pastes]) == (262, [len(PASTE)])
        assert work.text.startswith(draft)
        page.goto(url + report_path(capsys))
        report = verifier.review(example.STUDENT_ID, essay)
        assert (report.decision, enrolled(verifier)) == ("match", {None: 1})
        shown = page.inner_text("body")
        assert f"{len(PASTE)} characters" in shown
        assert "paragraph" not in shown
        assert page.locator("svg").count()


def test_only_the_teacher_sees_the_report_and_the_first_essay_stands(client, capsys):
    for text, status in (("pasted", 200), ("pasted", 200), ("another", 409)):
        assert client.post("/write/exam/1", json={"text": text}).status_code == status
    assert client.get("/report/1?key=é").status_code == 404
    assert "No keystrokes were recorded for this essay of 6" in client.get(report_path(capsys)).text


@pytest.mark.parametrize("name", ["cut off", "a proxy's error", "html", "nothing"])
def test_an_essay_outlives_a_broken_service(client, monkeypatch, capsys, name):
    work = {"text": "an essay", "typing": typing(OWNER, 0).to_dict()}
    with broken_service(monkeypatch, BROKEN_ANSWERS[name]):
        assert "not enrolled" in client.post("/write/practice/1", json=work).text
        assert client.post("/write/exam/1", json=work).status_code == 200
        assert "The essay is safe" in client.get(report_path(capsys)).text
