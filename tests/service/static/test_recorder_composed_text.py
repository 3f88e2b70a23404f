"""On-screen keyboards, input methods and text that arrives without keys."""

import pytest

from tests.service.static.form import ANDROID, A, H, T
from tests.service.static.site import runs


def test_android_keyboard_takes_the_key_from_a_one_letter_change(form):
    for ms, text in ((0, "h"), (200, " "), (400, "ж"), (600, "😀")):
        form.down(ms, ANDROID)
        form.page.keyboard.insert_text(text)
        form.up(ms + 2, ANDROID)
    form.down(800, ANDROID, commands=["deleteBackward"])
    form.up(802, ANDROID)
    assert form.strokes() == [
        (key, ms, None) for key, ms in ((72, 0), (32, 200), (None, 400), (None, 600), (8, 800))
    ]
    assert form.sample()["device"] == "touch"


@pytest.mark.parametrize("with_key_events", [True, False])
def test_android_composition_is_one_keystroke_a_tap(form, with_key_events):
    for index, word in enumerate(("h", "hi", "h")):
        if with_key_events:
            form.down(170 * index, ANDROID)
        form.compose(word)
        if with_key_events:
            form.up(170 * index + 2, ANDROID)
    form.page.keyboard.insert_text("h")  # commits the word
    assert form.sample()["keys"] == [72, 73, 8]
    assert form.sample()["device"] == "touch"


def test_android_space_that_ends_a_word_is_one_keystroke(form):
    for ms, change, text in (
        (0, form.compose, "h"),
        (170, form.compose, "hi"),
        (400, form.page.keyboard.insert_text, "hi"),
        (403, form.page.keyboard.insert_text, " "),
    ):
        form.down(ms, ANDROID)
        change(text)
        form.up(ms + 2, ANDROID)
    assert form.strokes() == [(72, 0, None), (73, 170, None), (32, 400, None)]


def test_android_swipe_adds_nothing_though_it_sends_keydowns(form):
    for ms, change, text in (
        (0, form.page.keyboard.insert_text, "hello"),
        (900, form.page.keyboard.insert_text, " "),
        (903, form.compose, "world"),
    ):
        form.down(ms, ANDROID)
        change(text)
        form.up(ms + 2, ANDROID)
    assert form.page.input_value("#name") == "hello world"
    assert form.sample() is None


@pytest.mark.parametrize(("hold", "device", "release"), [(4, "touch", None), (80, "physical", 80)])
def test_ios_keyboard_is_told_from_a_real_one_on_the_same_screen(form, hold, device, release):
    form.keyboard.session.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    form.tap(0, A, hold)
    assert form.strokes() == [(65, 0, release)]
    assert form.sample()["device"] == device


def test_ios_letters_that_name_no_key_are_touch(form):
    form.keyboard.session.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    form.tap(0, ("ж", "", 0), 4)
    assert form.strokes() == [(None, 0, None)]
    assert form.sample()["device"] == "touch"


def test_ime_pairs_by_code(form):
    form.down(0, ("Process", "KeyN", 229))
    form.compose("n")
    form.down(50, ("Process", "KeyI", 229))
    form.compose("に")
    form.up(70, ("n", "KeyN", 78))
    form.up(120, ("i", "KeyI", 73))
    form.page.keyboard.insert_text("に")  # Safari ends the composition before the final Enter
    form.down(300, ("Enter", "Enter", 229))
    form.up(360, ("Enter", "Enter", 13))
    assert form.strokes() == [(78, 0, 70), (73, 50, 120), (13, 300, 360)]
    assert form.sample()["device"] == "physical"


def test_composition_reported_before_its_keydown_counts_once(form):
    form.compose("n")
    form.tap(0, ("Process", "KeyN", 229), 70)
    assert form.strokes() == [(78, 0, 70)]


def test_dead_key_is_two_keystrokes(form):
    form.down(0, ("Dead", "Quote", 229))
    form.compose("´")  # noqa: RUF001
    form.up(60, ("Dead", "Quote", 222))
    form.tap(150, ("é", "KeyE", 69), 60)
    assert form.strokes() == [(222, 0, 60), (69, 150, 210)]


def test_autofill_s_events_without_a_key_are_ignored(form):
    form.tap(0, ("", "", 0))
    # Autofill's are trusted plain Events, which only a direct call to the listener can stand for.
    sample = form.page.evaluate(
        """() => {
            const field = document.getElementById("name"), listeners = {};
            const keep = (type, listener) => (listeners[type] = listener);
            field.addEventListener = window.addEventListener = keep;
            const recorder = record(field);
            delete window.addEventListener;
            for (const type of ["keydown", "keyup"]) {
                listeners[type]({type, isTrusted: true, composedPath: () => [field]});
            }
            return recorder.sample();
        }"""
    )
    assert sample is None
    assert form.sample() is None


def test_paste_autocorrect_and_swipe_add_nothing(form):
    form.page.keyboard.insert_text("hello")
    form.compose("world")
    form.page.keyboard.insert_text("world")
    form.down(0, ("", "", 0), commands=["selectAll", "copy", "paste", "paste"])
    assert form.page.input_value("#name") == "helloworld" * 2
    assert form.sample() is None


def test_the_final_text_of_an_input_method_keeps_the_keys_that_spelt_it(form):
    form.record("{finalText: true}")
    for index, (code, text) in enumerate((("KeyN", "n"), ("KeyI", "ni"), ("Space", "你"))):
        form.down(150 * index, ("Process", code, 229))
        form.compose(text)
    form.page.keyboard.insert_text("你")
    form.page.evaluate("frames[0].focus()")
    assert form.strokes() == [(78, 0, None), (73, 150, None), (32, 300, None)]
    assert form.sample().keys() == {"press_ms", "release_ms", "keys", "device", "edits"}
    assert form.sample()["device"] == "physical"


def test_a_word_composed_on_android_is_a_fixed_text_and_a_swiped_one_is_not(form):
    form.record("{fixedText: true}")
    for index, word in enumerate(("h", "hx", "h", "hi")):
        form.down(170 * index, ANDROID)
        form.compose(word)
        form.up(170 * index + 2, ANDROID)
    form.page.keyboard.insert_text("hi")
    assert form.strokes() == [(72, 0, None), (73, 510, None)]
    assert form.sample()["fixed_text"] == ["name"] * 2
    form.down(900, ANDROID)
    form.compose("there")
    assert form.sample() is None


def test_a_letter_with_an_accent_is_one_keystroke_of_a_fixed_text(form):
    form.record("{fixedText: true}")
    form.down(0, ("Dead", "Quote", 229))
    form.compose("^")
    form.up(60, ("Dead", "Quote", 222))
    form.down(150, ("Process", "KeyE", 229))
    form.page.keyboard.insert_text("ê")
    form.up(210, ("e", "KeyE", 69))
    form.tap(300, A)
    assert form.strokes() == [(69, 0, 60), (65, 150, 230)]


def story(form):
    return runs(form.sample(), form.page.evaluate("recorder.text()"))


def test_a_swiped_word_is_typed_and_a_phrase_from_the_keyboard_s_clipboard_is_not(form):
    for ms, text in ((0, "a"), (300, " swiped"), (600, " from a clip")):
        form.down(ms, ANDROID)
        form.page.keyboard.insert_text(text)
        form.up(ms + 2, ANDROID)
    assert story(form) == [("typed", "a swiped"), ("pasted", " from a clip")]


@pytest.mark.parametrize("composed", [False, True])
def test_an_accent_chosen_with_the_mouse_is_no_paste(form, composed):
    form.tap(0, A)
    form.page.evaluate("document.activeElement.select(); new Promise((r) => setTimeout(r, 300))")
    if composed:
        form.compose("à")
    form.page.keyboard.insert_text("à")
    assert story(form) in ([("typed", "à")], [("corrected", "à")])


def test_keys_that_an_input_method_injects_are_no_keystrokes_and_their_text_is_typed(form):
    form.tap(0, H)
    form.tap(150, A)
    form.down(300, ("Backspace", "Backspace", 8))
    form.up(300.4, ("Backspace", "Backspace", 8))
    form.tap(301, ("á", "", 231), hold=0.4)
    form.tap(450, T)
    assert (form.sample()["keys"], story(form)) == ([72, 65, 84], [("typed", "hát")])


def test_safari_s_late_commit_is_typing_with_its_keys(form):
    """Only Safari makes these events, so they go straight to the recorder's listeners."""
    sample, text = form.page.evaluate(
        """async () => {
            const field = document.getElementById("essay"), listeners = {};
            field.addEventListener = (type, listener) => (listeners[type] = listener);
            const recorder = record(field, {finalText: true});
            const send = (type, more) => listeners[type]({
                type, isTrusted: true, timeStamp: performance.now(), composedPath: () => [field],
                ...more,
            });
            const edit = (inputType, data, code) => {
                send("beforeinput", {inputType, data});
                field.value = data ?? "";
                send("input", {inputType, data});
                if (inputType === "insertFromComposition") send("compositionend");
                if (code) send("keydown", {key: "Process", code, keyCode: 229, isComposing: true});
            };
            send("compositionstart", {data: ""});
            edit("insertCompositionText", "n", "KeyN");
            await new Promise((done) => setTimeout(done, 100));
            edit("insertCompositionText", "n h", "KeyH");
            await new Promise((done) => setTimeout(done, 400));
            edit("deleteCompositionText", null);
            edit("insertFromComposition", "你好", "Space");
            return [recorder.sample(), recorder.text()];
        }"""
    )
    assert (set(sample["keys"]), runs(sample, text)) == ({78, 72}, [("typed", "你好")])


def test_text_dragged_within_the_field_is_moved(form):
    form.page.focus("#essay")
    for index, key in enumerate((H, H, H, A, A, A, T)):
        form.tap(150 * index, key)
    form.page.evaluate("essay.setSelectionRange(0, 3)")
    box, mouse = form.page.locator("#essay").bounding_box(), form.page.mouse
    mouse.move(box["x"] + 12, box["y"] + 10)
    mouse.down()
    mouse.move(box["x"] + 120, box["y"] + 10, steps=4)
    mouse.up()
    assert story(form) == [("typed", "aaathhh")]


def test_dropped_text_is_a_paste(form):
    form.tap(0, A)
    box = form.page.locator("#essay").bounding_box()
    data = {"items": [{"mimeType": "text/plain", "data": "dropped"}], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        place = {"x": box["x"] + 10, "y": box["y"] + 10}
        form.keyboard.session.send("Input.dispatchDragEvent", {"type": step, "data": data, **place})
    assert [characters for _, characters in form.sample()["pastes"]] == [7]


def test_an_edit_context_editor_gives_keystrokes_compositions_and_pastes(form):
    form.page.keyboard.insert_text("four")
    form.down(0, ("", "", 0), commands=["selectAll", "copy"])
    form.page.evaluate(
        """() => {
            const editor = document.forms[0].appendChild(document.createElement("canvas"));
            editor.editContext = new EditContext();
            editor.focus();
            recorder.take();
        }"""
    )
    form.tap(0, A)
    form.down(200, ANDROID)
    form.compose("h")
    form.up(202, ANDROID)
    form.page.keyboard.insert_text("h")
    form.down(400, ("", "", 0), commands=["paste"])
    # Such editors swap the lines in their context as the caret moves.
    form.page.evaluate("document.activeElement.editContext.updateText(0, 2, 'another line')")
    assert form.strokes() == [(65, 0, 80), (72, 200, None)]
    assert [characters for _, characters in form.sample()["pastes"]] == [4]
