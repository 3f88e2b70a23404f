"""Secrets, forms, pastes and reloads, in Chromium and in Firefox. One module starts each once."""

import pytest

from keygait import Sample

LOGIN = "<input id=email name=user type=email><input id=secret name=password type=password>"
ESSAY = "<textarea id=essay></textarea>"
RICH = "<div id=essay contenteditable><p><br></p></div>"
# Like most rich editors, it cancels the browser's edits and makes its own a moment later.
OWN_EDITS = """
    const add = (event, text) => {
        event.preventDefault();
        queueMicrotask(() => essay.append(text));
    };
    essay.onbeforeinput = (event) => add(event, event.data);
    essay.onpaste = (event) => add(event, event.clipboardData.getData("text"));
"""
PAUSE = "new Promise((done) => setTimeout(done, 300))"


def show_components(site, html, mode, options=""):
    """Put a field two shadow roots deep in `x-outer`, and record it from where it can be seen."""
    site.show(html, options)
    site.run(
        f"""const outer = main.querySelector("x-outer").attachShadow({{mode: "{mode}"}});
        outer.innerHTML = "<div></div>";
        window.root = outer.firstChild.attachShadow({{mode: "{mode}"}});
        root.innerHTML = "<input id=input>";"""
    )
    if mode == "closed":
        site.record(options, "root")
    site.run("root.firstChild.focus()")


class TestSecrets:
    @pytest.mark.parametrize(
        "html",
        [
            "<input id=it type=password>",
            "<input id=it autocomplete=one-time-code>",
            "<input id=it autocomplete=cc-csc>",
            "<input id=it autocomplete='billing CC-NUMBER'>",
            "<input id=it autocomplete=current-password>",
            "<input id=it name=userPin>",
            "<input id=it style='-webkit-text-security: disc'>",
            "<div data-keygait-secret><textarea id=it></textarea></div>",
        ],
    )
    def test_a_secret_field_gives_nothing_or_timing_alone(self, site, html):
        site.show(html)
        site.type("it", "ab")
        assert site.sample() is None
        site.record("passwords: true")
        site.type("it", "ab")
        assert site.keys() == ".."

    def test_which_other_fields_are_recorded(self, site):
        others = "<button id=go></button><input id=tick type=checkbox><input id=fixed readonly>"
        site.show(f"<input id=shipping name=passport><textarea id=long></textarea>{RICH}{others}")
        for field in ("shipping", "long", "essay", "go", "tick", "fixed"):
            site.type(field, field[0])
        assert site.keys() == "sle"

    @pytest.mark.parametrize("target", ["main", "document", "it"])
    def test_a_password_shown_before_its_first_focus(self, site, target):
        site.show("<input id=it type=password>", target=target)
        site.run("it.type = 'text'")
        site.type("it", "ab")
        assert site.sample() is None

    @pytest.mark.parametrize("root", ["main", "main.firstChild.attachShadow({mode: 'open'})"])
    def test_a_password_that_is_added_later_and_shown_at_once(self, site, root):
        site.show("")
        site.run(
            f"""main.innerHTML = "<div></div>";
            const root = {root};
            root.innerHTML = "<input type=password>";
            window.added = root.firstChild;"""
        )
        site.run("added.type = 'text'; added.focus()")
        site.type(None, "ab")
        assert site.sample() is None

    def test_a_password_in_a_closed_shadow_root(self, site):
        site.show("<div></div>")
        site.run(
            """const root = main.firstChild.attachShadow({mode: "closed"});
            root.innerHTML = "<input type=password>";
            root.firstChild.focus()"""
        )
        site.type(None, "ab")
        assert site.sample() is None

    @pytest.mark.parametrize("mode", ["open", "closed"])
    @pytest.mark.parametrize(
        "mark", ["data-keygait-secret", "autocomplete=cc-number", "name=userPin", "name=nickname"]
    )
    def test_a_mark_on_or_above_a_component_reaches_its_field(self, site, mode, mark):
        for html in (f"<x-outer {mark}></x-outer>", f"<div {mark}><x-outer></x-outer></div>"):
            show_components(site, html, mode)
            site.type(None, "ab")
            assert site.keys() == ("ab" if mark == "name=nickname" else "")

    @pytest.mark.parametrize(("mode", "target"), [("open", "main"), ("closed", "root")])
    def test_a_mark_around_a_slot_reaches_the_slotted_field(self, site, mode, target):
        site.show("<div><input id=it></div>")
        site.run(
            f"""window.root = main.firstChild.attachShadow({{mode: "{mode}"}});
            root.innerHTML = "<p data-keygait-secret><slot></slot></p>";"""
        )
        site.record(target=target)
        site.type("it", "ab")
        assert site.sample() is None

    def test_a_host_s_name_reaches_a_slotted_field_and_a_plain_wrapper_s_does_not(self, site):
        site.show("<p name=pin><input id=it></p><app-form name=pin><input id=plain></app-form>")
        site.run("main.firstChild.attachShadow({mode: 'open'}).innerHTML = '<slot></slot>'")
        site.type("it", "ab")
        site.type("plain", "cd")
        assert site.keys() == "cd"

    def test_a_closed_component_inside_an_editor_gives_nothing(self, site):
        site.show("<div contenteditable><span id=it></span></div>")
        site.run(
            """const root = it.attachShadow({mode: "closed"});
            root.innerHTML = "<input type=password>";
            root.firstChild.focus()"""
        )
        site.type(None, "ab")
        assert site.sample() is None

    def test_a_secret_is_in_no_edit_and_no_text(self, site):
        site.show(ESSAY + "<input id=it>")
        site.type("it", "hunter")
        site.type("essay", "ab")
        site.run("it.type = 'password'")
        assert sum(edit["inserted"] for edit in site.sample()["edits"]) == 2
        assert site.page.evaluate("recorder.text()") == "ab"

    def test_a_password_that_was_on_show_until_it_was_typed(self, site):
        site.show("<input id=it>", "passwords: true")
        site.type("it", "ab")
        site.run("it.type = 'password'")
        assert site.keys() == ".."

    def test_a_key_whose_letter_the_page_sends_to_a_password(self, site):
        site.show("<input id=it><input id=next type=password>")
        site.run("it.onkeydown = () => next.focus()")
        site.type("it", "a")
        assert (site.page.evaluate("next.value"), site.sample()) == ("a", None)

    def test_key_codes_can_be_left_out(self, site):
        site.show(ESSAY, "keys: false")
        site.type("essay", "ab")
        assert site.keys() == ".."


class TestForms:
    def test_each_field_is_a_fixed_text_of_one_keystroke_a_character(self, site):
        site.show(LOGIN, "fixedText: true")
        site.type("email", "al", "<Tab>", "<Shift+P>", "ix", "<Backspace>", "n", "<Enter>")
        assert site.keys() == "al..."
        assert site.labels() == ["user"] * 2 + ["password"] * 3
        assert list(Sample.from_dict(site.sample()).parts()) == ["user", "password"]

    def test_fields_in_another_order_with_a_look_at_the_password(self, site):
        site.show(LOGIN, "fixedText: true")
        site.type("secret", "a")
        site.run("secret.type = 'text'")
        site.type("email", "al")
        site.type("secret", "<End>", "b")
        assert (site.keys(), site.labels()) == (".al.", ["password", "user", "user", "password"])

    def test_a_password_shown_in_a_second_field(self, site):
        site.show(LOGIN + "<input id=shown>", "fixedText: true")
        site.type("secret", "ab")
        site.run("shown.value = secret.value; secret.remove()")
        site.type("shown", "<End>", "cd")
        assert (site.keys(), site.labels()) == ("....", ["password"] * 4)

    @pytest.mark.parametrize("mode", ["open", "closed"])
    @pytest.mark.parametrize(
        "html",
        [
            "<x-outer name=user></x-outer>",
            "<x-outer name=other data-keygait-label=user></x-outer>",
            "<div data-keygait-label=user><x-outer></x-outer></div>",
        ],
    )
    def test_a_component_s_field_takes_its_label_from_the_host(self, site, html, mode):
        show_components(site, html, mode, "fixedText: true")
        site.type(None, "ab")
        assert site.labels() == ["user"] * 2

    def test_a_filled_email_leaves_the_password(self, site):
        site.show(LOGIN, "fixedText: true")
        site.run("email.value = 'al@a.test'; email.dispatchEvent(new Event('input'))")
        site.type("secret", "abc")
        assert (site.labels(), site.pasted()) == (["password"] * 3, [9])

    @pytest.mark.parametrize("field", ["email", "secret"])
    @pytest.mark.parametrize(
        ("typing", "problem"),
        [
            (["ab", "<Control+v>"], "pasted"),
            (["abc", "<Control+a>", "<Control+v>"], "pasted"),
            (["ac", "<ArrowLeft>", "b"], "out_of_order"),
            (["a", "<Backspace>"], "empty"),
            (["<Control+v>", "<Control+a>", "abc"], None),
            (["axbc", "<ArrowLeft>", "<ArrowLeft>", "<Backspace>"], None),
        ],
    )
    def test_only_an_entry_that_lines_up_is_labelled(self, site, field, typing, problem):
        site.show(LOGIN, "fixedText: true")
        site.copy("abc")
        site.type(field, *typing)
        assert site.field(field)["problem"] == problem
        assert len(site.labels()) == len(site.keys()) == (0 if problem else 3)

    def test_a_second_try_is_labelled_only_where_it_is_typed_afresh(self, site):
        site.show(LOGIN, "fixedText: true")
        site.type("email", "al", "<Tab>", "ab")
        site.run("recorder.take(); secret.value = ''")
        site.type("secret", "abc")
        assert site.labels() == ["password"] * 3
        assert site.field("email")["problem"] == "earlier"

    @pytest.mark.parametrize(
        "tidy", ["toUpperCase()", "replaceAll('-', '').replace(/(..)(?=.)/g, '$1-')"]
    )
    def test_the_page_may_tidy_what_is_typed(self, site, tidy):
        site.show("<input id=it>", "fixedText: true")
        site.run(f"it.oninput = () => (it.value = it.value.{tidy})")
        site.type("it", "abcde")
        assert (site.keys(), site.labels(), site.pasted()) == ("abcde", ["it"] * 5, [])

    def test_a_message_is_free_typing_and_a_one_time_code_is_left_out(self, site):
        fields = "<input id=it data-keygait-label=name><input id=code autocomplete=one-time-code>"
        site.show(fields + ESSAY, "fixedText: true")
        for field in ("it", "code", "essay"):
            site.type(field, "ab")
        assert (site.keys(), site.labels()) == ("abab", ["name", "name", None, None])
        site.record("fixedText: (field) => (field.id === 'essay' ? 'pledge' : null)")
        site.type("essay", "<Control+a>", "cd")
        assert site.labels() == ["pledge"] * 2


class TestFinalText:
    @pytest.mark.parametrize("html", [ESSAY, RICH])
    def test_text_that_was_deleted_or_pasted_over_leaves_the_sample(self, site, html):
        site.show(html, "finalText: true")
        site.copy("pasted")
        site.type("essay", "gone", "<Control+a>", "<Control+v>", " ", "<Shift+A>", "x")
        site.type(None, "<Backspace>", "b")
        assert site.keys() == " \x10ab"
        counts = {"characters": 9, "typed": 3, "pasted": 6, "repeated": 0, "deleted": 5}
        assert site.field("essay").items() >= counts.items()

    def test_a_held_key_is_named(self, site):
        site.show(ESSAY, "finalText: true")
        site.page.focus("#essay")
        for _ in range(4):
            site.keyboard.down("a")
        site.keyboard.up("a")
        assert site.keys() == "a"
        assert site.field("essay").items() >= {"repeated": 3, "problem": "repeated"}.items()


class TestPastes:
    @pytest.mark.parametrize(("html", "editor"), [(ESSAY, ""), (RICH, ""), (RICH, OWN_EDITS)])
    def test_a_paste_has_a_time_and_a_length(self, site, html, editor):
        site.show(html)
        site.run(editor)
        site.copy("one\ntwo 😀")
        site.type("essay", "a b", "<Control+v>", "c")
        sample = site.sample()
        ((at_ms, characters),) = sample["pastes"]
        assert characters == 10
        assert sample["press_ms"][2] <= at_ms <= sample["press_ms"][-1]

    @pytest.mark.parametrize(
        ("html", "script"),
        [
            (ESSAY, "essay.value += ' by script'"),
            (ESSAY, "document.execCommand('insertText', false, ' by script')"),
            (RICH, "essay.firstChild.firstChild.after(' by script')"),
        ],
    )
    def test_a_script_s_insertion_is_a_paste(self, site, html, script):
        site.show(html)
        site.type("essay", "ab")
        site.run(script)
        assert site.pasted() == [10]

    def test_a_script_that_adds_letter_by_letter_makes_one_paste(self, site):
        site.show(ESSAY)
        site.type("essay", "a")
        site.page.evaluate(PAUSE)
        site.run("for (const letter of 'hello') document.execCommand('insertText', false, letter)")
        assert site.pasted() == [5]

    @pytest.mark.parametrize("html", [ESSAY, RICH])
    def test_editing_undo_and_a_blocked_paste_are_no_pastes(self, site, html):
        site.show(html)
        site.run("essay.onpaste = (event) => event.preventDefault()")
        site.copy("blocked")
        site.type("essay", "my own", "<Enter>", "words", "<Control+a>", "<Delete>", "<Control+z>")
        site.type(None, "<Control+v>")
        assert site.field("essay")["characters"] >= 11
        assert "pastes" not in site.sample()

    def test_an_editor_that_shows_part_of_its_text_can_give_the_whole(self, site):
        site.show(RICH, "text: () => window.whole ?? ''")
        site.type("essay", "a")
        site.page.evaluate(PAUSE)
        site.run("essay.append('scrolled into view'); window.whole = 'hidden'")
        assert site.pasted() == [6]

    def test_a_paste_goes_with_one_piece(self, site):
        site.run("window.pieces = []")
        site.show(ESSAY, "pieceSize: 10, onPiece: (piece) => pieces.push(piece)")
        site.copy("text")
        site.type("essay", "a" * 11, "<Control+v>", "a" * 17)
        assert site.page.evaluate("pieces.map(({ pastes }) => pastes?.length ?? 0)") == [0, 1, 0]


class TestReloads:
    STORED = "sessionStorage.getItem('keygait:essay')"

    def test_an_essay_outlives_a_reload_and_its_restored_draft_is_no_paste(self, site):
        options = "saveAs: 'essay', keys: true, passwords: true"
        site.show(ESSAY + LOGIN, options)
        site.copy("quoted")
        site.type("secret", "xyz")
        site.type("essay", "ab", "<Control+v>")
        site.page.reload()
        site.show(ESSAY, options)
        site.run("essay.value = 'abquoted'")
        site.type("essay", "<End>", "c")
        sample = site.sample()
        assert (site.keys(), site.pasted()) == ("ab\x11v#c", [6])
        assert sample["press_ms"] == sorted(sample["press_ms"])
        assert None not in sample["release_ms"] or sample["device"] == "touch"
        site.run("recorder.take()")
        assert site.page.evaluate(self.STORED) is None

    def test_no_key_code_is_stored_unless_asked_for(self, site):
        site.show(ESSAY, "saveAs: 'essay', keys: false")
        site.type("essay", "ab")
        site.record("saveAs: 'essay', keys: true")
        assert site.keys() == ".."
        site.run("recorder.take()")

    def test_storage_that_is_damaged_or_full_does_not_stop_the_recording(self, site):
        storage = "{getItem: () => '{\"format\": 1}', setItem() { throw new Error() }}"
        site.show(ESSAY, f"saveAs: 'essay', keys: true, storage: {storage}")
        site.type("essay", "ab")
        site.run("recorder.stop()")
        assert site.keys() == "ab"
