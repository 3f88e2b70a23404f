"""The console in Chromium and Firefox, and behind a proxy."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

from examples.drive_browser import serving
from keygait import Verifier
from keygait.service.app import create_app
from keygait.service.console import simulation
from keygait.verifier import UnknownPersonError
from tests.firefox import find_firefox, firefox_page
from tests.service.clients import API_KEY, opened
from tests.stores import STRANGER, enrolment, only_sqlite
from tests.toy_models import toy_model
from tests.typists import typing

MARKUP = '<img src=x onerror="document.title=1">\n& ../?#'
NGINX = """
daemon off; master_process off; pid pid; events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {
        listen 127.0.0.1:PORT ssl; ssl_certificate tls.pem; ssl_certificate_key tls.key;
        location /typing/ { proxy_pass SERVICE/; proxy_set_header Host $http_host; }
    }
}
"""


@pytest.fixture
def verifier(open_verifier):
    made = open_verifier(history_days=30)
    made.enrol("ann", enrolment())
    return made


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


@only_sqlite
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
            for section in ("Decisions", "People", "Activity", "Audit"):
                press(page, section)
                assert page.inner_text(".simulated").startswith("Simulated traffic.")
            page.get_by_role("heading", name="Keyboard, free typing").wait_for()


@only_sqlite
def test_a_phone_shows_why(page, verifier):
    verifier.verify("ann", typing(STRANGER, 0))
    page.set_viewport_size({"width": 360, "height": 640})
    with opened(page, create_app(verifier, API_KEY), "/console/decisions"):
        enter_key(page)
        box = page.get_by_text("The rhythm is unlike").bounding_box()
        assert (
            box["x"] + box["width"] <= page.evaluate("document.documentElement.scrollWidth") == 360
        )


@contextmanager
def tls_proxy(service, folder):
    """nginx, which ends TLS and strips a prefix that the service never learns of."""
    nginx = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if not (nginx and shutil.which("openssl")):
        pytest.skip("no nginx or no openssl on PATH")
    certify = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout tls.key -out tls.pem"
    )
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "nginx.conf").write_text(NGINX.replace("PORT", str(port)).replace("SERVICE", service))
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        try:
            while not listens(port):
                assert proxy.poll() is None
                time.sleep(0.05)
            yield f"https://127.0.0.1:{port}/typing"
        finally:
            proxy.kill()


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def test_behind_a_tls_proxy_with_a_prefix(browser, verifier, tmp_path):
    with (
        serving(create_app(verifier, API_KEY)) as service,
        tls_proxy(service, tmp_path) as url,
        browser.new_context(ignore_https_errors=True) as context,
    ):
        page, missing = context.new_page(), []
        page.on("response", lambda answer: answer.status == 404 and missing.append(answer.url))
        page.goto(f"{url}/console/person/?name=ann")
        enter_key(page)
        (cookie,) = context.cookies()
        assert (cookie["secure"], cookie["path"]) == (True, "/typing/console")
        press(page, "Erase this person")
        press(page, "Erase")
        assert (page.url, verifier.people()) == (f"{url}/console/people", [])
        assert "was erased" in page.inner_text("main")
        press(page, "Sign out")
        context.add_cookies([cookie])
        assert page.goto(f"{url}/console").status == 401
    assert not missing


@only_sqlite
def test_an_operator_signs_in_erases_and_signs_out_in_firefox(verifier):
    if not find_firefox():
        pytest.skip("no firefox on PATH")

    def follow(selector, expected):
        page.focus(selector)
        page.keyboard.press("Enter")
        for _ in range(600):
            with suppress(RuntimeError):  # The page is between two documents.
                loaded = "document.readyState == 'complete' ? document.body.innerText : ''"
                if expected in page.evaluate(loaded):
                    return
            time.sleep(0.1)
        pytest.fail(f"no page said {expected!r}")

    with serving(create_app(verifier, API_KEY)) as url, firefox_page() as page:
        page.goto(f"{url}/console/person?name=ann")
        page.focus("[name=key]")
        page.keyboard.type(API_KEY)
        follow("main button", "Profiles")
        follow(".button.risky", "It cannot be undone")
        follow(".danger", "was erased")
        follow("header [method=post] button", "Sign in to the console")
    assert not verifier.people()
