"""Where each character of a document came from, in plain fields of Chromium and Firefox."""

import random

import pytest

from tests.service.static.site import runs

ESSAY = "<textarea id=essay></textarea>"
RICH = "<div id=essay contenteditable></div>"
OWN = "my own twenty letters"
QUOTE = "Words that somebody else wrote, and that were pasted in."


def select(site, start, end):
    site.run(f"essay.focus(); essay.setSelectionRange({start}, {end})")


def test_edits_hold_counts_and_no_text(site):
    site.show("<textarea id=essay>Why?</textarea>")
    site.copy("no")
    site.type("essay", "<End>", "a", "<Control+v>", "<Backspace>")
    edits = [{**edit, "at_ms": None} for edit in site.sample()["edits"]]
    assert edits == [
        {"at_ms": None, "position": at, "deleted": gone, "inserted": new, "origin": origin}
        for at, gone, new, origin in [
            (0, 0, 4, "given"),
            (4, 0, 1, "typed"),
            (5, 0, 2, "pasted"),
            (6, 1, 0, "typed"),
        ]
    ]


@pytest.mark.parametrize("html", [ESSAY, RICH])
def test_a_cut_and_an_undo_keep_each_character_s_origin(site, html):
    site.show(html)
    site.copy(QUOTE)
    site.type("essay", "ab", "<Control+v>", "cd", "<Control+a>", "<Control+x>", "x", "<Control+v>")
    story = [("typed", "xab"), ("pasted", QUOTE), ("typed", "cd")]
    assert site.story() == story
    site.type(None, "<Control+a>", "<Delete>", "<Control+z>")
    assert site.story() == story
    assert (site.pasted(), site.field("essay")["pasted"]) == ([len(QUOTE)], len(QUOTE))
    assert [edit["origin"] for edit in site.sample()["edits"] if "source" in edit] == [
        "moved",
        "restored",
    ]


def test_text_that_comes_back_with_additions_is_split(site):
    own = "a sentence that is long enough to be known again"
    site.show(ESSAY)
    site.type("essay", own)
    site.copy(f"{QUOTE}{own}{QUOTE}")
    site.type("essay", "<Control+a>", "<Control+v>")
    assert site.story() == [("pasted", QUOTE), ("typed", own), ("pasted", QUOTE)]


def test_several_fields_are_one_document_and_text_moves_between_them(site):
    site.show(f"<textarea id=first></textarea><input value=untouched>{ESSAY}")
    site.copy(QUOTE)
    site.type("first", "<Control+v>")
    site.type("essay", "b")
    site.type("first", "<Control+a>", "<Control+x>", "a")
    site.type("essay", "<Control+v>")
    assert site.story() == [("typed", "a"), ("given", "\n"), ("typed", "b"), ("pasted", QUOTE)]


def test_a_document_with_no_keystroke_is_still_a_sample(site):
    site.show(ESSAY)
    site.run(f"essay.value = '{QUOTE}'")
    assert (site.sample()["press_ms"], site.story()) == ([], [("pasted", QUOTE)])


def test_a_page_s_hidden_copy_of_the_text_is_no_part_of_it(site):
    site.show(f"{RICH}<textarea id=mirror hidden></textarea>")
    site.run("essay.oninput = () => (mirror.value = `<p>${essay.innerHTML}</p>`)")
    site.type("essay", "ab")
    assert site.story() == [("typed", "ab")]


def test_random_editing_leaves_every_character_with_its_origin(site):
    """Typed text is in lower case and pasted text in capitals, so each letter shows its origin."""
    draw = random.Random(0)
    site.copy("ABC")
    site.show(ESSAY)
    for _ in range(40):
        length = site.page.evaluate("essay.value.length")
        step = draw.choice(["type", "type", "outside", "x", "c", "v", "v", "z", "z", "delete"])
        if step == "outside":
            site.copy("".join(draw.choices("ABC", k=draw.randint(1, 50))))
        select(site, *sorted(draw.choices(range(length + 1), k=2)))
        keys = {"type": "".join(draw.choices("abc", k=6)), "delete": "<Backspace>"}
        site.type(None, keys.get(step) or f"<Control+{'v' if step == 'outside' else step}>")
        if site.page.evaluate("essay.value"):
            for origin, text in site.story():
                assert text == (text.lower() if origin == "typed" else text.upper()), origin


class TestSittings:
    def test_a_passage_cut_before_a_reload_is_moved_when_it_is_pasted_after(self, site):
        options = "saveAs: 'story', keys: true"
        site.show(ESSAY, options)
        site.type("essay", OWN, "<Control+a>", "<Control+x>", "ab")
        site.page.reload()
        site.show(ESSAY, options)
        site.run("essay.value = 'ab'")
        site.type("essay", "<End>", "<Control+v>")
        assert site.story() == [("typed", f"ab{OWN}")]
        site.run("recorder.take()")

    @pytest.mark.parametrize(
        ("draft", "story"),
        [
            ("a", [("typed", "a")]),
            ("abc", [("typed", "ab"), ("unknown", "c")]),
            ("ab" + QUOTE * 2, [("typed", "ab"), ("pasted", QUOTE * 2)]),
        ],
    )
    def test_a_draft_of_another_length_is_accounted_for(self, site, draft, story):
        site.show(ESSAY, "saveAs: 'story', keys: true")
        site.type("essay", "ab")
        site.show(f"<textarea id=essay>{draft}</textarea>", "saveAs: 'story', keys: true")
        found = site.story()
        site.run("recorder.take()")
        assert found == story

    def test_a_recording_saved_without_edits_carries_on_without_them(self, site):
        saved = (
            "{format: 1, origin: performance.timeOrigin, end: 0, strokes: [[0, 80, 65, 0, 0]],"
            "pastes: [[0, 5]], length: 6}"
        )
        site.run(f"sessionStorage.setItem('keygait:old', JSON.stringify({saved}))")
        site.show(ESSAY, "saveAs: 'old', keys: true")
        site.run("essay.value = 'aquote'")
        site.type("essay", "b")
        assert (site.keys(), site.pasted(), "edits" in site.sample()) == ("ab", [5], False)

    def test_pieces_from_two_sittings_join_into_one_document(self, site):
        site.show(ESSAY, "resume: {edits: 0}")
        site.copy(QUOTE)
        site.type("essay", OWN, "<Control+v>")
        pieces = [site.page.evaluate("recorder.takeNew()")]
        assert site.page.evaluate("recorder.takeNew()") is None
        select(site, 3, 99)
        site.type(None, "<Control+x>")
        pieces.append(site.page.evaluate("recorder.takeNew()"))
        site.page.reload()
        count = sum(len(piece["edits"]) for piece in pieces)
        resume = f"resume: {{edits: {count}, cuts: {pieces[-1]['cuts']}}}"
        site.show(
            f"<textarea id=essay readonly hidden>{OWN[:3]}</textarea>", resume, "main.firstChild"
        )
        site.run("essay.readOnly = essay.hidden = false")
        site.type("essay", "<End>", "x", "<Control+v>")
        pieces.append(site.page.evaluate("recorder.takeNew()"))

        names = ("press_ms", "release_ms", "keys", "edits")
        whole = {name: [item for piece in pieces for item in piece[name]] for name in names}
        assert whole["press_ms"] == sorted(whole["press_ms"])
        assert whole["press_ms"][-1] <= pieces[-1]["now_ms"]
        assert runs(whole, site.page.evaluate("recorder.text()")) == [
            ("typed", f"{OWN[:3]}x{OWN[3:]}"),
            ("pasted", QUOTE),
        ]

    def test_a_key_that_is_down_waits_for_the_next_piece_unless_there_is_none(self, site):
        site.show(ESSAY, "resume: {edits: 0}")
        site.run("essay.oninput = () => (window.pieces = [0, 1].map((final) => takeNew({final})))")
        site.run("window.takeNew = recorder.takeNew")
        site.type("essay", "a")
        first, last = site.page.evaluate("pieces")
        assert (first["keys"], len(first["edits"])) == ([], 1)
        assert (last["keys"], last["edits"]) == ([65], [])
