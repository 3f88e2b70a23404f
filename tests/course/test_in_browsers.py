"""Both roles, in Chromium and in Firefox."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from examples.drive_browser import serving
from keygait.course import people
from keygait.course.app import background
from keygait.course.records import Run, Save, Work
from keygait.course.writing import checks, versions
from keygait.course.writing.recording import rebuild
from keygait.keystrokes.edits import trace
from tests.course.browsers import launched, until
from tests.course.school import only_sqlite

pytestmark = only_sqlite


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def program(request, tmp_path_factory):
    with (
        sync_playwright() as playwright,
        launched(request.param, playwright, tmp_path_factory.mktemp("profile")) as opened,
    ):
        yield opened


class Server:
    def __init__(self, app):
        self.app, self.running, self.port = app, ExitStack(), 0

    def start(self):
        self.url = self.running.enter_context(serving(self.app, self.port))
        self.port = int(self.url.rpartition(":")[2])

    def stop(self):
        self.running.close()


@pytest.fixture
def server(school, program):
    served = Server(school.app)
    served.start()
    yield served
    for window in program.tabs()[1:]:
        program.close(window)
    served.stop()


@pytest.fixture
def editor(program, server, lesson):
    """Opens the first student's essay in a new tab, from their personal link."""
    lesson.one.post(f"/write/{lesson.essay}/informed")

    def open_editor():
        window = program.open(f"{server.url}/#{lesson.one.link.partition('#')[2]}")
        window.choose("Essay one")
        return window

    return open_editor


def saved(school):
    with school.store.records(write=False) as db:
        return rebuild(db, versions.current(db, *db.all(Work)))


def test_a_teacher_and_a_student_go_from_the_first_link_to_an_answer(program, server, school):
    with school.store.records(write=True) as db:
        first_link = people.welcome(db)
    teacher = program.open(f"{server.url}/{first_link}")
    teacher.fill("title", "Places")
    assert "key" not in teacher.page.evaluate("location.href")
    teacher.choose("Make the course")
    teacher.choose("Add your students")
    teacher.fill("names", "<b>student-01</b>")
    teacher.choose("Add the students")
    link = teacher.on("td code", ".textContent")
    teacher.choose("Go on to the assignments")
    teacher.fill("title", "A street")
    teacher.choose("Set the assignment")
    teacher.sees("<b>student-01</b> Not started")

    student = program.open(link)
    student.choose("A street")
    student.sees("What is recorded")
    student.choose("start writing")
    student.write("it rained")
    student.sees("2 words Last saved")
    student.keyboard.press("Tab")
    student.keyboard.type(" ")
    student.write(" all night")
    student.choose("Hand in")
    student.sees("You are handing in the 4 words below")
    assert not school.rows(Work)[0].hand_in
    student.choose("Yes, hand it in")
    student.sees("You have handed this in")
    student.sees(school.rows(Work)[0].hand_in.receipt)
    found = saved(school)
    assert (found.text, len(found.sample), found.checks.unrecorded) == (
        "it rained all night",
        len("it rained\t all night"),
        0,
    )

    program.show(teacher)
    teacher.sees("1 of 1 handed in")
    with background(school.site):
        teacher.choose("Review the essays")
        teacher.choose("student-01")
    teacher.choose("Share with the student")
    teacher.choose("Yes, go ahead")
    teacher.sees("can now see this report")
    # The frame tells its height once it shows the report.
    until(lambda: int(teacher.on("iframe", ".style.height")[:-2] or 0) > 500)

    program.show(student)
    student.choose("All your assignments")
    student.choose("a report on A street")
    student.fill("text", "mine")
    student.choose("Add it to the record")
    student.sees("Your answer is in the record")
    student.choose("Sign out")
    student.sees("Open your personal link")


def test_words_survive_back_a_reload_and_a_closed_tab(program, editor, school):
    window = editor()
    window.write("back")
    window.page.evaluate("history.back()")
    window.sees("Started")
    window.page.evaluate("history.forward()")
    window.write(" reload")
    window.page.reload()
    window.write(" close")
    program.close(window)
    assert editor().text == "back reload close"
    found = saved(school)
    assert {found.sample.edits[index].origin for index in trace(found.sample.edits)} == {"typed"}
    assert checks.doubts(found) == []


def test_real_editing_fits_its_recording_and_a_move_outlives_a_reload(editor, school):
    window = editor()
    window.write("a sentence that is long enough to move")
    for chord in ("Backspace", "Control+z", "Home", "Delete", "Enter", "Control+a", "Control+x"):
        window.keyboard.press(chord)
    window.page.reload()
    window.write("so")
    window.keyboard.press("Control+v")
    window.page.evaluate("document.execCommand('insertText', false, '\\u{1F600}')")
    window.keyboard.press("ArrowLeft")
    window.page.evaluate("document.execCommand('insertText', false, '\\u{1F601}')")
    text = window.text
    assert "long enough" in text
    window.choose("Hand in")
    window.sees("You are handing in")
    found = saved(school)
    assert (found.text, found.checks.unrecorded) == (text, 0)
    origins = [found.sample.edits[index].origin for index in trace(found.sample.edits)]
    assert set(origins[text.index("sentence") : text.index("enough")]) == {"typed"}


def test_words_survive_a_server_that_is_away_and_a_tab_closed_meanwhile(
    program, server, editor, school
):
    window = editor()
    assert window.text == ""
    server.stop()
    window.write("offline")
    window.sees("kept in this browser")
    window.choose("Hand in")
    window.sees("You can go on writing")
    server.start()
    until(window.is_saved)
    assert saved(school).text == "offline"

    server.stop()
    window.write(" and closed")
    program.close(window)
    server.start()
    assert saved(school).text == "offline"
    window = editor()
    assert window.text == "offline and closed"
    assert window.page.evaluate("localStorage.length") == 0


def test_words_survive_a_discarded_tab(program, server, editor, school):
    window = editor()
    assert window.text == ""
    # With saves refused, only the browser's own copy can bring the words back.
    school.store.read_only = True
    window.write("discarded")
    # Firefox spares a page that warns of unsent words, and this test needs it discarded.
    silence = "addEventListener('beforeunload', (event) => event.stopImmediatePropagation(), true)"
    window.page.evaluate(silence)
    trigger = program.open(f"{server.url}/assets/index.html#discard")
    until(lambda: trigger.page.evaluate("location.hash") == "#discarded=true")
    assert saved(school).text == ""
    school.store.read_only = False
    until(lambda: saved(school).text == "discarded")
    assert editor().text == "discarded"


@pytest.mark.parametrize("program", ["chromium"], indirect=True)
def test_words_survive_a_crash(editor):
    window = editor()
    window.write("up to the last key")
    with window.page.expect_event("crash"), pytest.raises(Exception, match=r"ERR_ABORTED|crash"):
        window.page.goto("chrome://crash")
    assert editor().text == "up to the last key"


def test_a_tab_follows_another_computer_and_keeps_both_texts_if_they_part(editor, lesson):
    window = editor()
    window.write("here")
    until(window.is_saved)
    elsewhere = lesson.one.open(lesson.essay)
    elsewhere.type(" there").save()
    window.page.evaluate("dispatchEvent(new Event('focus'))")
    until(lambda: window.text == "here there")

    elsewhere.type(" again").save()
    window.write(" too")
    window.choose("See your versions")
    window.sees("here there too")
    window.choose("Another version")
    window.sees("here there again")


def test_a_page_resends_its_text_to_a_store_that_has_lost_its_run(editor, school):
    window = editor()
    window.write("before")
    until(window.is_saved)
    with school.store.records(write=True) as db:
        db.delete(Run)
        db.delete(Work)
    window.write(" after")
    until(lambda: school.rows(Work) and saved(school).text == "before after")


def test_the_browser_of_a_student_who_opted_out_records_nothing(editor, lesson, school):
    lesson.teacher.post(f"/students/{lesson.one.id}", name="student-01", arrangement="opted_out")
    window = editor()
    window.write("abc")
    until(window.is_saved)
    window.choose("Hand in")
    window.sees("handing in the 1 word")
    entries = [entry for save in school.rows(Save) for entry in save.entries]
    assert entries == [(0, 0, "a"), (1, 0, "b"), (2, 0, "c")]


def test_a_supervised_editor_opens_by_itself_warns_while_short_and_closes(program, server, lesson):
    lesson.one.post(f"/write/{lesson.exam}/informed")
    window = program.open(f"{server.url}/#{lesson.one.link.partition('#')[2]}")
    window.choose("In class")
    window.sees("This assignment is closed")
    lesson.teacher.post(f"/assignments/{lesson.exam}/open", open=True)
    window.write("short")
    window.sees("still too short")
    lesson.teacher.post(f"/assignments/{lesson.exam}/open", open=False)
    window.keyboard.type("!")
    window.sees("Your teacher has closed")
    assert "still too short" not in window.words
    assert "open now" not in window.words
    assert window.on("textarea", ".readOnly")
