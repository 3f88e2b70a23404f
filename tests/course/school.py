"""A course app, and people who use it over HTTP as its pages do."""

import html
import re
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

from keygait.course import demo, people, sign_in
from keygait.course.app import create_app
from keygait.course.reviewer import review_next
from keygait.course.site import Site
from keygait.course.store import CourseStore
from keygait.keystrokes.simulated import type_text
from tests.stores import url  # noqa: F401

only_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)


class School:
    def __init__(self, location=None, key_file=None, store=None):
        self.skipped = 0
        self.store = store or CourseStore(
            location, key_file, clock=lambda: time.time() + self.skipped
        )
        self.site = Site(self.store)
        self.app = create_app(self.site)
        self.client = TestClient(self.app)

    def close(self):
        self.store.close()

    def wait(self, seconds):
        self.skipped += seconds

    def teacher(self, name="teacher-1"):
        with self.store.records(write=True) as db:
            link = sign_in.new_link(db, people.add_teacher(db, name))
        return User(self, link)

    def rows(self, kind, **columns):
        with self.store.records(write=False) as db:
            return db.all(kind, **columns)


class User:
    def __init__(self, school, link=None):
        self.school, self.session, self.link = school, "", link
        if link:
            self.sign_in()

    def sign_in(self):
        answer = self.post("/sessions", key=re.search("key=(\\w+)", self.link)[1])
        self.session, self.id = answer["session"], answer["person"]

    def request(self, method, path, /, **fields):
        headers = {"Authorization": f"Bearer {self.session}".strip()}
        body = fields if method == "POST" else None
        return self.school.client.request(method, f"/app{path}", json=body, headers=headers)

    def get(self, path):
        response = self.request("GET", path)
        assert response.status_code == 200, response.text
        return response.text

    def read(self, path):
        """A page's words."""
        return words(self.get(path))

    def post(self, path, /, **fields):
        response = self.request("POST", path, **fields)
        assert response.status_code == 200, response.text
        return response.json() if "json" in response.headers["content-type"] else response.text

    def refused(self, path, /, **fields):
        response = self.request("POST", path, **fields)
        assert 400 < response.status_code < 500
        return response.json()["message"]

    def make(self, path, /, **fields):
        """The id of what a form makes."""
        return self.post(path, **fields)["go"].rpartition("/")[2]

    def enrol(self, course, *names):
        page = self.post(f"/courses/{course}/students", names="\n".join(names))
        return [User(self.school, link) for link in re.findall("<code>(http.*?)</code>", page)]

    def review(self, assignment, **fields):
        review = self.make(f"/assignments/{assignment}/reviews", **fields)
        assert review_next(self.school.store)
        return review

    def open(self, assignment):
        self.post(f"/write/{assignment}/informed")
        return Tab(self, assignment)


class Tab:
    """An open editor. What it writes waits in `unsent` until `save`."""

    def __init__(self, user, assignment):
        self.user, self.path = user, f"/write/{assignment}"
        self.opened = user.post(f"{self.path}/runs")
        self.text, self.count, self.unsent = self.opened["text"], 0, []
        self.page = demo.Page(len(self.text.encode("utf-16-le")) // 2)
        self._began = user.school.store.now()

    def type(self, text, person=1, attempt=0, *, takes_time=True):
        before = self.page.now_ms
        self.unsent += self.page.type(text, type_text(person, attempt, text))
        self.user.school.wait((self.page.now_ms - before) / 1000 * takes_time)
        self.text += text
        return self

    def paste(self, text):
        self.unsent += self.page.paste(text)
        self.user.school.wait(40)
        self.text += text
        return self

    def wait(self, seconds):
        self.user.school.wait(seconds)
        self.page.now_ms += 1000 * seconds
        return self

    def delivery(self):
        sent_ms = self.page.now_ms
        return {"run": self.opened["id"], "start": self.count, "entries": self.unsent} | {
            "sent_ms": sent_ms
        }

    def save(self, **changed):
        answer = self.user.post(f"{self.path}/saves", **self.delivery() | changed)
        self.count, self.unsent = self.count + len(self.unsent), []
        return answer

    def write(self, person, length, seed=0):
        for part in range(max(1, length // 272)):
            self.type(demo.prose(seed + part, 272), person, seed + part).save()
        return self

    def hand_in(self):
        self.save()
        return self.user.post(f"{self.path}/hand-in", run=self.opened["id"], count=self.count)


def words(page):
    page = re.sub(r"<(style|script).*?</\1>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


@pytest.fixture
def school(url):  # noqa: F811
    with closing(School(url)) as opened:
        yield opened


@pytest.fixture
def lesson(school):
    """A course with a teacher, two students, an essay and a supervised piece that is closed."""
    teacher = school.teacher()
    course = teacher.make("/courses", title="Course one")
    one, two = teacher.enrol(course, "student-01", "student-02")
    path = f"/courses/{course}/assignments"
    essay = teacher.make(path, title="Essay one", prompt="Describe a place.")
    exam = teacher.make(path, title="In class", prompt="The hidden question.", supervised=True)
    return SimpleNamespace(teacher=teacher, course=course, one=one, two=two, essay=essay, exam=exam)
