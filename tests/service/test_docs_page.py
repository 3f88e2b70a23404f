"""The API page in Chromium."""

import json

from playwright.sync_api import expect

from examples.drive_browser import Keyboard
from keygait import Verifier
from keygait.service.app import create_app
from tests.service.clients import API_KEY, opened
from tests.stores import OWNER, only_sqlite
from tests.typists import typing


def send(page, operation, name):
    route = page.locator(f"#{operation}")
    route.evaluate("details => details.open = true")
    route.locator("[name=name]").fill(name)
    route.get_by_role("button").click()
    expect(route.locator(".answer h3")).to_contain_text("Answer: 200")
    return json.loads(route.locator(".answer pre").text_content() or "null")


def test_the_examples_are_never_replays_and_a_report_is_shown_as_a_page(page):
    name = "a/b 李"
    with Verifier("sqlite://") as verifier, opened(page, create_app(verifier, API_KEY), "/docs"):
        page.fill("#key", API_KEY)
        assert [send(page, "enrol", name)["samples"] for _ in range(5)] == [1, 2, 3, 4, 5]
        assert [person.name for person in verifier.people()] == [name]
        for operation in ("verify", "verify", "auto", "watch"):
            assert send(page, operation, name)["code"] is None
        page.locator("#review").evaluate("details => details.open = true")
        page.select_option("#review [name=format]", "html")
        send(page, "review", name)
        report = page.frame_locator("#review iframe")
        expect(report.locator("h1")).to_contain_text(name)
        expect(report.locator("body")).not_to_have_css("font-family", '"Times New Roman"')


@only_sqlite
def test_the_api_page_tries_a_route_with_real_typing(page, verifier):
    with opened(page, create_app(verifier, API_KEY), "/"):
        page.focus("#typed")
        keyboard = Keyboard(page)
        keyboard.play(typing(OWNER, 10))
        keyboard.press("Enter")
        route = page.locator("#verify")
        route.locator("summary").click()
        route.locator("[name=name]").fill("ann")
        route.get_by_role("button").click()
        route.get_by_text("Answer: 401").wait_for()
        page.fill("#key", API_KEY)
        route.get_by_role("button").click()
        route.get_by_text("Answer: 200").wait_for()
        assert '"decision": "match"' in route.locator(".answer pre").inner_text()
