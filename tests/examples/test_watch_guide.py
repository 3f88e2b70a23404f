# ruff: noqa: F811
"""The guide's code for watching a session: Chromium, then Express or Django, then the service."""

import json
import subprocess
import sys

import pytest

from examples.drive_browser import Keyboard
from examples.make_typists import GUEST, OWNER, typing
from keygait import load_model
from tests.browser import browser, page  # noqa: F401
from tests.conftest import ROOT
from tests.examples.guide import node_back_end, watched_page
from tests.examples.services import real_service
from tests.npm import node_modules

USER = "7"


def express():
    site = f"""{node_back_end()}
        import express from "express";
        const app = express(), session = {{ id: "..", userId: "{USER}" }};
        app.use(express.json(), express.urlencoded({{ extended: false }}));
        app.use((request, _, next) => {{ request.session = session; next(); }});
        app.get("/", (_, response) => response.send({json.dumps(watched_page())}));
        watchTyping(app, express);
        const server = app.listen(0, "127.0.0.1", () => console.log(`${{server.address().port}}`));
    """
    return ["node", "--input-type=module", "--eval", site], node_modules().parent


def django():
    pytest.importorskip("django")
    return [sys.executable, "-m", "tests.examples.django_site"], ROOT


@pytest.fixture
def verifier(monkeypatch):
    with real_service(monkeypatch, load_model(), history_days=1) as opened:
        opened.enrol(USER, [typing(OWNER, number, 60) for number in range(5)])
        yield opened


@pytest.fixture(params=[express, django])
def url(request, verifier):
    command, folder = request.param()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as site:
        try:
            yield f"http://127.0.0.1:{int(site.stdout.readline())}"
        finally:
            site.kill()


def status_after(page, keyboard, sample):
    with page.expect_response("**/typing") as answer:
        keyboard.play(sample)
    return answer.value.status


def test_the_owner_is_left_alone_and_a_takeover_leads_to_the_code(page, url, verifier):
    keyboard = Keyboard(page)
    page.goto(url)
    page.focus("textarea")
    assert status_after(page, keyboard, typing(OWNER, 10, 30)) == 204
    assert verifier.export(USER)["watches"][0]["keystrokes"] == 25

    # The recorder's largest piece, which is over Express's usual limit.
    piece = typing(OWNER, 11, 5000).to_dict()
    piece["press_ms"] = [time + 1.7e12 + 1e-3 for time in piece["press_ms"]]
    piece["release_ms"] = [time + 1.7e12 + 1e-3 for time in piece["release_ms"]]
    (token,) = page.locator("[type=hidden]").evaluate_all("all => all.map((it) => it.value)") or [
        ""
    ]
    headers = {"Content-Type": "text/plain", "X-CSRFToken": token}
    assert page.request.post(f"{url}/typing", data=json.dumps(piece), headers=headers).status == 204

    with page.expect_request("**/confirm"):
        keyboard.play(typing(GUEST, 12, 200))
    assert verifier.history(USER)[0].code == "alarm"


def test_a_piece_that_was_not_checked_does_not_pass(page, url, verifier):
    verifier.forget(USER)
    keyboard = Keyboard(page)
    page.goto(url)
    page.focus("textarea")
    assert status_after(page, keyboard, typing(OWNER, 10, 30)) == 401
