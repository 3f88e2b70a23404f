import socket
from datetime import datetime

import pytest

from keygait.course.lti import calls, services
from keygait.course.lti.records import Job, Member
from keygait.course.records import Student, Work
from tests.course.lti.platforms import ROLE
from tests.course.lti.visits import entered, hidden, launch, post, set_essay
from tests.course.school import only_sqlite


def member(name, role="Learner", **more):
    return {"user_id": name, "name": name, "roles": [ROLE + role], **more}


def names(school):
    return sorted(student.name for student in school.rows(Student))


@only_sqlite
@pytest.mark.parametrize("paging", ["body", "link"])
def test_the_roster_is_read_whole_when_a_teacher_comes(school, platform, paging):
    students = [f"student-{number:03}" for number in range(120)]
    platform.paging = paging
    platform.members = [*map(member, students), member("teacher-1", "Instructor")]
    platform.members += [member("left", status="Inactive"), member("parent", "Mentor")]
    teacher, _ = set_essay(school, platform)
    services.run_jobs(school.store)
    assert names(school) == students
    assert (school.rows(Job), "student-119" in teacher.read(teacher.page)) == ([], True)
    launch(platform, "student-007")
    assert names(school) == students


def test_the_roster_brings_no_erased_student_back_and_drops_a_former_teacher(school, platform):
    platform.members = [member("student-01"), member("student-02"), member("new", "Instructor")]
    former, _ = set_essay(school, platform)
    erased = entered(school, launch(platform, "student-01"))
    former.post(f"/students/{erased.id}/erase")
    assert [each.user_id for each in school.rows(Member)] == ["teacher-1"]
    teacher = entered(school, launch(platform, "new", "Instructor"))
    services.run_jobs(school.store)
    assert names(school) == ["student-02"]
    assert [each.request("GET", teacher.page).status_code for each in (teacher, former)] == [
        200,
        404,
    ]


@only_sqlite
def test_a_token_follows_no_roster_to_another_host(school, platform, caplog):
    platform.paging, platform.members = "elsewhere", [member(str(n)) for n in range(60)]
    set_essay(school, platform)
    services.run_jobs(school.store)
    assert (names(school), "another host" in caplog.text) == ([], True)
    assert {call.url.hostname for call in platform.calls} == {"localhost"}


def test_a_hand_in_is_reported_as_progress_even_after_an_outage(school, platform):
    _, essay = set_essay(school, platform)
    entered(school, launch(platform, "student-01")).open(essay).paste("All pasted. " * 50).hand_in()
    school.wait(-school.skipped)
    platform.failing = "/items", 503
    make_due(school)
    for _ in range(2):
        services.run_jobs(school.store)
    assert ([job.attempts for job in school.rows(Job)], platform.scores) == ([1], [])
    platform.failing = None
    make_due(school)
    services.run_jobs(school.store)
    ((item, score),), (work,) = platform.scores, school.rows(Work)
    at = score.pop("timestamp")
    assert datetime.fromisoformat(at).timestamp() == pytest.approx(work.hand_in.at, abs=0.01)
    assert (item, school.rows(Job)) == ("l1", [])
    assert score == {
        "userId": "student-01",
        "activityProgress": "Submitted",
        "gradingProgress": "PendingManual",
        "submission": {"submittedAt": at},
        "https://canvas.instructure.com/lti/submission": {
            "preserve_score": True,
            "prioritize_non_tool_grade": True,
        },
    }
    # A link that is made later learns of it too.
    chooser = launch(platform, "teacher-1", "Instructor", link="l2")
    post(platform, "choose", hidden(chooser) | {"choice": essay})
    services.run_jobs(school.store)
    assert [item for item, _ in platform.scores] == ["l1", "l2"]


def make_due(school):
    with school.store.records(write=True) as db:
        db.connection.execute(Job.table.update().values(due_at=0))


@only_sqlite
@pytest.mark.parametrize(("status", "tries"), [(409, 1), (400, 3)])
def test_a_report_is_dropped_if_it_is_stale_or_never_taken(
    school, platform, monkeypatch, status, tries
):
    monkeypatch.setattr(services, "MOST_ATTEMPTS", 3)
    _, essay = set_essay(school, platform)
    entered(school, launch(platform, "student-01")).open(essay).type("Short.").hand_in()
    school.wait(-school.skipped)
    platform.failing = "/items", status
    for _ in range(5):
        make_due(school)
        services.run_jobs(school.store)
    assert sum(call.url.path.startswith("/items") for call in platform.calls) == tries
    assert school.rows(Job) == []


def test_a_platform_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr(calls, "TIMEOUT_SECONDS", 0.2)
    with (
        socket.create_server(("127.0.0.1", 0)) as mute,
        pytest.raises(calls.PlatformError, match="Timeout"),
    ):
        calls.call("GET", f"http://127.0.0.1:{mute.getsockname()[1]}/keys")
