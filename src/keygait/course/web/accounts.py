"""Signing in and out, the first page, and invitations to teach."""

from pydantic import BaseModel

from keygait.course import people, reviews, sign_in
from keygait.course.records import Student, Teacher, Work
from keygait.course.sign_in import Person
from keygait.course.store import Records
from keygait.course.web.pages import Page
from keygait.course.web.routing import Line, Routes, Visit, go

routes = Routes()


class Key(BaseModel):
    key: Line


class Name(BaseModel):
    name: Line


class Acceptance(Key):
    name: Line = "Teacher"


@routes.post("/sessions", "anyone")
def follow_link(db: Records, form: Key) -> object:
    person = sign_in.follow_link(db, form.key)
    return {"session": sign_in.start_session(db, person), "person": person.id}


@routes.post("/sign-out", "member")
def sign_out(db: Records, visit: Visit) -> object:
    sign_in.end_session(db, visit.session)
    return go("/home", session="")


@routes.get("/home", "member")
def home(db: Records, me: Person) -> Page:
    if isinstance(me, Teacher):
        courses = people.courses_of(db, me)
        return Page("teacher_home.html", courses=courses, has_link=sign_in.has_link(db, me))
    return _student_home(db, me)


def _student_home(db: Records, me: Student) -> Page:
    return Page(
        "student_home.html",
        assignments=people.assignments_of(db, me.course),
        works={work.assignment: work for work in db.all(Work, student=me.id)},
        shared=reviews.shared_with(db, me),
        teachers=people.teachers_of(db, me.course),
    )


@routes.post("/me", "teacher")
def rename(db: Records, me: Teacher, form: Name) -> object:
    me.name = form.name
    db.put(me)
    return go("/home", "Your name is saved.")


@routes.post("/me/link", "teacher")
def new_own_link(db: Records, me: Teacher, visit: Visit, form: Name) -> object:
    me.name = form.name
    return _own_link(db, db.put(me), visit)


@routes.post("/invitations/open", "anyone")
def open_invitation(db: Records, form: Key) -> Page:
    invited = sign_in.invited_to(db, form.key, use=False)
    return Page("invitation.html", invited=invited, key=form.key)


@routes.post("/invitations/accept", "anyone")
def accept_invitation(db: Records, me: Person | None, visit: Visit, form: Acceptance) -> object:
    """A new teacher makes their own link, so that whoever invited them never knows it."""
    course = sign_in.invited_to(db, form.key, use=True)
    teacher = me if isinstance(me, Teacher) else people.add_teacher(db, form.name)
    people.join(db, course.id, teacher.id)
    return go(f"/courses/{course.id}") if teacher is me else _own_link(db, teacher, visit)


def _own_link(db: Records, teacher: Teacher, visit: Visit) -> object:
    link = visit.root + sign_in.new_link(db, teacher)
    page = Page("own_link.html", link=link).text({"me": teacher, "site": visit.site})
    return {"session": sign_in.start_session(db, teacher), "person": teacher.id, "html": page}
