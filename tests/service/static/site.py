"""A page on loopback that imports the recorder, in either browser."""

import json
import time
from itertools import groupby

from starlette.applications import Starlette
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from keygait import Sample
from keygait.keystrokes.edits import trace, utf16_length
from keygait.service.recorder import recorder_script

_PAGE = """<!doctype html><meta charset=utf-8><main></main><textarea id=clipboard></textarea>
<script type=module>
  import { record } from "/recorder.js";
  Object.assign(window, { record, main: document.querySelector("main"), errors: [] });
  addEventListener("error", ({ message }) => errors.push(message));
</script>"""

APP = Starlette(
    routes=[
        Route("/", lambda _: HTMLResponse(_PAGE)),
        Route("/recorder.js", lambda _: Response(recorder_script(), media_type="text/javascript")),
    ]
)


def runs(sample, text):
    edits = Sample.from_dict(sample).edits
    origins = [edits[index].origin for index in trace(edits)]
    assert len(origins) == utf16_length(text)
    groups = groupby(zip(origins, text, strict=True), key=lambda pair: pair[0])
    return [(origin, "".join(letter for _, letter in group)) for origin, group in groups]


class Site:
    def __init__(self, page):
        self.page, self.keyboard = page, page.keyboard

    def run(self, script):
        self.page.evaluate(f"{{ {script} }}; null")

    def show(self, html, options="", target="main"):
        """Replace the page's fields, and record them."""
        self.run("window.recorder?.stop()")
        self.run(f"main.innerHTML = {json.dumps(html)}")
        self.record(options, target)

    def record(self, options="", target="main"):
        self.run(f"window.recorder?.stop(); window.recorder = record({target}, {{{options}}})")

    def type(self, field, *parts):
        """Type each part in turn. One in angle brackets is a key or a chord."""
        if field:
            self.page.focus(f"#{field}")
        for part in parts:
            if part == "<Backspace>":
                # An instant Backspace, with letters right after it, is an input method's.
                self.keyboard.down("Backspace")
                time.sleep(0.01)
                self.keyboard.up("Backspace")
            elif part.startswith("<"):
                self.keyboard.press(part[1:-1])
            else:
                self.keyboard.type(part)

    def copy(self, text):
        self.run(f"clipboard.value = {json.dumps(text)}")
        self.type("clipboard", "<Control+a>", "<Control+c>")

    def sample(self):
        return self.page.evaluate("recorder.sample()")

    def keys(self):
        """The recorded keys as characters, with a dot for an unknown one."""
        return "".join(chr(key).lower() if key else "." for key in self._list("keys"))

    def labels(self):
        return self._list("fixed_text")

    def pasted(self):
        return [characters for _, characters in self._list("pastes")]

    def story(self):
        """The text as runs of (origin, text), read from the edits as a review reads them."""
        return runs(*self.page.evaluate("[recorder.sample(), recorder.text()]"))

    def field(self, name):
        """What the recorder says of one field."""
        found = f"recorder.fields().find(({{ field }}) => field.id === '{name}')"
        return self.page.evaluate(f"({{ ...{found}, field: null }})")

    def _list(self, name):
        return (self.sample() or {}).get(name, [])
