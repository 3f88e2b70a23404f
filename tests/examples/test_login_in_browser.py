# ruff: noqa: F811
"""The login example in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from examples.drive_browser import Keyboard, serving, with_saved_password
from examples.login import app as example
from examples.make_typists import GUEST, OWNER
from keygait import Sample, load_model
from keygait.research.corpora.table import read_sessions
from tests.browser import browser, page  # noqa: F401
from tests.examples.services import API_KEY, enrolled, real_service
from tests.toy_models import toy_login_model

CMU_PASSWORD = ".tie5Roanl"


@pytest.fixture
def verifier(monkeypatch):
    with real_service(monkeypatch, toy_login_model(), history_days=1) as opened:
        yield opened


@pytest.fixture
def url(monkeypatch):
    monkeypatch.setattr(example, "account", example.Account())
    with serving(example.app) as address:
        yield address


class Login:
    def __init__(self, page, url):
        self.page, self.url, self.keyboard = page, url, Keyboard(page)

    def type(self, person):
        self.page.goto(self.url)
        self.page.focus("[name=email]")
        self.keyboard.type(person, example.EMAIL)
        self.keyboard.press("Tab")
        self.keyboard.type(person, example.PASSWORD)
        return self

    def autofill_address(self):
        """Chromium's own autofill, as if the user had chosen its suggestion."""
        self.page.goto(self.url)
        send = self.keyboard.session.send
        field = send("Runtime.evaluate", {"expression": "document.forms[0].email"})["result"]
        node = send("DOM.describeNode", {"objectId": field["objectId"]})["node"]["backendNodeId"]
        address = {"fields": [{"name": "EMAIL_ADDRESS", "value": example.EMAIL}]}
        send("Autofill.enable")
        # The browser finds the form a moment after the page loads.
        for _ in range(50):
            send("Autofill.trigger", {"fieldId": node, "address": address})
            self.page.wait_for_timeout(100)
            if self.page.locator(":autofill").count():
                break
        expect(self.page.locator("[name=email]:autofill")).to_have_value(example.EMAIL)
        self.page.focus("[name=password]")

    def give_code(self, code):
        self.page.fill("[name=code]", code)
        return self.send()

    def send(self):
        with self.page.expect_navigation():
            self.page.click("button")
        assert API_KEY not in self.page.content()
        return self.page.inner_text("h1")


def codes(capsys):
    return re.findall(r"code for \S+ (\d{6})", capsys.readouterr().out)


def test_overlapping_logins_enrol_the_owner_alone(page, url, verifier, capsys):
    owner, thief = Login(page, url), Login(page.context.new_page(), url)
    assert [owner.type(OWNER).send(), thief.type(GUEST).send()] == ["One more step"] * 2
    own_code, newest = codes(capsys)
    assert (owner.give_code(newest), enrolled(verifier)) == ("Wrong code", {})
    assert owner.give_code(own_code) == "Welcome"
    assert enrolled(verifier) == {"email": 1, "password": 1}
    assert thief.type(GUEST).send() == "One more step"
    expect(thief.page.locator("body")).to_contain_text("no_match")


def test_a_double_click_is_one_login_with_its_typing(page, url, verifier, capsys):
    login = Login(page, url)
    login.type(OWNER).send()
    login.give_code(*codes(capsys))
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.post_data))
    x, y, *_ = login.type(OWNER).page.locator("button").bounding_box().values()
    # The server cannot answer the first click before the second.
    with example.account.lock:
        for _ in range(2):
            with page.expect_request("**/login"):
                page.mouse.click(x + 5, y + 5)
    expect(page.locator("h1")).to_have_text("Welcome back")
    assert (len(sent), len(set(sent)), len(verifier.history(example.USER_ID))) == (2, 1, 1)


def test_a_password_manager_s_login_gets_the_code(browser, url, verifier, capsys, tmp_path):
    with with_saved_password(browser, tmp_path, url, example.EMAIL, example.PASSWORD) as profile:
        login = Login(profile.pages[0], url)

        def arrive():
            login.page.goto(url)
            expect(login.page.locator("input:autofill")).to_have_count(2)

        arrive()
        assert (login.send(), login.give_code(*codes(capsys))) == ("One more step", "Welcome")
        assert not enrolled(verifier)

        # Typing the password over the filled one counts.
        arrive()
        login.page.click("[name=password]", click_count=3)
        login.keyboard.type(OWNER, example.PASSWORD)
        assert (login.send(), login.give_code(*codes(capsys))) == ("One more step", "Welcome")
        assert enrolled(verifier) == {"password": 1}


def test_cmu_s_timings_score_as_in_the_library(page, url, data, cli, capsys, monkeypatch, tmp_path):
    """A filled address and a password of ten characters, with the bundled model."""
    assert cli("prepare", "cmu", data / "cmu", tmp_path / "cmu.parquet").returncode == 0
    owner, *others = read_sessions(tmp_path / "cmu.parquet").values()
    enrolment, genuine, impostors = owner[210:213], owner[250:253], [each[0] for each in others[:3]]
    example.account.password, model, login = CMU_PASSWORD, load_model(), Login(page, url)

    def replay(entry):
        login.autofill_address()
        login.keyboard.play(entry, CMU_PASSWORD)
        return login.send()

    def keyless(entry):
        return Sample(entry.press[:10], entry.release[:10], fixed_text="password")

    # Learning would move the template that the library's scores are compared on.
    with real_service(monkeypatch, model, history_days=1, adapt=False) as verifier:
        assert replay(enrolment[0][:10]) == "One more step"
        assert login.give_code(*codes(capsys)) == "Welcome"
        verifier.enrol(example.USER_ID, map(keyless, enrolment[1:]))
        titles = [replay(entry[:10]) for entry in genuine + impostors]
        scores = [each.score for each in reversed(verifier.history(example.USER_ID))]
        assert enrolled(verifier) == {"password": 3}
    template = model.enrol(list(map(keyless, enrolment)))
    expected = [model.score(template, keyless(entry)) for entry in genuine + impostors]
    assert scores == pytest.approx(expected, abs=0.1)
    assert titles[:3].count("Welcome back") >= 2
    assert titles[3:] == ["One more step"] * 3
