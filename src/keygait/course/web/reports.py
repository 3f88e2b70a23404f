"""Reviews, each essay's report, and what is said about it afterwards."""

from typing import Annotated

from fastapi import Response
from pydantic import BaseModel, Field

from keygait.course import exports, reviews
from keygait.course.records import (
    Assignment,
    Course,
    Evidence,
    Finding,
    Remark,
    Review,
    Student,
    Teacher,
)
from keygait.course.sign_in import Person
from keygait.course.store import NotFoundError, Records
from keygait.course.web.pages import Page, download
from keygait.course.web.routing import Prose, Routes, go
from keygait.review.report.findings import PASTE_LIMIT

routes = Routes()


class Order(BaseModel):
    pasted_percent: Annotated[float, Field(ge=1, le=100)] = 100 * PASTE_LIMIT


class Statement(BaseModel):
    text: Annotated[Prose, Field(min_length=1)]


@routes.post("/assignments/{assignment}/reviews", "teacher")
def ask_for_review(db: Records, me: Teacher, assignment: Assignment, form: Order) -> object:
    return go(f"/reviews/{reviews.ask(db, assignment, me, form.pasted_percent / 100).id}")


@routes.get("/reviews/{review}", "teacher")
def show_review(db: Records, course: Course, review: Review) -> Page:
    return Page(
        "review.html",
        rows=reviews.class_list(db, course, review),
        reviews=reviews.versions(db, review.assignment),
        is_stale=review.inputs != reviews.inputs(db, course.id),
    )


@routes.get("/reviews/{review}/list.csv", "teacher")
def export_list(db: Records, course: Course, review: Review) -> Response:
    return download(exports.class_list(review, reviews.class_list(db, course, review)), "text/csv")


@routes.get("/reviews/{review}/reports/{student}", "member")
def show_report(db: Records, me: Person, review: Review, student: Student) -> Page:
    finding, remarks = _visible(db, me, review, student)
    later = [
        each for each in reviews.versions(db, review.assignment) if each.number > review.number
    ]
    is_shared = any(remark.kind == "shared" for remark in remarks)
    return Page("report.html", finding=finding, is_shared=is_shared, later=later)


@routes.get("/reviews/{review}/reports/{student}/record.html", "member")
def show_record(
    db: Records,
    me: Person,
    course: Course,
    assignment: Assignment,
    review: Review,
    student: Student,
) -> Response:
    """The report as it was made, under a cover that holds all that has been said of it."""
    finding, remarks = _visible(db, me, review, student)
    is_teacher = isinstance(me, Teacher)
    likenesses = reviews.likenesses(db, course, [finding])[student.id] if is_teacher else []
    answered = [
        each.number
        for each in reviews.versions_before(db, review)
        if any(r.kind == "answer" for r in db.all(Remark, review=each.id, student=student.id))
    ]
    cover = Page(
        "cover.html", finding=finding, likenesses=likenesses, remarks=remarks, answered=answered
    ).text({"course": course, "assignment": assignment, "review": review, "student": student})
    evidence = db.get(Evidence, review.id, student.id)
    page = evidence.page or Page("unreviewed.html", title=assignment.title).text(vars(evidence))
    return download(page.replace("<body>", f"<body>{cover}", 1), "text/html")


@routes.post("/reviews/{review}/reports/{student}/share", "teacher")
def share(db: Records, me: Teacher, review: Review, student: Student) -> object:
    reviews.remark(db, review, student, "shared", me)
    return go(f"/reviews/{review.id}/reports/{student.id}", "The student can now see this report.")


@routes.post("/reviews/{review}/reports/{student}/outcome", "teacher")
def conclude(db: Records, me: Teacher, review: Review, student: Student, form: Statement) -> object:
    reviews.remark(db, review, student, "outcome", me, form.text)
    return go(f"/reviews/{review.id}/reports/{student.id}", "Your note is in the record.")


@routes.post("/reviews/{review}/reports/{student}/answer", "student")
def answer(db: Records, me: Student, review: Review, form: Statement) -> object:
    _visible(db, me, review, me)
    reviews.remark(db, review, me, "answer", me, form.text)
    return go(f"/reviews/{review.id}/reports/{me.id}", "Your answer is in the record.")


def _visible(
    db: Records, me: Person, review: Review, student: Student
) -> tuple[Finding, list[Remark]]:
    """A student sees their report once it is shared, but no teacher's note: it may name others."""
    finding = db.get(Finding, review.id, student.id)
    remarks = sorted(db.all(Remark, review=review.id, student=student.id), key=lambda r: r.at)
    if isinstance(me, Teacher):
        return finding, remarks
    if not any(remark.kind == "shared" for remark in remarks):
        raise NotFoundError
    return finding, [remark for remark in remarks if remark.kind != "outcome"]
