"""The console: its guards over HTTP, and its use in Chromium."""

import re

import pytest
from fastapi.testclient import TestClient

from keygait import Verifier
from keygait.service.app import create_app
from keygait.service.console import session, simulation
from keygait.verifier import UnknownPersonError
from tests.service.clients import API_KEY, AUTHORIZED, opened
from tests.stores import STRANGER, enrolment
from tests.toy_models import toy_model
from tests.typists import typing

MARKUP = '<img src=x onerror="document.title=1">\n& ../?#'
KEYS = {"admin": ["key-for-ops"], "decide": ["key-for-app"]}


@pytest.fixture
def verifier():
    with Verifier("sqlite://", toy_model(), throttle=True, history_days=30) as made:
        made.enrol("ann", enrolment())
        yield made


@pytest.fixture
def client(verifier):
    with TestClient(create_app(verifier, API_KEY, keys=KEYS)) as made:
        yield made


def sign_in(client, key="key-for-ops"):
    return client.post("/console/sign-in", data={"key": key})


def token_of(answer):
    return re.search(r'name="token" value="(\w+)"', answer.text)[1]


def test_no_page_opens_without_an_admin_key(client):
    pages = ["", "/decisions", "/people", "/person", "/export", "/erase", "/audit"]
    for path in pages:
        url = f"/console{path}?name=ann"
        assert client.get(url).status_code == 401
        assert client.get(url, headers={"Authorization": "Bearer key-for-app"}).status_code == 403
        assert client.get(url, headers=AUTHORIZED).status_code == 200
    assert [sign_in(client, key).status_code for key in ("", "wrong", "key-for-app")] == [
        401,
        401,
        403,
    ]
    assert not client.cookies


def test_a_session_ends_with_its_time_its_key_or_a_change_to_its_cookie(client, verifier, wait):
    cookie = sign_in(client).history[0].headers["set-cookie"]
    assert all(part in cookie for part in ("HttpOnly", "SameSite=strict"))
    value = client.cookies[session.COOKIE]

    def status(keys, value):
        replica = TestClient(create_app(verifier, keys=keys), cookies={session.COOKIE: value})
        return replica.get("/console").status_code

    assert status(KEYS, value) == 200
    assert status({"admin": ["the-next-key"], "decide": ["key-for-ops"]}, value) == 401
    assert status(KEYS, f"9{value}") == status(KEYS, "x.y") == 401
    wait(session.SESSION_SECONDS + 1)
    assert status(KEYS, value) == 401


@pytest.mark.parametrize("headers", [{}, AUTHORIZED], ids=["cookie", "proxy"])
def test_only_the_consoles_own_form_erases(client, verifier, headers):
    others = {"token": token_of(sign_in(client))}
    client.cookies.clear()
    client.headers.update(headers)
    form = {"token": token_of(client.get("/console") if headers else sign_in(client))}
    url = "/console/erase?name=ann"
    refused = [
        client.post(url),
        client.post(url, data=others),
        client.post(url, data=form, headers={"Sec-Fetch-Site": "same-site"}),
        client.post(url, data=form, headers={"Origin": "http://elsewhere.test"}),
        client.post(f"{url}&devise=touch", data=form),
        client.post(f"{url}&fixed_text=", data=form),
        client.post(url, data=form | {"device": "touch"}),
    ]
    assert [each.status_code for each in refused] == [403] * 4 + [422] * 3
    assert verifier.person("ann").samples["physical"] == 5
    assert "was erased" in client.post(url, data=form).text
    assert not verifier.people()


def test_one_profile_can_be_erased(client, verifier):
    verifier.enrol("ann", enrolment(device="touch"))
    form = {"token": token_of(sign_in(client))}
    page = client.get("/console/person?name=ann").text
    (query,) = re.findall(r'erase(\?name=ann&amp;device=touch[^"]*)', page)
    client.post(f"/console/erase{query.replace('&amp;', '&')}", data=form).raise_for_status()
    assert verifier.person("ann").samples == {"physical": 5, "touch": 0}


def test_bad_addresses_get_a_page_that_explains(client):
    sign_in(client)
    for path, status in {"?days=x": 422, "/person?name=bob": 404, "/audit?since=x": 422}.items():
        answer = client.get(f"/console{path}")
        assert (answer.status_code, "That did not work" in answer.text) == (status, True)


def press(page, label):
    """Reach a link or a button with Tab alone, and follow it."""
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent").startswith(label):
            with page.expect_navigation():
                page.keyboard.press("Enter")
            return
    pytest.fail(f"Tab does not reach {label}")


def enter_key(page):
    page.locator("input:focus").wait_for()
    page.keyboard.type(API_KEY)
    press(page, "Sign in")


def test_an_operator_unlocks_and_erases_by_keyboard_and_the_name_stays_text(page, verifier):
    verifier.enrol(MARKUP, enrolment())
    for number in range(5):
        verifier.verify(MARKUP, typing(STRANGER, number))
    with opened(page, create_app(verifier, API_KEY), "/console"):
        enter_key(page)
        assert "Simulated" not in page.inner_text("main")
        assert page.locator(".tile .value").all_inner_texts() == ["2", "5", "0%", "100%", "0%"]
        press(page, "<img")
        assert page.inner_text("h1") == MARKUP.replace("\n", "\\n") + " Throttled"
        assert page.locator("main img").count() == 0
        assert page.locator("td .badge").all_inner_texts() == ["No match"] * 5
        press(page, "Unlock")
        assert verifier.person(MARKUP).failures == 0
        press(page, "Erase this person")
        press(page, "Erase")
        with pytest.raises(UnknownPersonError):
            verifier.person(MARKUP)
        page.fill("[name=find]", "an")
        press(page, "Find")
        assert page.locator("td a").all_inner_texts() == ["ann"]
        press(page, "Sign out")
        assert page.inner_text("h1") == "Sign in to the console"


def test_simulated_traffic_fills_every_page_and_is_labelled(page):
    clock = simulation.Clock()
    with Verifier("sqlite://", toy_model(), history_days=90, clock=clock) as verifier:
        simulation.simulate(verifier, clock, people=6)
        with opened(page, create_app(verifier, API_KEY, simulated=True), "/console"):
            enter_key(page)
            assert page.locator(".chart").first.locator("rect").count() > 20
            for section in ("Decisions", "People", "Audit"):
                press(page, section)
                assert page.inner_text(".simulated").startswith("Simulated traffic.")
            page.get_by_role("heading", name="Keyboard, free typing").wait_for()
