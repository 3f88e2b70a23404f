"""A course, its teachers and its students."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Base64Bytes, BaseModel, StringConstraints

from keygait.course import expiry, exports, people, roster, sign_in
from keygait.course.records import Arrangement, Course, Id, Student, Teacher, Work
from keygait.course.store import Records
from keygait.course.web.pages import Page
from keygait.course.web.routing import Line, Routes, Time, Visit, go
from keygait.errors import KeygaitError

routes = Routes()


class Title(BaseModel):
    title: Line


class Settings(Title):
    ends_at: Time


class Names(BaseModel):
    names: str = ""
    file: Base64Bytes = b""


class Particulars(BaseModel):
    name: Line
    detail: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] = ""
    arrangement: Arrangement


class Colleague(BaseModel):
    teacher: Id


@routes.post("/courses", "teacher")
def add_course(db: Records, me: Teacher, form: Title) -> object:
    return go(f"/courses/{people.add_course(db, form.title, me).id}")


@routes.get("/courses/{course}", "teacher")
def show_course(db: Records, course: Course) -> Page:
    assignments = people.assignments_of(db, course.id)
    return Page(
        "course.html",
        students=people.students_of(db, course.id),
        assignments=assignments,
        works={each.id: db.all(Work, assignment=each.id) for each in assignments},
    )


@routes.get("/courses/{course}/students", "teacher")
def show_students(db: Records, course: Course) -> Page:
    return Page("students.html", students=people.students_of(db, course.id))


@routes.get("/courses/{course}/settings", "teacher")
def show_settings(db: Records, course: Course) -> Page:
    return Page("settings.html", teachers=people.teachers_of(db, course.id))


@routes.post("/courses/{course}/settings", "teacher")
def change_settings(db: Records, course: Course, form: Settings) -> object:
    course = db.get(Course, course.id, lock=True)
    course.title = form.title
    expiry.keep_until(db, course, form.ends_at)
    db.put(course)
    return go(f"/courses/{course.id}/settings", "The settings are saved.")


@routes.post("/courses/{course}/erase", "teacher")
def erase_course(db: Records, course: Course, form: Title) -> object:
    if form.title != course.title:
        raise KeygaitError("to erase the course, type its title exactly")
    db.erase(Course, id=course.id)
    return go("/home", "The course is erased.")


@routes.post("/courses/{course}/invitations", "teacher")
def invite(db: Records, course: Course, visit: Visit) -> Page:
    return Page("invited.html", link=visit.root + sign_in.invite(db, course))


@routes.post("/courses/{course}/remove-teacher", "teacher")
def remove_teacher(db: Records, me: Teacher, course: Course, form: Colleague) -> object:
    people.leave(db, course.id, form.teacher)
    page = "/home" if form.teacher == me.id else f"/courses/{course.id}/settings"
    return go(page, "The teacher has left the course.")


@routes.post("/courses/{course}/students", "teacher")
def add_students(db: Records, course: Course, visit: Visit, form: Names) -> Page:
    if form.file and form.names.strip():
        raise KeygaitError("paste names or choose a file, but not both at once")
    entries, skipped = roster.read_roster(roster.decode(form.file) or form.names)
    db.get(Course, course.id, lock=True)
    present = {(each.name, each.detail) for each in db.all(Student, course=course.id)}
    if len(present | set(entries)) > people.MAX_STUDENTS:
        raise KeygaitError(f"a course can have {people.MAX_STUDENTS:,} students at most")
    names = {name for name, _ in present}

    def is_present(entry: roster.Entry) -> bool:
        """Only a detail on both sides can tell two students of one name apart."""
        same = {entry, (entry.name, "")} & present
        return bool(same) or (not entry.detail and entry.name in names)

    skipped += [f"{entry.name} is in the course already." for entry in filter(is_present, entries)]
    added = [people.add_student(db, course.id, *e) for e in entries if not is_present(e)]
    return _links(db, added, visit, skipped)


@routes.post("/courses/{course}/links", "teacher")
def replace_unused_links(db: Records, course: Course, visit: Visit) -> Page:
    waiting = [each for each in people.students_of(db, course.id) if not each.signed_in]
    return _links(db, waiting, visit, [])


@routes.get("/students/{student}", "teacher")
def show_student(db: Records, course: Course, student: Student) -> Page:
    works = {work.assignment: work for work in db.all(Work, student=student.id)}
    return Page("student.html", assignments=people.assignments_of(db, course.id), works=works)


@routes.post("/students/{student}", "teacher")
def change_student(db: Records, student: Student, form: Particulars) -> object:
    db.put(db.get(Student, student.id, lock=True).model_copy(update=form.model_dump()))
    return go(f"/students/{student.id}", "The changes are saved.")


@routes.post("/students/{student}/link", "teacher")
def replace_link(db: Records, student: Student, visit: Visit) -> Page:
    return _links(db, [student], visit, [])


@routes.post("/students/{student}/erase", "teacher")
def erase_student(db: Records, student: Student) -> object:
    db.erase(Student, id=student.id)
    return go(f"/courses/{student.course}/students", "The student and their work are erased.")


def _links(db: Records, students: list[Student], visit: Visit, skipped: list[str]) -> Page:
    rows = [(each.name, each.detail, visit.root + sign_in.new_link(db, each)) for each in students]
    return Page(
        "links.html",
        rows=rows,
        csv=exports.spreadsheet(("name", "detail", "link"), rows),
        skipped=skipped,
        is_local=urlsplit(visit.root).hostname in ("127.0.0.1", "localhost", "::1"),
    )
