# ruff: noqa: F811
"""The example application and the integration guide's own code, against a real service."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from examples.drive_browser import Keyboard, serving
from examples.login import app as example
from examples.make_typists import GUEST, OWNER, type_text
from keygait import Sample, Verifier
from keygait.model.recalibration import recalibrate
from keygait.service.app import create_app
from tests.browser import browser, page  # noqa: F401
from tests.toy_models import uncalibrated_model

GUIDE = (Path(__file__).parents[2] / "docs" / "integration.md").read_text()
API_KEY = "an-api-key-that-no-browser-may-see"


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def run_back_end(script):
    """What `script` prints after the guide's Node.js code, as JSON."""
    if not shutil.which("node"):
        pytest.skip("no node on PATH")
    module = "".join(block for block in blocks("js") if "export " in block) + script
    ran = subprocess.run(
        ["node", "--input-type=module"], input=module, capture_output=True, text=True, check=True
    )
    return json.loads(ran.stdout)


def recorded_login(person, number):
    typed = type_text(person, number, f"{example.EMAIL} {example.PASSWORD}")
    keys = typed.keys[: len(example.EMAIL) + 1] + [None] * len(example.PASSWORD)
    return Sample(typed.press, typed.release, keys)


@pytest.fixture(scope="module")
def model():
    """Calibrated on this form, as a site would."""
    toy = uncalibrated_model()
    people = [toy.embed([recorded_login(100 + p, n) for n in range(6)]) for p in range(80)]
    return recalibrate(toy, people, "physical")


@pytest.fixture
def verifier(model, monkeypatch):
    with Verifier("sqlite://", model) as opened, serving(create_app(opened, API_KEY)) as url:
        monkeypatch.setenv("KEYGAIT_URL", url)
        monkeypatch.setenv("KEYGAIT_API_KEY", API_KEY)
        yield opened


class Login:
    def __init__(self, page, url, capsys):
        self.page, self.url, self.capsys, self.keyboard = page, url, capsys, Keyboard(page)

    def type(self, person, password=example.PASSWORD):
        self.page.goto(self.url)
        self.page.focus("[name=email]")
        self.keyboard.type(person, example.EMAIL)
        self.keyboard.press("Tab")
        self.keyboard.type(person, password)
        return self.send()

    def autofill(self):
        self.page.goto(self.url)
        self.page.fill("[name=email]", example.EMAIL)
        self.page.fill("[name=password]", example.PASSWORD)
        return self.send()

    def give_code(self, code=None):
        printed = re.findall(r"code for \S+ (\d{6})", self.capsys.readouterr().out)
        self.page.fill("[name=code]", code or printed[-1])
        return self.send("[name=code]")

    def send(self, field=None):
        with self.page.expect_navigation():
            self.page.press(field or "button", "Enter")
        assert API_KEY not in self.page.content()
        return self.page.inner_text("h1")


@pytest.fixture
def login(page, verifier, capsys):
    with serving(example.app) as url:
        yield Login(page, url, capsys)


def test_the_owner_comes_to_skip_the_code_and_a_thief_does_not(login, verifier):
    assert login.type(GUEST) == "One more step"
    assert login.give_code("wrong") == "Wrong code"
    assert login.type(GUEST, "a wrong guess") == "Wrong email or password"
    assert not list(verifier.people())

    assert login.type(OWNER) == "One more step"
    assert login.give_code() == "Welcome"
    assert login.type(OWNER) == "Welcome back"
    assert login.type(GUEST) == "One more step"
    expect(login.page.locator("body")).to_contain_text("no_match")
    assert verifier.person(example.USER_ID).samples["physical"] == 1


def test_login_works_after_autofill_and_without_the_service(login, monkeypatch):
    assert login.autofill() == "One more step"
    assert login.give_code() == "Welcome"
    with serving(example.app) as stopped:
        monkeypatch.setenv("KEYGAIT_URL", stopped)
    assert login.type(OWNER) == "One more step"
    assert login.give_code() == "Welcome"


def test_the_guide_s_html_sends_the_typing_without_the_password_s_keys(login):
    form = '<form id="login"><input id="a"><input id="b" type="password"><button></button></form>'
    body = form + blocks("html")[0]
    login.page.route("**/own*", lambda route: route.fulfill(body=body, content_type="text/html"))
    login.page.goto(f"{login.url}/own")
    for field in ("#a", "#b"):
        login.page.focus(field)
        login.keyboard.type(OWNER, "abc")
    with login.page.expect_navigation():
        login.page.click("button")
    sent = login.page.evaluate("new URLSearchParams(location.search).get('typing')")
    assert json.loads(sent)["keys"] == [65, 66, 67, None, None, None]


def test_the_guide_s_back_end_runs(verifier):
    first, again, guest = (
        json.dumps(recorded_login(person, number).to_json())
        for number, person in enumerate((OWNER, OWNER, GUEST))
    )
    script = f"""
        const user = "a/b c", answers = [await typingMatches(user, {first})];
        await learnTyping(user, {first});
        for (const typed of [{again}, {guest}, "null"]) {{
            answers.push(await typingMatches(user, typed));
        }}
        console.log(JSON.stringify(answers));"""
    assert run_back_end(script) == [False, True, False, False]
    assert verifier.person("a/b c").samples["physical"] == 1


def test_the_guide_s_watch_catches_a_takeover(verifier):
    pieces = [recorded_login(OWNER if n < 15 else GUEST, n).to_json() for n in range(30)]
    script = f"""
        const pieces = {json.dumps(pieces)}, alarms = [];
        for (const piece of pieces.splice(0, 12)) await learnProse("user-1", piece);
        for (const piece of pieces) alarms.push(await takenOver("user-1", "a/b", piece));
        console.log(JSON.stringify(alarms));"""
    alarms = run_back_end(script)
    assert (any(alarms[:3]), alarms[-1]) == (False, True)
