"""No word is lost."""

import re
from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from keygait.course.records import Piece, Save, Work
from keygait.course.writing import saving, versions
from tests.course.school import only_sqlite


def texts(school, student):
    with school.store.records(write=False) as db:
        (work,) = db.all(Work, student=student.id)
        return [text for _, text in versions.with_texts(db, versions.versions(db, work))]


def test_a_save_that_is_sent_again_or_overlaps_counts_once(lesson):
    tab = lesson.one.open(lesson.essay).type("one ")
    first = tab.delivery()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: lesson.one.post(f"{tab.path}/saves", **first), range(4)))
    tab.type("two").save()
    lesson.one.post(f"{tab.path}/saves", **first)
    assert lesson.one.open(lesson.essay).text == "one two"


def test_a_save_that_does_not_follow_on_is_refused_and_changes_nothing(lesson):
    tab = lesson.one.open(lesson.essay).type("one")
    tab.save()
    for wrong in ({"start": 9}, {"entries": [[3, 0, "x"], [2, 5, "y"]]}):
        response = lesson.one.request("POST", f"{tab.path}/saves", **tab.delivery() | wrong)
        assert response.json()["code"] == "out_of_step"
    long = [[3, 0, "x" * saving.MAX_LENGTH]]
    assert "at most" in lesson.one.refused(
        f"{tab.path}/saves", **tab.delivery() | {"entries": long}
    )
    assert lesson.one.open(lesson.essay).text == "one"


@only_sqlite
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 5), st.text("a é\n\0😀", max_size=6))))
def test_any_changes_give_back_the_same_text(lesson, changes):
    tab = lesson.one.open(lesson.essay)
    text = tab.text

    def units(part):
        return len(part.encode("utf-16-le")) // 2

    for at, deleted, new in changes:
        tab.unsent.append([units(text[:at]), units(text[at : at + deleted]), new])
        text = text[:at] + new + text[at + deleted :]
    tab.save()
    assert lesson.one.open(lesson.essay).text == text


def test_two_tabs_that_part_ways_keep_both_texts(school, lesson):
    first = lesson.one.open(lesson.essay).type("start ")
    first.save()
    second = lesson.one.open(lesson.essay)
    assert second.type("second").save()["standing"] == "current"
    assert first.save()["standing"] == "behind"
    assert texts(school, lesson.one) == ["start second"]

    assert first.type("first").save()["standing"] == "parted"
    assert texts(school, lesson.one) == ["start first", "start second"]
    assert "start second" in lesson.one.read(f"{first.path}/versions")
    assert "1 other version" in lesson.one.read(f"{first.path}/hand-in")

    lesson.one.post(f"{first.path}/versions", run=second.opened["id"])
    third = lesson.one.open(lesson.essay)
    assert (third.text, third.opened["others"]) == ("start second", 1)


@only_sqlite
def test_what_a_closed_page_left_does_not_displace_later_work(school, lesson):
    offline = lesson.one.open(lesson.essay).type("on the train")
    lesson.one.open(lesson.essay).type("at home").save()
    offline.save(sent_ms=None)
    assert lesson.one.open(lesson.essay).text == "at home"
    assert set(texts(school, lesson.one)) == {"on the train", "at home"}


def test_a_hand_in_is_the_text_that_was_confirmed_and_later_words_are_kept_beside_it(
    school, lesson
):
    handed = []
    school.site.on_hand_in.append(lambda db, work: handed.append(work.student))
    tab = lesson.one.open(lesson.essay).type("two words")
    tab.save()
    confirmed = dict(
        re.findall(r'name="(\w+)" value="(\w+)"', lesson.one.get(f"{tab.path}/hand-in"))
    )
    tab.type(" and more").save()
    for _ in range(2):
        lesson.one.post(f"{tab.path}/hand-in", **confirmed)
    assert tab.type(" still").save()["handed_in"]

    (work,) = school.rows(Work)
    receipt = lesson.one.read(tab.path)
    assert f"2 words Receipt {work.hand_in.receipt}" in receipt
    assert "two words and more still" in receipt
    assert handed == [lesson.one.id]
    assert "handed this in" in lesson.one.refused(f"{tab.path}/runs")

    essay = f"/assignments/{lesson.essay}/students/{lesson.one.id}"
    lesson.teacher.post(f"{essay}/reopen")
    assert lesson.one.open(lesson.essay).text == "two words and more still"
    lesson.teacher.post(f"{essay}/collect")
    assert "5 words. Collected" in lesson.teacher.read(essay)


@only_sqlite
def test_work_after_the_deadline_is_taken_and_marked_late(school, lesson):
    due = {"title": "Essay one", "due_at": school.store.now() + 60}
    lesson.teacher.post(f"/assignments/{lesson.essay}/settings", **due)
    lesson.one.open(lesson.essay).type("early").hand_in()
    lesson.two.open(lesson.essay).wait(100).type("late").hand_in()
    page = lesson.teacher.read(f"/assignments/{lesson.essay}")
    assert re.search("student-01 Handed in 1 word.*student-02 Handed in late", page)


@only_sqlite
def test_an_empty_text_cannot_be_handed_in(lesson):
    tab = lesson.one.open(lesson.essay).type(" ")
    tab.save()
    assert "nothing" in lesson.one.refused(f"{tab.path}/hand-in", run=tab.opened["id"], count=2)


@only_sqlite
def test_no_editor_opens_before_the_student_has_been_told(lesson):
    path = f"/write/{lesson.essay}"
    assert re.search("What is recorded.*teacher-1.*For how long", lesson.one.read(path))
    assert "<textarea" not in lesson.one.get(path)
    assert "read what is recorded" in lesson.one.refused(f"{path}/runs")


def test_a_supervised_piece_opens_with_its_teacher_and_warns_while_it_is_short(lesson):
    path, switch = f"/write/{lesson.exam}", f"/assignments/{lesson.exam}/open"
    lesson.one.post(f"{path}/informed")
    assert "hidden question" not in lesson.one.get(path) + lesson.one.get("/home")
    assert "closed" in lesson.one.refused(f"{path}/runs")

    lesson.teacher.post(switch, open=True)
    assert "hidden question" in lesson.one.get(path)
    tab = lesson.one.open(lesson.exam).write(1, 272).paste("x" * 2000)
    tab.save()
    assert "too short" in lesson.one.read(f"{path}/hand-in")
    assert "Too short" in lesson.teacher.read(f"/assignments/{lesson.exam}")
    enough = tab.write(1, 544).save()["keystrokes"]
    assert "too short" not in lesson.one.read(f"{path}/hand-in")

    lesson.teacher.post(switch, open=False)
    answer = tab.wait(60).type("at home").save()
    assert (answer["open"], answer["keystrokes"]) == (False, enough)
    page = lesson.teacher.read(f"/assignments/{lesson.exam}/students/{lesson.one.id}")
    assert re.search("7 characters arrived after you closed.*at home", page)


@only_sqlite
def test_no_keystroke_is_stored_once_a_student_has_opted_out(school, lesson):
    tab = lesson.one.open(lesson.essay)
    lesson.teacher.post(f"/students/{lesson.one.id}", name="student-01", arrangement="opted_out")
    assert not tab.type("still saved").save()["recorded"]
    assert not [e for save in school.rows(Save) for e in save.entries if isinstance(e, Piece)]
    again = lesson.one.open(lesson.essay)
    assert (again.text, again.opened["recorded"]) == ("still saved", False)


@only_sqlite
def test_a_save_does_the_same_work_at_the_end_of_a_long_essay(school, lesson):
    tab = lesson.one.open(lesson.essay)
    opened, statements = [], []
    real = school.store.open
    school.store.open = lambda table, row: opened.append(len(row["sealed"])) or real(table, row)

    def note(connection, cursor, statement, *_):
        if not statement.startswith("DELETE"):
            statements.append(statement)

    def cost():
        opened.clear()
        statements.clear()
        tab.type("a word ").save()
        return list(statements), len(opened), sum(opened)

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        cost()
        early = cost()
        tab.write(1, 10_000)
        late = cost()
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
    assert early[0]
    assert late[:2] == early[:2]
    assert late[2] < early[2] + 100
