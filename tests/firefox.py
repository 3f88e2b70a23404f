"""Drive the system's Firefox over WebDriver BiDi, with a few of Playwright's calls.

Playwright needs a Firefox of its own build, and cannot drive Debian's.
"""

import itertools
import json
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from websockets.sync.client import connect

_KEYS = {
    "Backspace": "\ue003",
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Shift": "\ue008",
    "Control": "\ue009",
    "End": "\ue010",
    "Home": "\ue011",
    "ArrowLeft": "\ue012",
    "Delete": "\ue017",
}


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


@contextmanager
def firefox_page():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        log = Path(profile, "log")
        flags = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
        # Only Firefox's own window can stand in for an input method.
        flags.append("--remote-allow-system-access")
        with log.open("w") as output:
            process = subprocess.Popen([find_firefox(), *flags], stdout=output, stderr=output)
        try:
            with connect(f"{_address(process, log)}/session", proxy=None, max_size=None) as socket:
                yield FirefoxPage(socket)
        finally:
            process.terminate()
            process.wait()


def _address(process, log):
    deadline = time.monotonic() + 180
    while not (found := re.search(r"listening on (ws://\S+)\n", log.read_text())):
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"Firefox did not start: {log.read_text()}")
        time.sleep(0.1)
    return found[1]


class FirefoxPage:
    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count()
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]
        self.keyboard = _Keyboard(self)
        self.mouse = SimpleNamespace(click=self._click)

    def _call(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(120))).get("id") != number:
            pass
        if answer["type"] == "error":
            raise RuntimeError(f"{method}: {answer['message']}")
        return answer["result"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def reload(self):
        self._call("browsingContext.reload", context=self._context, wait="complete")

    def evaluate(self, script, context=None):
        answer = self._call(
            "script.evaluate",
            expression=f"Promise.resolve(eval({json.dumps(script)}))"
            ".then((value) => JSON.stringify(value ?? null))",
            target={"context": context or self._context},
            awaitPromise=True,
        )
        if answer["type"] == "exception":
            raise RuntimeError(answer["exceptionDetails"]["text"])
        return json.loads(answer["result"]["value"])

    def evaluate_in_browser_window(self, script):
        tree = self._call("browsingContext.getTree", **{"moz:scope": "chrome"})
        return self.evaluate(script, tree["contexts"][0]["context"])

    def _click(self, x, y):
        actions = [{"type": "pointerMove", "x": round(x), "y": round(y)}]
        actions += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        mouse = {"type": "pointer", "id": "mouse", "actions": actions}
        self._call("input.performActions", context=self._context, actions=[mouse])

    def focus(self, selector):
        self.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")

    def send_keys(self, actions):
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        self._call("input.performActions", context=self._context, actions=[keyboard])


class _Keyboard:
    def __init__(self, page):
        self._page = page

    def _send(self, *actions):
        self._page.send_keys([{"type": kind, "value": _KEYS.get(k, k)} for kind, k in actions])

    def down(self, key):
        self._send(("keyDown", key))

    def up(self, key):
        self._send(("keyUp", key))

    def press(self, chord):
        keys = chord.split("+")
        self._send(*(("keyDown", key) for key in keys), *(("keyUp", key) for key in keys[::-1]))

    def type(self, text):
        self._send(*((kind, key) for key in text for kind in ("keyDown", "keyUp")))
