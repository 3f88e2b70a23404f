"""Freeze a small course, with what its people must be shown.

Usage: python -m tests.course.frozen.make FOLDER

A frozen store stands for those that users have, so it is never remade once its format is released.
A new format gets a new folder beside it.
"""

import json
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from keygait.course.records import Evidence, Work
from tests.course.school import School


def freeze(folder):
    with tempfile.TemporaryDirectory() as scratch:
        with closing(School(Path(scratch, "course.db"))) as school:
            expected = _fill(school)
        folder.mkdir()
        shutil.copyfile(Path(scratch, "course.db"), folder / "store.sqlite")
        shutil.copyfile(Path(scratch, "course.key"), folder / "key.txt")
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


def _fill(school):
    teacher = school.teacher()
    course = teacher.make("/courses", title="Frozen course")
    one, two = teacher.enrol(course, "student-01", "student-02")
    teacher.post(f"/students/{two.id}", name="student-02", arrangement="opted_out")
    path = f"/courses/{course}/assignments"
    exam = teacher.make(path, title="In class", supervised=True)
    essay = teacher.make(path, title="Essay", prompt="Describe a café.", due_at=1.9e9)
    teacher.post(f"/assignments/{exam}/open", open=True)
    one.open(exam).write(44, 816).hand_in()
    teacher.post(f"/assignments/{exam}/open", open=False)
    one.open(essay).write(56, 816, seed=10).save()
    handed = one.open(essay).paste("A quotation.")
    handed.hand_in()
    first, second = two.open(essay), two.open(essay)
    first.paste("One version.").save()
    second.paste("Another, naïve.").save()
    review = teacher.review(essay)
    report = f"/reviews/{review}/reports/{one.id}"
    teacher.post(f"{report}/share")
    one.post(f"{report}/answer", text="An answer.")
    teacher.post(f"{report}/outcome", text="An outcome.")
    (work,) = school.rows(Work, assignment=essay, student=one.id)
    return {
        "now": school.store.now(),
        "links": [user.link for user in (teacher, one, two)],
        "essay": essay,
        "report": report,
        "text": handed.text,
        "receipt": work.hand_in.receipt,
        "page_length": len(school.rows(Evidence)[0].page),
    }


if __name__ == "__main__":
    freeze(Path(sys.argv[1]))
