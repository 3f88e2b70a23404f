"""Verifications a second over HTTP, their latency, and the memory of the service's processes.

Usage: python -m benchmarks.service_load [--workers 2] [--seconds 30] [--against COMMIT]

It starts `keygait serve` with its default settings, and with `--history` again with history on.
`--against` adds the service of an earlier commit, and prints ratios to it. The services take turns
in ten rounds, so that a change in the machine's speed hits them alike.

Everyone is enrolled, and the site's thresholds are fitted, before the service starts.
Each client sends its next request when the last is answered, and every sample is new. The clients
run here too, and take some of the CPU. Memory and CPU time come from /proc, so this needs Linux.
"""

import asyncio
import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from benchmarks import workload

HOST, PEOPLE, ROUNDS = "127.0.0.1", 200, 10
# One idle worker may accept a whole burst of connections, and would keep them for good.
CONNECTION_SECONDS = 0.5
API_KEY = secrets.token_hex(16)
ROOT = Path(__file__).resolve().parent.parent
# Each version fills its own store, so this may use only what they all have.
ENROL = f"""
from keygait.keystrokes.simulated import typing
from keygait import Verifier
with Verifier() as verifier:
    for person in range({PEOPLE}):
        typed = [typing(person, n, {workload.KEYSTROKES}) for n in range({workload.ENROLLED})]
        verifier.enrol(str(person), typed)
"""


@cache
def request(number: int) -> bytes:
    """Everyone is verified in turn."""
    sample, person = divmod(number, PEOPLE)
    body = workload.probe(person, sample).to_json()
    return (
        f"POST /v1/people/{person}/verify HTTP/1.1\r\nHost: {HOST}\r\n"
        f"Authorization: Bearer {API_KEY}\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()


class Load:
    """Clients on plain sockets: an HTTP library would take as much CPU as the service does."""

    def __init__(self, port: int, pid: int, clients: int) -> None:
        self._port, self._pid, self._clients = port, pid, clients
        self._sent, self._fastest = 0, 0.0
        self._send(seconds=600, count=2 * PEOPLE)
        self.reset()

    def reset(self) -> None:
        self.waits: list[float] = []
        self.outcomes: Counter[str] = Counter()
        self.seconds, self.cpu, self.memory = 0.0, 0.0, []

    @property
    def rate(self) -> float:
        return (self.outcomes["match"] + self.outcomes["no_match"]) / self.seconds

    @property
    def cpu_ms(self) -> float:
        return self.cpu / len(self.waits) * 1000

    def round(self, seconds: float) -> None:
        self._send(seconds, count=int(2 * self._fastest * seconds) + self._clients)

    def _send(self, seconds: float, count: int) -> None:
        """Send up to `count` requests. They are made first, since that takes CPU time too."""
        if not self._sent:
            self.reset()
        waiting = iter([request(self._sent + number) for number in range(count)])
        before, answered, started = usage(self._pid)[0], len(self.waits), time.perf_counter()
        asyncio.run(self._clients_until(started + seconds, waiting))
        elapsed, (cpu, memory) = time.perf_counter() - started, usage(self._pid)
        self._sent += len(self.waits) - answered
        self._fastest = max(self._fastest, (len(self.waits) - answered) / elapsed)
        self.seconds, self.cpu = self.seconds + elapsed, self.cpu + cpu - before
        self.memory.append(memory)

    async def _clients_until(self, until: float, waiting: Iterator[bytes]) -> None:
        async def client() -> None:
            while time.perf_counter() < until and await self._connection(until, waiting):
                pass

        await asyncio.gather(*(client() for _ in range(self._clients)))

    async def _connection(self, until: float, waiting: Iterator[bytes]) -> bool:
        """False once no request is left."""
        until = min(until, time.perf_counter() + CONNECTION_SECONDS)
        reader, writer = await asyncio.open_connection(HOST, self._port)
        for sent in waiting:
            started = time.perf_counter()
            writer.write(sent)
            head = await reader.readuntil(b"\r\n\r\n")
            if head.startswith(b"HTTP/1.1 500"):
                sys.exit("the service failed with status 500")
            length = int(head.partition(b"content-length:")[2].split()[0])
            answer = json.loads(await reader.readexactly(length))
            self.waits.append(time.perf_counter() - started)
            self.outcomes[answer.get("code") or answer["decision"]] += 1
            if time.perf_counter() >= until:
                writer.close()
                return True
        writer.close()
        return False


@contextmanager
def service(db: str | None, variables: dict[str, str]) -> Iterator[tuple[int, int]]:
    """The port and the process id of a service that is ready, on a new store."""
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "keygait", "serve", "--host", HOST, "--port", str(port)]
    with workload.new_store(db) as (url, key_file), key_file.with_name("log").open("w+") as log:
        store = {"KEYGAIT_API_KEY": API_KEY, "KEYGAIT_DB": url, "KEYGAIT_KEY_FILE": str(key_file)}
        environment = os.environ | store | variables
        subprocess.run([sys.executable, "-c", ENROL], env=environment, cwd=ROOT, check=True)
        with subprocess.Popen(command, env=environment, stderr=log) as process:
            try:
                while not _is_ready(port):
                    if process.poll() is not None:
                        sys.exit(Path(log.name).read_text())
                    time.sleep(0.2)
                yield port, process.pid
            finally:
                process.terminate()


def _is_ready(port: int) -> bool:
    with suppress(OSError), urllib.request.urlopen(f"http://{HOST}:{port}/healthz"):
        return True
    return False


@contextmanager
def source_at(commit: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="keygait-source-") as folder:
        archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield f"{folder}/src"


def usage(pid: int) -> tuple[float, float]:
    """The CPU seconds of a process and its children, and the resident megabytes of the largest."""
    pids = [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    stats = [Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split() for each in pids]
    seconds = sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")
    return seconds, max(int(stat[21]) for stat in stats) * os.sysconf("SC_PAGE_SIZE") / 2**20


def report(loads: dict[str, Load], against: str | None) -> None:
    for name, load in loads.items():
        print(f"{name}: {load.rate:.0f} verifications a second; {workload.latencies(load.waits)}")
        print(f"  the service's CPU time: {load.cpu_ms:.2f} ms a request")
        print(f"  answers: {dict(load.outcomes)}")
        print("  largest process, after each round:", *(f"{mb:.0f}" for mb in load.memory), "MB")
    for first, second in (("history off", against), ("history on", "history off")):
        if first in loads and second in loads:
            ours, theirs = loads[first], loads[second]
            print(
                f"{first} against {second}: {ours.rate / theirs.rate:.2f} times as many a second, "
                f"and {theirs.cpu_ms / ours.cpu_ms:.2f} times as many for the CPU time"
            )


if __name__ == "__main__":
    parser = workload.options(__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="of load on each service")
    parser.add_argument("--workers", default="1")
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--history", action="store_true", help="also measure with history on")
    parser.add_argument("--against", metavar="COMMIT", help="also measure this commit's service")
    asked = parser.parse_args()
    if asked.db and (asked.history or asked.against):
        parser.error("--db holds one store, so it takes neither --history nor --against")
    with ExitStack() as stack:
        variants = {"history off": {}}
        if asked.history:
            variants["history on"] = {"KEYGAIT_HISTORY_DAYS": "30"}
        if asked.against:
            variants[asked.against] = {"PYTHONPATH": stack.enter_context(source_at(asked.against))}
        loads = {}
        for name, variables in variants.items():
            started = service(asked.db, variables | {"KEYGAIT_WORKERS": asked.workers})
            loads[name] = Load(*stack.enter_context(started), asked.clients)
        for _ in range(ROUNDS):
            for load in loads.values():
                load.round(asked.seconds / ROUNDS)
        report(loads, asked.against)
