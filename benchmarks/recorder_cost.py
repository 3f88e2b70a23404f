"""The script time that the recorder adds to a keystroke, a save and a paste in a long essay.

Run `python -m benchmarks.recorder_cost`. It needs Chromium.
"""

from examples.drive_browser import chromium, serving
from tests.service.static.site import APP, Site

KEYSTROKES = 200
# An essay's worth of changes, with a correction in every tenth word.
_WRITE = """(length) => {
    const field = document.getElementById("essay"), listeners = {};
    field.addEventListener = (type, listener) => (listeners[type] = listener);
    const scratch = { value: "" };
    window.recorder = record(field, { resume: { edits: 0 }, text: () => scratch.value });
    const send = (type, more) => listeners[type]({
        type, isTrusted: true, timeStamp: performance.now(), composedPath: () => [field], ...more,
    });
    window.press = (key) => {
        send("keydown", { key, code: "KeyA", keyCode: 65 });
        send("beforeinput", { inputType: "insertText", data: key[1] ? null : key });
        scratch.value = key[1] ? scratch.value.slice(0, -1) : scratch.value + key;
        send("input");
    };
    window.paste = (text) => {
        send("beforeinput", { inputType: "insertFromPaste", data: text });
        scratch.value += text;
        send("input");
    };
    window.letter = () => "abcdefghijklmnopqrstuvwxyz     "[Math.floor(Math.random() * 31)];
    for (let count = 1; scratch.value.length < length; count += 1) {
        press(count % 50 ? letter() : "Backspace");
    }
    recorder.takeNew();
}"""
_STEPS = {
    "keystroke": (KEYSTROKES, "press(letter())"),
    "25 keystrokes and a takeNew": (20, "for (let n = 25; n--;) press('a'); recorder.takeNew()"),
    "paste of 2,000": (3, "paste(Array.from({ length: 2000 }, letter).join(''))"),
}


def main() -> None:
    with serving(APP) as url, chromium() as browser:
        for length in (1_000, 10_000, 30_000):
            page = browser.new_page()
            page.goto(url)
            Site(page).run("main.innerHTML = '<textarea id=essay></textarea>'")
            page.evaluate(_WRITE, length)
            session = page.context.new_cdp_session(page)
            session.send("Performance.enable", {"timeDomain": "threadTicks"})
            for name, (count, step) in _STEPS.items():
                before = _busy_ms(session)
                page.evaluate(f"for (let count = {count}; count--;) {{ {step} }}")
                cost = (_busy_ms(session) - before) / count
                print(f"{length:>6,} characters, {name}: {cost:.2f} ms of CPU")


def _busy_ms(session) -> float:
    metrics = session.send("Performance.getMetrics")["metrics"]
    return 1000 * next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


if __name__ == "__main__":
    main()
