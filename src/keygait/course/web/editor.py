"""The student's editor, their saves and their hand-in."""

from pydantic import BaseModel

from keygait.course import people
from keygait.course.records import Assignment, Course, Delivery, Id, Point, Student, Work
from keygait.course.site import Site
from keygait.course.store import Records
from keygait.course.web.pages import Page
from keygait.course.web.routing import Routes, go
from keygait.course.writing import saving, versions

routes = Routes()


class Start(BaseModel):
    run: Id | None = None


@routes.post("/write/{assignment}/saves", "student")
def save(db: Records, me: Student, assignment: Assignment, form: Delivery) -> object:
    work, run = saving.save(db, assignment, me, form)
    return {
        "count": run.count,
        "keystrokes": run.keystrokes,
        "recorded": me.is_recorded,
        "standing": saving.standing(db, work, run),
        "open": assignment.is_open,
        "handed_in": work.hand_in is not None,
    }


@routes.get("/write/{assignment}", "student")
def write(db: Records, me: Student, course: Course, assignment: Assignment) -> Page:
    work = db.find(Work, assignment.id, me.id)
    if (work and work.hand_in) or not assignment.is_open:
        return _text_page("finished.html", db, work)
    template = "editor.html" if me.informed_at else "informing.html"
    return Page(template, teachers=people.teachers_of(db, course.id))


@routes.post("/write/{assignment}/informed", "student")
def informed(db: Records, me: Student, assignment: Assignment) -> object:
    me = db.get(Student, me.id, lock=True)
    me.informed_at = db.now
    db.put(me)
    return go(f"/write/{assignment.id}")


@routes.post("/write/{assignment}/runs", "student")
def open_run(db: Records, me: Student, assignment: Assignment, form: Start) -> object:
    work, run = saving.open_run(db, assignment, me, form.run)
    fields = run.model_dump(include={"id", "recorded", "keystrokes", "edits", "cuts"})
    return lambda db: (
        fields
        | {
            "text": versions.text_at(db, run.base),
            "saved_at": work.saved_at,
            "others": len(versions.other_versions(db, work, run.base)),
        }
    )


@routes.get("/write/{assignment}/versions", "student")
def show_versions(db: Records, me: Student, assignment: Assignment) -> Page:
    return _text_page("versions.html", db, db.get(Work, assignment.id, me.id))


@routes.post("/write/{assignment}/versions", "student")
def choose_version(db: Records, me: Student, assignment: Assignment, form: Start) -> object:
    saving.open_run(db, assignment, me, form.run)
    return go(f"/write/{assignment.id}")


@routes.get("/write/{assignment}/hand-in", "student")
def confirm(db: Records, me: Student, assignment: Assignment) -> Page:
    """It shows the server's own copy of the text, which is what will be handed in."""
    work = db.get(Work, assignment.id, me.id)
    return _text_page("finished.html" if work.hand_in else "confirm.html", db, work)


@routes.post("/write/{assignment}/hand-in", "student")
def hand_in(db: Records, site: Site, me: Student, assignment: Assignment, form: Point) -> object:
    saving.hand_in(db, db.get(Work, assignment.id, me.id, lock=True), form, site.on_hand_in)
    return go(f"/write/{assignment.id}")


def _text_page(template: str, db: Records, work: Work | None) -> Page:
    point = versions.current(db, work) if work else None
    others = versions.other_versions(db, work, point) if work else []
    text = versions.text_at(db, point)
    return Page(template, work=work, point=point, text=text, others=versions.with_texts(db, others))
