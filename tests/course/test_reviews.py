"""A review is a record, and a shared one shows nothing of other students."""

import csv
import io
import re
import zipfile

import pytest

from keygait.course import demo, reviewer, reviews, sign_in
from keygait.course.records import Course, Evidence, Finding, Review, Student
from tests.course.school import School, User, only_sqlite, words

MARKUP = '=1+1<img src=x onerror="alert(1)">{{7*7}}'


def report(review, student):
    return f"/reviews/{review}/reports/{student.id}"


@pytest.fixture(scope="module")
def simulated():
    with demo.simulated_class() as (store, teacher, _):
        school = School(store=store)
        with store.records(write=True) as db:
            (course,), (review,) = db.all(Course), db.all(Review)
            rows = {row.student.name[-2:]: row for row in reviews.class_list(db, course, review)}
            links = [sign_in.new_link(db, each) for each in (teacher, rows["10"].student)]
        yield review.id, rows, *(User(school, link) for link in links)


def test_the_demo_shows_each_kind_of_finding_and_no_other(simulated):
    _, rows, _, _ = simulated
    expected = {
        "03": "pasted",
        "05": "unlike|not like",
        "07": "two typists",
        "12": "repeats",
        "08": "part|passage",
        "10": "other work: .* by student-14",
        "11": "automatic",
        "14": "other work: .* by student-10",
        "15": "no recording that fits",
    }
    assert {name for name, row in rows.items() if row.finding.look} == set(expected)
    assert set(list(rows)[: len(expected)]) == set(expected)
    for name, pattern in expected.items():
        assert re.search(pattern, " ".join(rows[name].notes), re.IGNORECASE), rows[name].notes
    assert "offline" in rows["09"].finding.facts[0]
    assert "assistive" in rows["06"].notes[0]
    assert "opted out" in rows["13"].notes[0]


def test_a_shared_report_names_no_other_student_and_can_be_answered(simulated):
    review, rows, teacher, student = simulated
    path = report(review, student)
    for end in ("", "/record.html"):
        assert student.request("GET", path + end).status_code == 404
    student.refused(f"{path}/answer", text="Too early.")

    teacher.post(f"{path}/share")
    assert f'href="#{path}"' in student.get("/home")
    student.post(f"{path}/answer", text="A friend typed it up.")
    teacher.post(f"{path}/outcome", text="Spoke with student-14 too.")
    seen = student.get(path) + student.get(f"{path}/record.html")
    assert set(re.findall(r"student-\d+", seen)) == {"student-10"}
    assert rows["14"].student.id not in seen
    assert "A friend typed it up." in seen
    whole = "by student-14.*shared this.*A friend typed it up.*Spoke with student-14"
    assert re.search(whole, teacher.read(f"{path}/record.html"))
    assert "This copy is for teachers" in teacher.read(f"{path}/record.html")
    assert "This copy is for teachers" not in seen
    assert "is not proof" in seen.partition("The record of")[2].partition("</section>")[0]
    assert "Concluded" in teacher.read(f"/reviews/{review}")

    teacher.post(f"/students/{rows['14'].student.id}/erase")
    assert "by an erased student" in teacher.read(f"/reviews/{review}")


def test_later_typing_makes_a_new_version_and_leaves_the_old_one(lesson):
    teacher = lesson.teacher
    lesson.one.open(lesson.essay).write(56, 1400).hand_in()
    first = teacher.review(lesson.essay)
    record = teacher.get(f"{report(first, lesson.one)}/record.html")
    assert "have changed since" not in teacher.read(f"/reviews/{first}")

    teacher.post(f"/assignments/{lesson.exam}/open", open=True)
    lesson.one.open(lesson.exam).write(44, 900, seed=50)
    assert re.search("have changed since.*Nothing stands out", teacher.read(f"/reviews/{first}"))

    second = teacher.review(lesson.essay)
    assert re.search("deserves a look.*review 1 did not", teacher.read(f"/reviews/{second}"))
    assert "later version" in teacher.read(f"/reviews/{first}")
    teacher.post(f"/assignments/{lesson.essay}/students/{lesson.one.id}/reopen")
    lesson.one.open(lesson.essay).paste("Changed.").hand_in()
    assert teacher.get(f"{report(first, lesson.one)}/record.html") == record


@only_sqlite
@pytest.mark.parametrize("arrangement", ["assistive", "opted_out"])
def test_a_student_with_an_arrangement_is_never_flagged(school, lesson, arrangement):
    lesson.one.open(lesson.essay).paste("Dictated. " * 50).save()
    lesson.teacher.post(f"/students/{lesson.one.id}", name="student-01", arrangement=arrangement)
    for student in (lesson.one, lesson.two):
        student.open(lesson.essay).paste("Dictated. " * 50).hand_in()
    review = lesson.teacher.review(lesson.essay)
    looks = {each.student: each.look for each in school.rows(Finding)}
    assert looks == {lesson.one.id: False, lesson.two.id: True}
    assert "Dictated." in lesson.teacher.read(f"{report(review, lesson.one)}/record.html")


@only_sqlite
def test_words_from_while_an_arrangement_held_never_count_against_the_student(school, lesson):
    path = f"/students/{lesson.one.id}"
    lesson.teacher.post(path, name="student-01", arrangement="assistive")
    lesson.one.open(lesson.essay).paste("Dictated. " * 50).save()
    lesson.teacher.post(path, name="student-01", arrangement="none")
    lesson.one.open(lesson.essay).write(1, 272).hand_in()
    lesson.teacher.review(lesson.essay)
    (finding,) = school.rows(Finding)
    assert not finding.look
    assert finding.facts == ["500 characters were written while recording was off."]


@only_sqlite
def test_the_teacher_sets_the_share_of_pasted_text_that_matters(school, lesson):
    lesson.one.open(lesson.essay).write(1, 544).paste("q" * 100).hand_in()
    for percent, look in ((10, True), (50, False)):
        review = lesson.teacher.review(lesson.essay, pasted_percent=percent)
        assert school.rows(Finding, review=review)[0].look == look


def test_a_review_whose_process_died_is_taken_up_once(school, lesson):
    lesson.one.open(lesson.essay).paste("Text.").hand_in()
    path = f"/assignments/{lesson.essay}/reviews"
    review = lesson.teacher.make(path)
    assert lesson.teacher.make(path) == review
    assert "Comparing" in lesson.teacher.read(f"/reviews/{review}")
    stalled = reviewer._claim(school.store)
    assert not reviewer.review_next(school.store)
    school.wait(200)
    assert reviewer.review_next(school.store)
    made = school.rows(Review), school.rows(Evidence)
    with pytest.raises(reviewer.NotFoundError):
        reviewer._make(school.store, stalled, None)
    assert (school.rows(Review), school.rows(Evidence)) == made


@only_sqlite
def test_a_review_that_fails_says_so_and_logs_no_text(school, lesson, monkeypatch, caplog):
    lesson.one.open(lesson.essay).paste("Private words.").hand_in()
    with monkeypatch.context() as broken:
        broken.setattr(reviewer.checks, "doubts", lambda written: {}[written.text])
        failed = lesson.teacher.review(lesson.essay)
    assert "could not be made" in lesson.teacher.read(f"/reviews/{failed}")
    assert "KeyError" in caplog.text
    assert "Private" not in caplog.text
    assert "Review 1," in lesson.teacher.read(f"/reviews/{lesson.teacher.review(lesson.essay)}")


@only_sqlite
def test_what_people_write_stays_text_in_every_page_and_export(school):
    teacher = school.teacher(MARKUP)
    course = teacher.make("/courses", title=MARKUP)
    links = teacher.post(f"/courses/{course}/students", names=f"{MARKUP}/../x")
    student = User(school, re.search("<code>(http.*?)</code>", links)[1])
    essay = teacher.make(f"/courses/{course}/assignments", title=MARKUP, prompt=MARKUP)
    tab = student.open(essay).paste(MARKUP)
    tab.save()
    pages = [links, student.get(tab.path), student.get(f"{tab.path}/hand-in")]
    tab.hand_in()
    review = teacher.review(essay)
    path = report(review, student)
    teacher.post(f"{path}/share")
    teacher.post(f"{path}/outcome", text=MARKUP)
    student.post(f"{path}/answer", text=MARKUP)
    pages += map(student.get, ("/home", tab.path, f"{tab.path}/versions", path))
    pages += map(teacher.get, ("/home", f"/reviews/{review}", path, f"{path}/record.html"))
    pages += [teacher.get(f"/courses/{course}{end}") for end in ("", "/students", "/settings")]
    ends = ("", "/settings", f"/students/{student.id}")
    pages += [teacher.get(f"/assignments/{essay}{end}") for end in ends]
    for page in [*pages, teacher.get(f"/students/{student.id}")]:
        assert "<img src=x" not in page
        assert MARKUP in words(page)

    archive = zipfile.ZipFile(
        io.BytesIO(teacher.request("GET", f"/assignments/{essay}/essays.zip").content)
    )
    name, index = archive.namelist()
    assert re.fullmatch(r"handed in/[\w ]+\.txt", name)
    assert archive.read(name).decode() == MARKUP
    for table in (archive.read(index).decode(), teacher.get(f"/reviews/{review}/list.csv")):
        _, row = csv.reader(io.StringIO(table))
        assert row[0] == f"'{school.rows(Student)[0].name}"
        assert not [cell for cell in row if cell.startswith("=")]


@only_sqlite
def test_a_new_review_s_record_says_that_the_student_answered_an_earlier_one(lesson):
    for student in (lesson.one, lesson.two):
        student.open(lesson.essay).paste("A quotation.").hand_in()
    teacher, first = lesson.teacher, lesson.teacher.review(lesson.essay)
    teacher.post(f"{report(first, lesson.one)}/share")
    lesson.one.post(f"{report(first, lesson.one)}/answer", text="It is quoted.")
    second = teacher.review(lesson.essay)
    assert "answered review 1" in teacher.read(f"{report(second, lesson.one)}/record.html")
    for other in (report(first, lesson.one), report(second, lesson.two)):
        assert "answered review" not in teacher.read(f"{other}/record.html")


@only_sqlite
def test_no_page_speaks_of_erased_work_as_kept_or_cleared(school, lesson):
    lesson.one.open(lesson.essay).paste("A quotation.").hand_in()
    review = lesson.teacher.review(lesson.essay)
    lesson.teacher.post(f"/students/{lesson.one.id}/erase")
    assert lesson.teacher.read(f"/reviews/{review}").endswith("essays have been erased")
    assert (
        "is kept, unless your work or the whole course has been erased"
        in school.client.get("/").text
    )
