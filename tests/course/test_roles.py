"""Every route, with every role."""

import re

import pytest

from keygait.course import tables
from keygait.course.app import ROUTES
from keygait.course.records import Credential
from keygait.course.sign_in import DAY
from tests.course.school import User, only_sqlite

# Who may use each route when its path names the first course and its first student. This list is
# written out, so that a new route or a changed role fails the test until it is entered here.
OPEN = {"POST /sessions", "POST /invitations/open", "POST /invitations/accept"}
EVERYONE = {"GET /home", "POST /sign-out"}
ANY_TEACHER = {"POST /me", "POST /me/link", "POST /courses"}
REPORT = "/reviews/{review}/reports/{student}"
TEACHER_AND_OWNER = {f"GET {REPORT}", f"GET {REPORT}/record.html"}
OWNER = {f"POST {REPORT}/answer"}
CLASS = {
    *(f"GET /write/{{assignment}}{end}" for end in ("", "/versions", "/hand-in")),
    *(
        f"POST /write/{{assignment}}/{end}"
        for end in ("saves", "informed", "runs", "versions", "hand-in")
    ),
}
TEACHER = {
    *(f"GET /courses/{{course}}{end}" for end in ("", "/students", "/settings")),
    *(
        f"POST /courses/{{course}}/{end}"
        for end in (
            *("settings", "erase", "invitations", "remove-teacher", "students", "links"),
            "assignments",
        )
    ),
    "GET /students/{student}",
    *(f"POST /students/{{student}}{end}" for end in ("", "/link", "/erase")),
    *(f"GET /assignments/{{assignment}}{end}" for end in ("", "/settings", "/essays.zip")),
    *(f"POST /assignments/{{assignment}}/{e}" for e in ("settings", "open", "erase", "reviews")),
    "GET /assignments/{assignment}/students/{student}",
    *(f"POST /assignments/{{assignment}}/students/{{student}}/{e}" for e in ("collect", "reopen")),
    *(f"GET /reviews/{{review}}{end}" for end in ("", "/list.csv")),
    *(f"POST {REPORT}/{end}" for end in ("share", "outcome")),
}
ALLOWED = {
    "nobody": OPEN,
    "other teacher": OPEN | EVERYONE | ANY_TEACHER,
    "other course's student": OPEN | EVERYONE,
    "classmate": OPEN | EVERYONE | CLASS,
    "owner": OPEN | EVERYONE | CLASS | OWNER | TEACHER_AND_OWNER,
    "teacher": OPEN | EVERYONE | ANY_TEACHER | TEACHER | TEACHER_AND_OWNER,
}
LAST = ("POST /students/{student}/erase", "POST /me/link", "POST /sign-out")


def contents(school):
    with school.store.transaction(write=False) as connection:
        return [set(connection.execute(table.select())) for table in tables.metadata.sorted_tables]


def test_every_route_answers_only_the_roles_that_it_is_for(school, lesson):
    lesson.one.open(lesson.essay).paste("First secret.").hand_in()
    lesson.two.open(lesson.essay).paste("Second secret.").hand_in()
    review = lesson.teacher.review(lesson.essay)
    for student in (lesson.one, lesson.two):
        lesson.teacher.post(f"/reviews/{review}/reports/{student.id}/share")
    other = school.teacher("teacher-2")
    (outsider,) = other.enrol(other.make("/courses", title="Course two"), "student-03")
    users = [User(school), other, outsider, lesson.two, lesson.one, lesson.teacher]
    ids = dict(course=lesson.course, assignment=lesson.essay, student=lesson.one.id, review=review)  # noqa: C408
    routes = [f"{route.method} {route.path}" for route in ROUTES]
    assert set(routes) == set().union(*ALLOWED.values())

    for (role, allowed), user in zip(ALLOWED.items(), users, strict=True):
        before = contents(school)
        for route in set(routes) - allowed:
            status = user.request(*route.format(**ids).split()).status_code
            assert status == (401 if role == "nobody" else 404), (role, route)
        assert contents(school) == before

        seen = ""
        for route in [*sorted(allowed - set(LAST)), *(each for each in LAST if each in allowed)]:
            response = user.request(*route.format(**ids).split())
            # The forms are sent empty, so most are refused for that.
            assert response.status_code in ((200,) if "GET" in route else (200, 422)), (role, route)
            seen += response.text
        assert ("First secret" in seen) == (role in ("owner", "teacher")), role
        assert ("student-01" in seen) == (role in ("owner", "teacher")), role
        assert ("student-02" in seen) == (role in ("classmate", "teacher")), role


def test_a_student_cannot_use_a_classmate_s_run(lesson):
    tab = lesson.one.open(lesson.essay).paste("Mine.")
    tab.save()
    lesson.two.open(lesson.essay)
    for end in ("saves", "runs", "versions", "hand-in"):
        fields = tab.paste("More.").delivery() | {"count": 2}
        assert lesson.two.request("POST", f"{tab.path}/{end}", **fields).status_code == 404
    assert lesson.one.open(lesson.essay).text == "Mine."


@only_sqlite
def test_a_teacher_cannot_pair_their_assignment_with_another_course_s_student(school, lesson):
    lesson.one.open(lesson.essay).paste("Mine.").hand_in()
    other = school.teacher("teacher-2")
    own = other.make(f"/courses/{other.make('/courses', title='Two')}/assignments", title="Own")
    assert other.request("GET", f"/assignments/{own}/students/{lesson.one.id}").status_code == 404


def test_a_replaced_link_ends_its_sessions_and_keeps_the_writing(school, lesson):
    lesson.one.open(lesson.essay).paste("Kept.").save()
    page = lesson.teacher.post(f"/students/{lesson.one.id}/link")
    assert lesson.one.request("GET", "/home").status_code == 401
    assert "does not work" in lesson.one.refused("/sessions", key=lesson.one.link.split("=")[1])
    again = User(school, re.search("<code>(http.*?)</code>", page)[1])
    assert again.open(lesson.essay).text == "Kept."


@only_sqlite
def test_secrets_are_stored_as_hashes_and_serve_one_purpose(school, lesson):
    key = lesson.one.link.split("#key=")[1]
    assert not {key, lesson.one.session} & {each.id for each in school.rows(Credential)}
    stranger = User(school)
    stranger.refused("/sessions", key=lesson.one.session)
    stranger.refused("/invitations/accept", key=key)
    stranger.session = key
    assert stranger.request("GET", "/home").status_code == 401


@only_sqlite
def test_a_session_ends_at_sign_out_or_after_an_idle_week(school, lesson):
    lesson.teacher.post("/sign-out")
    assert lesson.teacher.request("GET", "/home").status_code == 401
    school.wait(5 * DAY)
    lesson.one.open(lesson.essay)
    school.wait(5 * DAY)
    assert [each.request("GET", "/home").status_code for each in (lesson.one, lesson.two)] == [
        200,
        401,
    ]


@pytest.mark.parametrize("is_new", [True, False])
def test_an_invitation_lets_one_teacher_into_one_course(school, lesson, is_new):
    private = lesson.teacher.make("/courses", title="Private")
    key = re.search(
        "invitation=(\\w+)", lesson.teacher.post(f"/courses/{lesson.course}/invitations")
    )[1]
    guest = User(school) if is_new else school.teacher("teacher-2")
    assert "Course one" in guest.post("/invitations/open", key=key)
    answer = guest.post("/invitations/accept", key=key, name="teacher-2")
    if is_new:
        guest = User(school, answer["html"])
    assert "teacher-1 Remove teacher-2" in guest.read(f"/courses/{lesson.course}/settings")
    assert guest.request("GET", f"/courses/{private}").status_code == 404
    assert "has been used" in User(school).refused("/invitations/accept", key=key)

    removal = f"/courses/{lesson.course}/remove-teacher"
    lesson.teacher.post(removal, teacher=guest.id)
    assert guest.request("GET", f"/courses/{lesson.course}").status_code == 404
    assert "needs a teacher" in lesson.teacher.refused(removal, teacher=lesson.teacher.id)
