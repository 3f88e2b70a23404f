"""`site` types in Chromium and in Firefox. `form` is in Chromium alone, which can time events.

Events are trusted ones from the browser, except where a test says that it cannot make them.
"""

import pytest

from examples.drive_browser import serving
from keygait.service.recorder import recorder_script
from tests.browser import browser  # noqa: F401
from tests.firefox import find_firefox, firefox_page
from tests.service.static.form import Form
from tests.service.static.site import APP, Site

FORM = """
<form><input id=name><input id=secret type=password><input id=card autocomplete=cc-number>
<textarea id=essay></textarea><div id=rich contenteditable></div><button id=go type=button>
</button><input id=tick type=checkbox></form><input id=outside><iframe></iframe>"""


@pytest.fixture(scope="module")
def shared_page(browser):  # noqa: F811
    return browser.new_page()


@pytest.fixture
def form(shared_page):
    shared_page.set_content(FORM)
    shared_page.evaluate(
        """async (source) => {
            const url = URL.createObjectURL(new Blob([source], {type: "text/javascript"}));
            window.record = (await import(url)).record;
            window.errors = [];
            window.onerror = (message) => errors.push(message);
        }""",
        recorder_script(),
    )
    form = Form(shared_page)
    form.record()
    shared_page.focus("#name")
    yield form
    form.keyboard.session.detach()
    assert shared_page.evaluate("errors") == []


@pytest.fixture(scope="module")
def app():
    return APP


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def either_page(request, app):
    with serving(app) as url:
        if request.param == "chromium":
            page = request.getfixturevalue("browser").new_page()
            page.goto(url)
            yield page
        else:
            if not find_firefox():
                pytest.skip("no firefox on PATH")
            with firefox_page() as page:
                page.goto(url)
                yield page


@pytest.fixture
def site(either_page):
    yield Site(either_page)
    assert either_page.evaluate("errors.splice(0)") == []
