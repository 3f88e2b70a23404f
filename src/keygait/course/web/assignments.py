"""The teacher's view of an assignment, and of each student's text for it."""

from fastapi import Response
from pydantic import BaseModel

from keygait.course import exports, people, reviews
from keygait.course.records import Assignment, Course, Finding, Student, Work
from keygait.course.site import Site
from keygait.course.store import Records
from keygait.course.web.pages import Page, download
from keygait.course.web.routing import Line, Prose, Routes, Time, go
from keygait.course.writing import saving, versions
from keygait.course.writing.recording import rebuild
from keygait.errors import KeygaitError
from keygait.review.report.findings import PASTE_LIMIT

routes = Routes()


class Task(BaseModel):
    title: Line
    prompt: Prose = ""
    due_at: Time | None = None


class NewTask(Task):
    supervised: bool = False


class Opening(BaseModel):
    open: bool


@routes.post("/courses/{course}/assignments", "teacher")
def add_assignment(db: Records, course: Course, form: NewTask) -> object:
    added = db.put(Assignment(course=course.id, set_at=db.now, **form.model_dump()))
    return go(f"/assignments/{added.id}")


@routes.get("/assignments/{assignment}", "teacher")
def show_assignment(db: Records, course: Course, assignment: Assignment) -> Page:
    return Page(
        "assignment.html",
        students=people.students_of(db, course.id),
        works={work.student: work for work in db.all(Work, assignment=assignment.id)},
        reviews=reviews.versions(db, assignment.id),
        pasted_share=PASTE_LIMIT,
    )


@routes.get("/assignments/{assignment}/settings", "teacher")
def show_task() -> Page:
    return Page("task.html")


@routes.post("/assignments/{assignment}/settings", "teacher")
def change_task(db: Records, assignment: Assignment, form: Task) -> object:
    """Whether it is supervised cannot change, or work done at home would become known typing."""
    db.put(db.get(Assignment, assignment.id, lock=True).model_copy(update=form.model_dump()))
    return go(f"/assignments/{assignment.id}", "The changes are saved.")


@routes.post("/assignments/{assignment}/open", "teacher")
def open_or_close(db: Records, assignment: Assignment, form: Opening) -> object:
    assignment = db.get(Assignment, assignment.id, lock=True)
    if not assignment.supervised:
        raise KeygaitError("only a supervised assignment is opened and closed")
    if form.open != assignment.is_open:
        assignment.closed_at = None if form.open else db.now
        db.put(assignment)
    return go(f"/assignments/{assignment.id}")


@routes.post("/assignments/{assignment}/erase", "teacher")
def erase_assignment(db: Records, assignment: Assignment) -> object:
    if db.all(Work, assignment=assignment.id):
        raise KeygaitError("students have started this assignment, so it stays with the course")
    db.erase(Assignment, id=assignment.id)
    return go(f"/courses/{assignment.course}", "The assignment is removed.")


@routes.get("/assignments/{assignment}/essays.zip", "teacher")
def export_essays(db: Records, assignment: Assignment) -> Response:
    return download(exports.essays(db, assignment), "application/zip")


@routes.get("/assignments/{assignment}/students/{student}", "teacher")
def show_essay(db: Records, assignment: Assignment, student: Student) -> Page:
    work = db.get(Work, assignment.id, student.id)
    point = versions.current(db, work)
    others = versions.other_versions(db, work, point)
    written = rebuild(db, point)
    done = reviews.versions(db, assignment.id)
    return Page(
        "essay.html",
        work=work,
        text=written.text,
        after_closing=written.checks.after_closing,
        others=versions.with_texts(db, others),
        reviews=[each for each in done if db.find(Finding, each.id, student.id)],
    )


@routes.post("/assignments/{assignment}/students/{student}/collect", "teacher")
def collect(db: Records, site: Site, assignment: Assignment, student: Student) -> object:
    work = db.get(Work, assignment.id, student.id, lock=True)
    saving.hand_in(db, work, versions.current(db, work), site.on_hand_in, collected=True)
    return go(f"/assignments/{assignment.id}/students/{student.id}", "The draft is collected.")


@routes.post("/assignments/{assignment}/students/{student}/reopen", "teacher")
def reopen(db: Records, assignment: Assignment, student: Student) -> object:
    work = db.get(Work, assignment.id, student.id, lock=True)
    work.hand_in = None
    db.put(work)
    return go(f"/assignments/{assignment.id}/students/{student.id}", "The student can write again.")
