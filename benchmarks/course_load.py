"""A class writes at once through a `kill -9`, and a long essay's saves are timed.

    python benchmarks/course_load.py [--students 300] [--seconds 60] [--db URL]

Each simulated student types five keys a second and saves every three seconds, as the editor does,
sending again whatever was not acknowledged. The server runs as `keygait course`, on Linux.
"""

import argparse
import asyncio
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from keygait.course import demo, people, sign_in
from keygait.course.records import Assignment, Work
from keygait.course.store import CourseStore
from keygait.course.writing import checks, versions
from keygait.course.writing.recording import rebuild
from keygait.keystrokes.sample import Sample

SAVE_SECONDS = 3
KEYS_A_SAVE = 15
LONG_SAVES = 3000
TIMED_SAVES = 500


class Server:
    def __init__(self, db: str, key_file: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.options = ["--port", str(self.port), "--db", db, "--key-file", str(key_file)]
        self.start()

    def start(self) -> None:
        command = [sys.executable, "-m", "keygait", "course", *self.options]
        self.process = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Writer:
    """It speaks HTTP itself, since a client library would take more CPU than the server."""

    def __init__(self, server: Server, session: str, assignment: str, seed: int) -> None:
        self.server, self.session, self.path = server, session, f"/app/write/{assignment}"
        self.source, self.text = demo.prose(seed, 70_000), ""
        self.page, self.unsent, self.count, self.waits = demo.Page(), [], 0, []

    async def post(self, end: str, fields: dict) -> dict | None:
        body = json.dumps(fields)
        request = (
            f"POST {self.path}/{end} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
            f"Authorization: Bearer {self.session}\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        )
        try:
            reader, writer = await asyncio.open_connection("127.0.0.1", self.server.port)
            with closing(writer):
                writer.write(request.encode())
                head, _, answer = (await asyncio.wait_for(reader.read(), 20)).partition(b"\r\n\r\n")
            return json.loads(answer) if head.startswith(b"HTTP/1.1 200") else None
        except (OSError, ValueError):
            return None

    async def open(self) -> None:
        while not (opened := await self.post("runs", {})):
            await asyncio.sleep(0.5)
        self.run = opened["id"]

    def type(self) -> None:
        new = self.source[len(self.text) : len(self.text) + KEYS_A_SAVE]
        press = np.cumsum([random.uniform(90, 170) for _ in new]).round(1)
        keys = [ord(letter.upper()) for letter in new]
        self.unsent += self.page.type(new, Sample(press, press + 80, keys))
        self.text += new

    async def save(self) -> bool:
        sent, began = self.unsent[:1000], time.perf_counter()
        fields = {"run": self.run, "start": self.count, "entries": sent}
        if not await self.post("saves", fields | {"sent_ms": self.page.now_ms}):
            return False
        self.waits.append(time.perf_counter() - began)
        self.count, self.unsent = self.count + len(sent), self.unsent[len(sent) :]
        return True

    async def write(self, seconds: float) -> int:
        """Return how many saves failed."""
        failed, start = 0, time.monotonic() + random.uniform(0, SAVE_SECONDS)
        for turn in range(int(seconds / SAVE_SECONDS)):
            await asyncio.sleep(start + turn * SAVE_SECONDS - time.monotonic())
            self.type()
            failed += not await self.save()
        while self.unsent and not await self.save():
            await asyncio.sleep(SAVE_SECONDS)
        return failed


async def write_through_a_kill(server: Server, writers: list[Writer], seconds: float) -> None:
    await writers[0].open()
    await asyncio.gather(*(writer.open() for writer in writers[1:]))
    before = server.cpu_seconds()
    writing = asyncio.gather(*(writer.write(seconds) for writer in writers))
    await asyncio.sleep(seconds / 2)
    cpu, waits = server.cpu_seconds() - before, [wait for each in writers for wait in each.waits]
    server.kill()
    server.start()
    failed = sum(await writing)
    median, slowest = 1000 * np.percentile(waits, [50, 99])
    print(f"Before the kill: {len(waits):,} saves, at {1000 * cpu / len(waits):.1f} ms of CPU each")
    print(
        f"  {2 * cpu / seconds:.0%} of a core. Waits: median {median:.0f} ms, p99 {slowest:.0f} ms"
    )
    print(f"After it, {failed:,} saves failed and were sent again")


async def write_at_length(server: Server, writer: Writer) -> None:
    await writer.open()
    marks = []
    for number in range(LONG_SAVES + 1):
        if number % TIMED_SAVES == 0:
            marks.append(server.cpu_seconds())
        writer.type()
        await writer.save()
    costs = 1000 * np.diff(marks) / TIMED_SAVES
    print(
        f"CPU for a save: {costs[0]:.1f} ms in an essay's first {TIMED_SAVES * KEYS_A_SAVE:,} "
        f"keystrokes, {costs[-1]:.1f} ms in the last of {LONG_SAVES * KEYS_A_SAVE:,}"
    )


def count_losses(store: CourseStore, writers: dict[str, Writer]) -> int:
    lost = doubted = 0
    with store.records(write=False) as db:
        for student, writer in writers.items():
            found = rebuild(db, versions.current(db, *db.all(Work, student=student)))
            lost += (found.text, found.checks.keystrokes) != (writer.text, len(writer.text))
            doubted += bool(checks.doubts(found))
    typed = sum(len(writer.text) for writer in writers.values())
    print(f"Of {len(writers)} essays with {typed:,} keystrokes, {lost} differ, {doubted} doubted")
    return lost + doubted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--db", help="An empty PostgreSQL database. Default: a SQLite file.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        db, key_file = options.db or f"{folder}/course.db", Path(folder, "course.key")
        with closing(CourseStore(db, key_file)) as store:
            with store.records(write=True) as records:
                course = people.add_course(records, "Load", people.add_teacher(records, "teacher"))
                essay = records.put(Assignment(course=course.id, title="Essay", set_at=0))
                sessions = {}
                for number in range(options.students + 1):
                    student = people.add_student(records, course.id, f"student-{number}")
                    records.put(student.model_copy(update={"informed_at": records.now}))
                    sessions[student.id] = sign_in.start_session(records, student)
            server = Server(db, key_file)
            try:
                writers = {
                    student: Writer(server, session, essay.id, seed)
                    for seed, (student, session) in enumerate(sessions.items())
                }
                _, long = writers.popitem()
                asyncio.run(write_through_a_kill(server, list(writers.values()), options.seconds))
                faults = count_losses(store, writers)
                asyncio.run(write_at_length(server, long))
            finally:
                server.kill()
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
