"""Real editors from npm, in Chromium and Firefox, each recorded in every way that a page might."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from keygait import Sample
from tests.npm import node_modules
from tests.service.static.input_method import compose
from tests.service.static.site import APP, Site, runs

RICH = ["prosemirror", "tiptap", "quill", "ckeditor", "lexical", "codemirror"]
EDITORS = ["textarea", *RICH, "tinymce7", "tinymce8"]
OWN = "my own words"
QUOTE = " ".join(f"Quoted{number:03}" for number in range(273)) + "."
SPOKEN = "I said that it is a fine day to walk on up to the old mill"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    packages, bundled = node_modules(), tmp_path_factory.mktemp("editors")
    command = [packages / ".bin" / "esbuild", Path(__file__).with_name("editors.js"), "--bundle"]
    flags = ["--splitting", "--format=esm", "--minify", f"--outdir={bundled}", "--log-level=error"]
    subprocess.run([*command, *flags], env=os.environ | {"NODE_PATH": str(packages)}, check=True)
    folders = {"/editors": bundled, "/npm": packages}
    mounts = [Mount(path, StaticFiles(directory=folder)) for path, folder in folders.items()]
    return Starlette(routes=[*mounts, *APP.routes])


class Editor(Site):
    def start(self, name):
        self.page.reload()
        self.page.evaluate(
            f"import('/editors/editors.js').then(({{ start }}) => start('{name}', main))"
        )
        self.focus()

    def focus(self):
        self.run("editor.focus ? editor.focus() : element.focus(); element.focus()")
        self.wait()

    def wait(self, ms=60):
        """Editors learn of a new selection a moment later."""
        self.page.evaluate(f"new Promise((done) => setTimeout(done, {ms}))")

    def do(self, *parts):
        for part in parts:
            self.type(None, part)
            self.wait(60 if part.startswith("<") else 0)

    def click(self, selector):
        """Click an element of the editor with the mouse."""
        self.page.mouse.click(
            *self.page.evaluate(
                f"""(() => {{
                    const page = element.ownerDocument;
                    const box = page.querySelector("{selector}").getBoundingClientRect();
                    const frame = page.defaultView.frameElement?.getBoundingClientRect();
                    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
                    return [x + (frame?.x ?? 0), y + (frame?.y ?? 0)];
                }})()"""
            )
        )
        self.wait()

    def restart(self):
        """Empty the editor, and start each recording anew."""
        self.do("<Control+a>", "<Backspace>")
        # CKEditor in Firefox can keep one of two paragraphs.
        if self.page.evaluate("recorders[0].text()"):
            self.do("<Control+a>", "<Backspace>")
        self.run("recorders.forEach((recorder) => recorder.take())")

    def recordings(self):
        return self.page.evaluate("recorders.map((one) => [one.sample(), one.text()])")

    def stories(self):
        """The different stories that the recorders tell, apart from line breaks."""
        return {_unspaced(runs(*recording)) for recording in self.recordings()}

    def pasted(self):
        samples = (Sample.from_dict(sample) for sample, _ in self.recordings())
        return {tuple(paste.characters for paste in sample.pastes) for sample in samples}


def _unspaced(story):
    """The ways of reading an editor differ in their line breaks alone."""
    joined = []
    for origin, text in story:
        if not text.strip():
            continue
        before = joined.pop()[1] if joined and joined[-1][0] == origin else ""
        joined.append((origin, before + re.sub("\n", "", text)))
    return tuple(joined)


@pytest.fixture
def editor(either_page):
    yield Editor(either_page)
    assert either_page.evaluate("errors.splice(0)") == []


@pytest.mark.parametrize("name", EDITORS)
def test_each_character_keeps_its_origin(editor, name):
    """One test for each editor, since starting one takes most of the time."""
    editor.start(name)
    for check in (undo_button, cut_and_paste, undone_paste, correction, input_method, dictation):
        check(editor)
        editor.restart()


def undo_button(editor):
    editor.do(OWN)
    editor.wait(500)  # Editors join changes that follow sooner into one step.
    editor.do("<Control+a>", "<Backspace>")
    for step in ("undo", "redo", "undo"):
        editor.run(f"{step}()")
        editor.wait()
    assert editor.stories() == {(("typed", OWN),)}
    assert editor.pasted() == {()}
    for sample, _ in editor.recordings():
        assert "".join(map(chr, sample["keys"])).lower().startswith(OWN)
        # A frame's events and the page's own observations are on one clock.
        undone = [edit["at_ms"] for edit in sample["edits"] if edit["origin"] == "restored"]
        assert all(at_ms >= sample["press_ms"][-1] - 2 for at_ms in undone)


def cut_and_paste(editor):
    editor.copy("A quotation.")
    editor.focus()
    editor.do("old", "<Control+a>", "<Control+v>")
    assert editor.stories() == {(("pasted", "A quotation."),)}
    editor.do("<Enter>", OWN, "<Control+a>", "<Control+x>", "x", "<Control+v>")
    assert editor.stories() == {(("typed", "x"), ("pasted", "A quotation."), ("typed", OWN))}
    editor.do("<Shift+Home>", "<Control+x>", "<Control+Home>", "<Control+v>")
    assert editor.stories() == {(("typed", f"{OWN}x"), ("pasted", "A quotation."))}
    assert editor.pasted() == {(12,)}


def undone_paste(editor):
    editor.do("Q")
    editor.copy(QUOTE)
    editor.focus()
    editor.wait(500)
    editor.do("<Control+v>", "<Control+z>")
    assert editor.stories() == {(("typed", "Q"),)}
    editor.run("redo()")
    editor.wait()
    assert editor.stories() == {(("typed", "Q"), ("pasted", QUOTE))}
    assert editor.pasted() == {(2730,)}


def correction(editor):
    editor.do("teh wich walk")
    editor.wait(250)
    for wrong, right in (("teh", "the"), ("wich", "which"), ("walk", "walks")):
        editor.run(
            f"""const page = element.ownerDocument;
            const node = page.createTreeWalker(element, NodeFilter.SHOW_TEXT).nextNode();
            const start = (element.value ?? node.data).indexOf("{wrong}");
            const end = start + {len(wrong)};
            if (element.setSelectionRange) element.setSelectionRange(start, end);
            else page.getSelection().setBaseAndExtent(node, start, node, end);"""
        )
        editor.wait()
        editor.run(f"element.ownerDocument.execCommand('insertText', false, '{right}')")
    editor.wait()
    assert editor.pasted() == {()}


def input_method(editor):
    """One phrase is converted with a key, and the other by a click on a candidate."""
    for phrase, key in (("我们去磨坊", "Space"), ("今天天气很好", None)):
        for length, letter in enumerate("WM", 1):
            compose(editor.page, "wm"[:length], f"Key{letter}")
        editor.wait(0 if key else 400)
        compose(editor.page, phrase, key, commits=True)
        editor.wait()
    assert editor.stories() == {(("typed", "我们去磨坊今天天气很好"),)}
    assert editor.pasted() == {()}


def dictation(editor):
    editor.wait(300)
    for word in re.finditer(r"\S+", SPOKEN):
        compose(editor.page, SPOKEN[: word.end()])
    compose(editor.page, SPOKEN, commits=True)
    editor.wait()
    assert editor.stories() == {(("dictated", SPOKEN),)}
    assert editor.pasted() == {(58,)}


def test_ckeditor_s_filler_and_labels_are_not_text(editor):
    editor.start("ckeditor")
    editor.do("a ", "<Control+b>", "word", "<Control+b>", " b")
    editor.run("editor.execute('insertTable', {rows: 1, columns: 1})")
    editor.do("cell")
    editor.click(".ck-widget__selection-handle")
    assert "Press Enter" in editor.page.evaluate("element.textContent")
    assert editor.stories() == {(("typed", "a word bcell"),)}
    assert editor.pasted() == {()}


@pytest.mark.parametrize("name", ["tinymce7", "tinymce8"])
def test_tinymce_s_copy_of_a_selected_question_is_not_text(editor, name):
    question = "Should homework be abolished? Argue for or against."
    editor.start(name)
    editor.run(f"editor.setContent('<p contenteditable=false>{question}</p><p id=answer></p>')")
    editor.run("recorders.forEach((recorder) => recorder.take())")
    for _ in range(2):
        editor.click("[contenteditable=false]")
        assert editor.page.evaluate("element.textContent").count(question) == 2
        editor.click("#answer")
    editor.do("no")
    editor.run("editor.save()")
    assert editor.stories() == {(("given", question), ("typed", "no"))}


def test_quill_s_formula_is_counted_once_at_most(editor):
    editor.start("quill")
    editor.do("a")
    editor.click(".ql-formula")
    editor.do(r"\pi r^2", "<Enter>")
    assert editor.page.evaluate("editor.getContents().ops[1].insert.formula") == r"\pi r^2"
    assert max(map(sum, editor.pasted())) <= 7


def test_codemirror_s_lines_out_of_sight_are_followed(editor):
    editor.start("codemirror")
    editor.copy("a line\n" * 1000)
    editor.focus()
    editor.do("<Control+v>", "z", "<Control+Home>", "x")
    assert len(editor.page.evaluate("element.textContent")) < 6000
    assert editor.stories() == {(("typed", "x"), ("pasted", "a line" * 1000), ("typed", "z"))}
