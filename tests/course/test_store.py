"""What the store keeps, hides and erases."""

import json
import re
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from keygait.course import expiry, tables
from keygait.course.records import Course, Evidence, Student
from keygait.course.sign_in import DAY
from tests.course.school import School, User, only_sqlite

FROZEN = Path(__file__).parent / "frozen"


def counts(school):
    with school.store.transaction(write=False) as connection:
        found = {
            table.name[8:]: connection.scalar(sa.select(sa.func.count()).select_from(table))
            for table in tables.metadata.sorted_tables
        }
    return {name: count for name, count in found.items() if count}


def fill(lesson):
    lesson.one.open(lesson.essay).type("unmistakable words").hand_in()
    review = lesson.teacher.review(lesson.essay)
    lesson.teacher.post(f"/reviews/{review}/reports/{lesson.one.id}/share")


@only_sqlite
def test_the_file_holds_no_name_or_text(school, lesson):
    fill(lesson)
    with closing(sqlite3.connect(school.store.database.file)) as raw:
        cells = [
            cell
            for table in tables.metadata.sorted_tables
            for row in raw.execute(f"SELECT * FROM {table.name}")
            for cell in row
        ]
    for secret in ("student-01", "teacher-1", "Course one", "Essay one", "unmistakable"):
        assert secret not in repr(cells)
    assert not [
        cell for cell in cells if isinstance(cell, bytes) and cell[:2] == zlib.compress(b"")[:2]
    ]


def test_erasing_a_student_or_a_course_leaves_none_of_its_rows(school, lesson):
    before = counts(school)
    fill(lesson)
    lesson.teacher.post(f"/students/{lesson.one.id}/erase")
    assert counts(school) == before | {"students": 1, "credentials": 4, "reviews": 1}
    assert lesson.one.request("GET", "/home").status_code == 401

    lesson.two.open(lesson.essay).type("more").hand_in()
    assert "exactly" in lesson.teacher.refused(f"/courses/{lesson.course}/erase", title="Course")
    assert "have started" in lesson.teacher.refused(f"/assignments/{lesson.essay}/erase")
    lesson.teacher.post(f"/courses/{lesson.course}/erase", title="Course one")
    assert counts(school) == {"teachers": 1, "credentials": 2}


def test_a_course_is_erased_in_time_after_notice_to_all(school, lesson):
    def pass_days(days):
        school.wait(days * DAY)
        expiry.expire(school.store)
        lesson.teacher.sign_in()

    pass_days(149)
    assert "erased on" not in lesson.teacher.read("/home")
    pass_days(2)
    lesson.one.sign_in()
    for user in (lesson.teacher, lesson.one):
        assert "be erased on" in user.read("/home")
    settings = f"/courses/{lesson.course}/settings"
    assert "two weeks" in lesson.teacher.refused(settings, title="T", ends_at=school.store.now())
    lesson.teacher.post(settings, title="T", ends_at=school.store.now() + 60 * DAY)
    pass_days(35)
    pass_days(24)
    assert school.rows(Course)
    pass_days(2)
    assert school.rows(Course) == school.rows(Student) == []


@only_sqlite
def test_a_server_that_was_off_through_the_notice_still_gives_two_weeks(school, lesson):
    for days, courses in ((400, 1), (13, 1), (2, 0)):
        school.wait(days * DAY)
        expiry.expire(school.store)
        assert len(school.rows(Course)) == courses


def test_a_course_survives_key_rotation_backup_and_restore(school, lesson, url, cli, tmp_path):
    fill(lesson)
    tab = lesson.two.open(lesson.essay).type("before ")
    tab.save()
    key, backup, restored = school.store.keys.path, tmp_path / "backup.db", tmp_path / "new.db"
    assert cli("rotate-key", "--db", url).returncode == 0
    tab.type("after").save()
    assert cli("backup", backup, "--db", url).returncode == 0
    assert cli("restore", backup, "--db", restored, "--key-file", key).returncode == 0
    with closing(School(restored, key)) as copy:
        assert counts(copy) == counts(school)
        assert User(copy, lesson.two.link).open(lesson.essay).text == "before after"


@pytest.mark.parametrize("folder", sorted(FROZEN.glob("format-*")), ids=lambda path: path.name)
def test_a_released_store_opens_whole(folder, tmp_path):
    expected = json.loads((folder / "expected.json").read_text())
    file = shutil.copyfile(folder / "store.sqlite", tmp_path / "course.db")
    with closing(School(file, folder / "key.txt")) as school:
        school.wait(expected["now"] - school.store.now())
        teacher, one, two = (User(school, link) for link in expected["links"])
        essay, record = expected["essay"], f"{expected['report']}/record.html"
        assert re.search(f"{expected['receipt']}.*{expected['text']}", one.read(f"/write/{essay}"))
        assert "An answer." in one.read(record)
        assert "An outcome." in teacher.read(record)
        assert len(school.rows(Evidence)[0].page) == expected["page_length"]
        assert "One version." in two.read(f"/write/{essay}/versions")
        tab = two.open(essay)
        assert (tab.text, tab.opened["recorded"]) == ("Another, naïve.", False)

        # The recordings still serve: a new review finds the other typist again.
        tab.paste(" More.").hand_in()
        assert "1 of 2 essays deserves a look" in teacher.read(f"/reviews/{teacher.review(essay)}")
