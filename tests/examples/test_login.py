"""The login example's back end, against a real service and broken ones."""

import re
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from fastapi.testclient import TestClient

from examples.login import app as example
from examples.make_typists import GUEST, OWNER, type_text
from keygait import Sample
from tests.examples.services import BROKEN_ANSWERS, broken_service, enrolled, real_service
from tests.toy_models import toy_login_model


@pytest.fixture
def verifier(monkeypatch):
    with real_service(monkeypatch, toy_login_model(), history_days=1, throttle=True) as opened:
        yield opened


class Site:
    def __init__(self, capsys):
        self.client, self.capsys, self.attempts = TestClient(example.app), capsys, count()

    def form(self, person, password=example.PASSWORD):
        typed = type_text(person, attempt := next(self.attempts), example.EMAIL + password)
        labels = ["email"] * len(example.EMAIL) + ["password"] * len(password)
        keys = typed.keys[: len(example.EMAIL)] + [None] * len(password)
        typing = Sample(typed.press, typed.release, keys, fixed_text=labels).to_json()
        return {"email": example.EMAIL, "password": password, "typing": typing, "form_id": attempt}

    def post(self, path, **form):
        """The page's title and token, and the code that was sent."""
        response = self.last = self.client.post(path, data=form)
        assert response.status_code < 500
        token = re.search(r'name="token"[^>]* value="(.*?)"', response.text)
        codes = re.findall(r"code for \S+ (\d{6})", self.capsys.readouterr().out)
        return re.search("<h1>(.*)</h1>", response.text)[1], token and token[1], *codes

    def log_in(self, person, password=example.PASSWORD):
        return self.post("/login", **self.form(person, password))

    def give(self, token, code):
        return self.post("/code", token=token, code=code)[0]

    def enrol(self, password=example.PASSWORD):
        title, token, code = self.log_in(OWNER, password)
        assert (title, self.give(token, code)) == ("One more step", "Welcome")
        return token


@pytest.fixture
def site(monkeypatch, capsys):
    monkeypatch.setattr(example, "account", example.Account())
    return Site(capsys)


def outcomes(verifier):
    return [each.outcome for each in reversed(verifier.history(example.USER_ID))]


def test_the_owner_comes_to_skip_the_code_and_a_thief_does_not(site, verifier):
    assert site.log_in(GUEST, "a wrong guess") == ("Wrong email or password", None)
    site.enrol()
    assert site.log_in(OWNER)[0] == "Welcome back"
    assert site.log_in(GUEST)[0] == "One more step"
    assert enrolled(verifier) == {"email": 1, "password": 1}


def test_a_code_finishes_only_the_login_that_asked_for_it(site, verifier):
    _, own, own_code = site.log_in(OWNER)
    _, thiefs, thiefs_code = site.log_in(GUEST)
    assert site.give(own, thiefs_code) == "Wrong code"
    assert site.give(thiefs, own_code) == "Wrong code"
    assert site.give("", thiefs_code) == "This login has ended"
    assert not enrolled(verifier)
    assert site.give(own, own_code) == "Welcome"
    assert [site.log_in(each)[0] for each in (GUEST, OWNER)] == ["One more step", "Welcome back"]


def test_mistyped_codes_leave_the_right_one_until_the_tries_run_out(site, verifier):
    _, token, code = site.log_in(OWNER)
    assert {site.give(token, wrong) for wrong in ("", "12345", "é", "<b>")} == {"Wrong code"}
    assert site.give(token, f" {code[:3]} {code[3:]}") == "Welcome"

    _, token, code = site.log_in(GUEST)
    assert [site.give(token, "wrong") for _ in range(5)][-1] == "Too many wrong codes"
    assert site.give(token, code) == "This login has ended"
    assert (enrolled(verifier)["password"], outcomes(verifier)) == (1, ["failed"])


def test_a_code_expires(site, verifier):
    site.enrol()
    _, token, code = site.log_in(GUEST)
    example.account.logins[token].started -= example.LOGIN_SECONDS
    assert site.give(token, code) == "This login has ended"
    assert (enrolled(verifier)["password"], outcomes(verifier)) == (1, ["abandoned"])


def test_a_double_submit_is_one_login_and_a_later_copy_is_a_replay(site, verifier):
    form = site.form(OWNER)
    (_, token, code), again = (site.post("/login", **form) for _ in range(2))
    assert again == ("One more step", token)
    assert [site.give(token, code) for _ in range(2)] == ["Welcome"] * 2

    form = site.form(OWNER)
    with ThreadPoolExecutor() as pool:
        pages = list(pool.map(lambda _: site.client.post("/login", data=form).text, range(2)))
    assert all("Welcome back" in each for each in pages)
    for login in example.account.logins.values():
        login.started -= example.DOUBLE_CLICK_SECONDS
    assert site.post("/login", **form)[0] == "One more step"
    assert [each.code for each in verifier.history(example.USER_ID)] == ["replay", None]


@pytest.mark.parametrize("answer", BROKEN_ANSWERS.values(), ids=BROKEN_ANSWERS)
def test_a_broken_answer_leads_to_the_code(site, monkeypatch, answer):
    with broken_service(monkeypatch, answer):
        site.enrol()


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nA: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_an_answer_that_never_ends_is_cut_off_and_its_enrolment_is_left_open(
    site, monkeypatch, start
):
    monkeypatch.setattr(example, "KEYGAIT_SECONDS", 0.2)
    with broken_service(monkeypatch, start, drip=True):
        site.enrol()
    assert "may or may not have been enrolled" in site.last.text


def test_the_address_may_have_capitals(site, verifier):
    form = site.form(OWNER) | {"email": " Someone@Example.com"}
    assert site.post("/login", **form)[0] == "One more step"


def test_a_password_changed_behind_keygaits_back_needs_the_code(site, verifier):
    site.enrol()
    example.account.password = "green door"
    assert site.log_in(OWNER, "green door")[0] == "One more step"


def test_the_code_lifts_the_throttle(site, verifier):
    site.enrol()
    for _ in range(5):
        site.log_in(GUEST)
    site.enrol()
    assert site.log_in(OWNER)[0] == "Welcome back"


def test_a_new_password_is_enrolled_afresh(site, verifier):
    token = site.enrol()
    _, waiting, code = site.log_in(GUEST)
    assert site.post("/password", token=waiting, password="a thief's")[0] == "This login has ended"
    assert site.post("/password", token=token, password="green door")[0] == "Password changed"
    assert enrolled(verifier) == {"email": 1}
    assert site.give(waiting, code) == "This login has ended"
    site.enrol("green door")
    assert site.log_in(OWNER, "green door")[0] == "Welcome back"


def test_an_old_password_is_erased_once_the_service_is_back(site, verifier, monkeypatch):
    token = site.enrol()
    with broken_service(monkeypatch, b""):
        site.post("/password", token=token, password="green door")
    site.enrol("green door")
    assert enrolled(verifier) == {"email": 2, "password": 1}


def test_shadow_mode_always_asks_for_the_code_and_reports_it(site, monkeypatch):
    with real_service(monkeypatch, toy_login_model(), shadow=True) as verifier:
        site.enrol()
        _, token, code = site.log_in(OWNER)
        assert "a match, but keygait is in shadow mode" in site.last.text
        site.give(token, code)
        (decision,) = verifier.history(example.USER_ID)
    assert (decision.decision, decision.outcome) == ("match", "passed")
