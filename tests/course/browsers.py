"""Chromium and Firefox behind the few calls that both drivers share."""

import json
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from examples.drive_browser import _FLAGS as FLAGS
from examples.drive_browser import find_chromium
from tests.firefox import find_firefox, firefox_page

# Only an extension can ask a browser to discard a tab.
DISCARDER = Path(__file__).parent / "discarder"


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


class Window:
    def __init__(self, page):
        self.page, self.keyboard = page, page.keyboard

    @property
    def words(self):
        return " ".join(self.page.evaluate("document.body?.innerText ?? ''").split())

    def sees(self, words):
        try:
            until(lambda: words in self.words)
        except AssertionError:
            pytest.fail(f"{words!r} is not in {self.words!r}")

    def on(self, selector, script):
        element = f"document.querySelector({json.dumps(selector)})"
        until(lambda: self.page.evaluate(f"Boolean({element})"))
        return self.page.evaluate(f"{element}{script}")

    def fill(self, name, text):
        self.on(f"[name={name}]:not([type=hidden])", ".focus()")
        self.keyboard.type(text)

    def choose(self, label):
        """Use a link or a button by keyboard."""
        find = (
            "[...document.querySelectorAll('a, button, summary')].find((each) => "
            f"each.checkVisibility() && each.textContent.includes({json.dumps(label)}))"
        )
        idle = "!document.querySelector('[aria-busy]')"
        focused = f"{idle} && ({find}?.focus(), {find} === document.activeElement)"
        until(lambda: self.page.evaluate(focused))
        self.keyboard.press("Enter")

    @property
    def text(self):
        return self.on("textarea:not([readonly])", ".value")

    def write(self, text):
        self.on("textarea:not([readonly])", ".focus()")
        self.keyboard.type(text)

    def is_saved(self):
        return self.on("[data-editor]", ".dataset.state") == "saved"


class Chromium:
    def __init__(self, context):
        self.context = context

    def open(self, url):
        page = self.context.new_page()
        page.goto(url)
        return Window(page)

    def close(self, window):
        window.page.close()

    def show(self, window):
        window.page.bring_to_front()

    def tabs(self):
        return [Window(page) for page in self.context.pages]


class Firefox:
    def __init__(self, first):
        self.first = first

    def open(self, url):
        window = self._window(self.first._call("browsingContext.create", type="tab")["context"])
        window.page.goto(url)
        return window

    def close(self, window):
        self.first._call("browsingContext.close", context=window.page._context)

    def show(self, window):
        self.first._call("browsingContext.activate", context=window.page._context)

    def tabs(self):
        found = self.first._call("browsingContext.getTree")["contexts"]
        return [self._window(each["context"]) for each in found]

    def _window(self, context):
        page = object.__new__(type(self.first))
        vars(page).update(vars(self.first), _context=context)
        page.keyboard = type(self.first.keyboard)(page)
        return Window(page)


@contextmanager
def launched(name, playwright, profile):
    if not (find_chromium() if name == "chromium" else find_firefox()):
        pytest.skip(f"no {name} on PATH")
    if name == "firefox":
        with firefox_page() as page:
            extension = {"type": "path", "path": str(DISCARDER)}
            page._call("webExtension.install", extensionData=extension)
            yield Firefox(page)
        return
    with playwright.chromium.launch_persistent_context(
        profile,
        executable_path=find_chromium(),
        args=[*FLAGS, f"--load-extension={DISCARDER}"],
        ignore_default_args=["--disable-extensions"],
    ) as context:
        yield Chromium(context)
