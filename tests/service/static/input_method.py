"""Compositions as an input method makes them, which each browser takes for real ones."""

import json

from tests.firefox import FirefoxPage

_GECKO = """{
    window.processor ??= Cc["@mozilla.org/text-input-processor;1"]
        .createInstance(Ci.nsITextInputProcessor);
    processor.beginInputTransactionForTests(window);
    const [text, code, commits] = %s;
    const key = code && new KeyboardEvent("", { key: "Process", code, keyCode: 229 });
    if (commits) {
        processor.commitCompositionWith(text, key);
    } else {
        processor.setPendingCompositionString(text);
        processor.appendClauseToPendingComposition(text.length, processor.ATTR_RAW_CLAUSE);
        processor.setCaretInPendingComposition(text.length);
        processor.flushPendingComposition(key);
    }
    null;
}"""


def compose(page, text, code=None, commits=False):
    """Make `text` the composition, by the key at `code` or by none, and maybe commit it."""
    if isinstance(page, FirefoxPage):
        page.evaluate_in_browser_window(_GECKO % json.dumps([text, code, commits]))
        return
    session = page.context.new_cdp_session(page)
    key = {"key": "Process", "code": code, "windowsVirtualKeyCode": 229}
    if code:
        session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", **key})
    if commits:
        session.send("Input.insertText", {"text": text})
    else:
        caret = {"selectionStart": len(text), "selectionEnd": len(text)}
        session.send("Input.imeSetComposition", {"text": text, **caret})
    if code:
        session.send("Input.dispatchKeyEvent", {"type": "keyUp", **key})
    session.detach()
