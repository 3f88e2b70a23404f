import re
import subprocess
import sys
from contextlib import closing, contextmanager

import httpx

from keygait.course import people
from keygait.course.store import CourseStore


@contextmanager
def running(*options):
    """The first line that the command prints, while it serves."""
    command = [sys.executable, "-m", "keygait", "course", "--port", "0", *options]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stdout.readline()
        finally:
            process.terminate()


def test_the_first_start_needs_no_set_up_and_prints_a_link_until_the_teacher_has_one():
    with running() as line:
        root, key = re.search(r"(http://127.0.0.1:\d+/)#key=(\w+)", line).groups()
        with httpx.Client(
            base_url=root, transport=httpx.HTTPTransport(retries=8), timeout=60
        ) as web:
            session = web.post("app/sessions", json={"key": key}).json()["session"]
            web.headers["Authorization"] = f"Bearer {session}"
            assert "Make your first course" in web.get("app/home").text
            assert "#key=" in web.post("app/me/link", json={"name": "teacher-1"}).json()["html"]
            assert web.post("app/sessions", json={"key": key}).status_code == 401
            assert web.get("healthz").json() == {"status": "ok"}
    with running() as line:
        assert line.startswith("The course app is at")


def test_a_teacher_who_lost_their_link_gets_one_on_the_server(cli):
    assert "there is no store" in cli("course", "link").stderr
    with closing(CourseStore()) as store, store.records(write=True) as db:
        people.add_course(db, "Course one", people.add_teacher(db, "teacher-1"))
    link = cli("course", "link", "--url", "https://write.example.edu").stdout
    assert re.fullmatch(r"https://write.example.edu/#key=\w{40}\n", link)

    assert "#key=" in cli("course", "add-teacher", "teacher-2").stdout
    assert "'teacher-1', of ['Course one']" in cli("course", "link").stderr
    assert "#key=" in cli("course", "link", "teacher-2").stdout
    assert "--url" in cli("course", "link", "--url", "write.example.edu").stderr
