"""Type in Chromium with exact timing, for the browser tests and the README's screenshot."""

import itertools
import shutil
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from playwright.sync_api import Browser, BrowserContext, Page, sync_playwright
from starlette.types import ASGIApp

from examples.make_typists import type_text
from keygait.keystrokes.sample import Device, Sample

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    # Chromium would otherwise ask its maker's servers about each form.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
_CONTROL = 2
_NAMED = {32: (" ", "Space"), 50: ("@", "Digit2"), 188: (",", "Comma"), 190: (".", "Period")}


def find_chromium() -> str | None:
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium() -> Iterator[Browser]:
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS) as browser,
    ):
        yield browser


@contextmanager
def with_saved_password(
    browser: Browser, profile: Path, url: str, username: str, password: str
) -> Iterator[BrowserContext]:
    """A second Chromium on a new `profile`, whose own password manager fills the form at `url`."""
    with browser.browser_type.launch_persistent_context(
        profile,
        executable_path=find_chromium(),
        args=_FLAGS,
        ignore_default_args=["--enable-automation"],
    ) as context:
        (page,) = context.pages
        page.goto("chrome://password-manager")
        saved = {"url": url, "username": username, "password": password}
        page.evaluate(
            "saved => chrome.passwordsPrivate.addPassword(saved)",
            saved | {"note": "", "useAccountStore": False},
        )
        yield context


@contextmanager
def serving(app: ASGIApp, port: int = 0) -> Iterator[str]:
    """Run an application on a loopback port, by default a free one, and give its URL."""
    # The socket listens already, so a request that comes before the server is up waits for it.
    with socket.create_server(("127.0.0.1", port)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def _letter_or_digit(character: str) -> tuple[str, str]:
    return character.lower(), f"{'Digit' if character.isdigit() else 'Key'}{character}"


class Keyboard:
    """Sends trusted key events that carry their own times, so typing takes no real time."""

    def __init__(self, page: Page) -> None:
        self.page, self.session = page, page.context.new_cdp_session(page)
        self._attempts = itertools.count()
        self._restart_clock()
        # A page reads every time before its own start as zero.
        page.on("load", lambda _: self._restart_clock())

    def _restart_clock(self) -> None:
        self._origin = time.time()

    def send(
        self, kind: str, ms: float, key: str, code: str, key_code: int, **more: object
    ) -> None:
        """Send one `keyDown` or `keyUp`. `more` goes to Chromium's `Input.dispatchKeyEvent`."""
        event = {"type": kind, "key": key, "code": code, "windowsVirtualKeyCode": key_code}
        if kind == "keyDown" and len(key) == 1:
            event["text"] = key
        timestamp = self._origin + ms / 1000
        self.session.send("Input.dispatchKeyEvent", {**event, "timestamp": timestamp, **more})

    def play(self, sample: Sample, text: str | None = None) -> None:
        """Type a sample into the focused field, after what went before.

        `text` gives the characters, where they are not all lower case.
        """
        events = []
        for index, number in enumerate(sample.keys):
            key, code = _NAMED.get(number) or _letter_or_digit(chr(number))
            key = text[index] if text else key
            identity = (key, "", 229) if sample.device == "touch" else (key, code, number)
            events.append((sample.press[index], "keyDown", *identity))
            events.append((sample.release[index], "keyUp", *identity))
        for ms, kind, *identity in sorted(events):
            self.send(kind, ms, *identity)
        self._origin += max(events)[0] / 1000 + 0.2

    def type(self, person: int, text: str, device: Device = "physical") -> None:
        """Have a simulated person make a new attempt at `text`."""
        self.play(type_text(person, next(self._attempts), text, device), text)

    def press(self, key: str) -> None:
        """Press Enter, Tab or Backspace, on the same clock as the typing."""
        number = {"Enter": 13, "Tab": 9, "Backspace": 8}[key]
        self.send("keyDown", 0, key, key, number, text="\r" if key == "Enter" else "")
        self.send("keyUp", 80, key, key, number)
        self._origin += 0.3

    def paste(self, text: str) -> None:
        """Put `text` on the clipboard and press Ctrl+V."""
        self.page.context.grant_permissions(["clipboard-write"])
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        control, v = ("Control", "ControlLeft", 17), ("v", "KeyV", 86)
        self.send("keyDown", 0, *control, modifiers=_CONTROL)
        self.send("keyDown", 150, *v, modifiers=_CONTROL, text="", commands=["paste"])
        self.send("keyUp", 240, *v, modifiers=_CONTROL)
        self.send("keyUp", 300, *control)
        self._origin += 0.6
