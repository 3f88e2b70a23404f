"""Crashes, outages and several workers."""

import itertools
import json
import os
import queue
import socket
import stat
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from keygait import Verifier
from keygait.service import backend
from keygait.storage.deadline import check_deadline
from keygait.verifier import WatchResult
from keygait.verifier.store.sealed import Store
from tests.service.clients import API_KEY, client_of, post, served
from tests.stores import OWNER, contents, enrolment, only_sqlite, postgres_server
from tests.toy_models import toy_model
from tests.typists import typing

POSTGRES = Path(__file__).parents[2] / ".ci" / "postgres"


def test_what_was_acknowledged_survives_kill_9(verifier, open_verifier, url, tmp_path):
    enrolled, verified, numbers = [], [], itertools.count(10)
    verifier.close()

    def work(_):
        with suppress(httpx.TransportError):
            for number in numbers:
                post(client, f"{number}/samples", typing(OWNER, number)).raise_for_status()
                enrolled.append(str(number))
                post(client, "ann/verify", typing(OWNER, number)).raise_for_status()
                verified.append(number)
                if number == 40:
                    process.kill()

    with served(url, tmp_path) as (process, client), ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))
    after = open_verifier()
    assert len(verified) > 20
    assert {person.name for person in after.people()} >= set(enrolled)
    assert {after.verify("ann", typing(OWNER, number)).code for number in verified} == {"replay"}


def test_workers_share_one_store_and_one_set_of_metrics(url, tmp_path):
    def send(route, number):
        # A connection for each request, so that both workers get some.
        sample = typing(OWNER, number)
        return post(client, f"telling/{route}", sample, headers={"Connection": "close"}).json()

    with served(url, tmp_path, "--workers", "2") as (process, client):
        with ThreadPoolExecutor(8) as threads:
            counts = [each["samples"] for each in threads.map(send, ["samples"] * 24, range(24))]
            copies = [each["decision"] for each in threads.map(send, ["verify"] * 16, [30] * 16)]
        assert sorted(counts) == list(range(1, 25))
        assert sorted(copies) == ["inconclusive"] * 15 + ["match"]
        metrics = client.get("/metrics").text
        assert 'keygait_enrolled_samples_total{device="physical"} 24.0' in metrics
        process.terminate()
        assert process.wait() == 0
    log = (tmp_path / "log").read_text()
    assert "telling" not in log
    assert "Traceback" not in log


@only_sqlite
def test_with_no_api_key_set_the_service_makes_one_and_says_where(url, tmp_path):
    file = Path(os.environ["XDG_DATA_HOME"], "keygait", "api.key")
    with served(url, tmp_path, api_key="") as (process, client):
        key = file.read_text().strip()
        assert client.get("/metrics").status_code == 401
        assert client.get("/metrics", headers={"Authorization": f"Bearer {key}"}).is_success
        process.terminate()
        assert process.wait() == 0
    log = (tmp_path / "log").read_text()
    assert str(file) in log
    assert key not in log
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


@only_sqlite
def test_a_container_starts_from_variables_and_stops_despite_a_stalled_request(url, tmp_path):
    variables = {
        "KEYGAIT_FMR": "0.001",
        "KEYGAIT_LOG_FORMAT": "json",
        "KEYGAIT_METRICS_KEYS": "the-old-key-for-metrics,the-new-key-for-metrics",
    }
    with served(url, tmp_path, **variables) as (process, client):
        for sample in enrolment():
            post(client, "ann/samples", sample)
        assert post(client, "ann/verify", typing(OWNER, 10)).json()["fmr"] == 0.001
        with socket.create_connection(("127.0.0.1", client.base_url.port)) as stalled:
            stalled.sendall(
                f"POST /v1/people/ann/verify HTTP/1.1\r\nHost: h\r\nContent-Length: 99\r\n"
                f"Authorization: Bearer {API_KEY}\r\n\r\n{{".encode()
            )
            assert client.get(
                "/metrics", headers={"Authorization": "Bearer the-new-key-for-metrics"}
            ).is_success
            process.terminate()
            assert process.wait(60) == 0
            assert stalled.recv(99).startswith(b"HTTP/1.1 503")
    lines = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    assert lines[0].keys() == {"time", "level", "logger", "process", "message"}


@only_sqlite
def test_workers_free_the_port_when_their_parent_is_killed(url, tmp_path):
    with served(url, tmp_path, "--workers", "2") as (process, client):
        process.kill()
        for _ in range(600):
            with suppress(OSError), socket.create_server(("127.0.0.1", client.base_url.port)):
                return
            time.sleep(0.1)
        pytest.fail("the port is still held")


@only_sqlite
def test_a_killed_service_leaves_no_metrics_folder(url, tmp_path):
    with served(url, tmp_path, "--workers", "2", TMPDIR=str(tmp_path)):
        (folder,) = tmp_path.glob("keygait-metrics-*")
    for _ in range(600):
        if not folder.exists():
            return
        time.sleep(0.1)
    pytest.fail("the folder is still there")


def assert_unavailable(client):
    for answer in (client.get("/healthz"), post(client, "ann/verify", typing(OWNER, 10))):
        assert (answer.status_code, answer.json()["code"]) == (503, "store_unavailable")
        assert "127.0.0.1" not in answer.text


def test_the_service_rides_out_a_crash_of_postgresql():
    postgres_server()
    # Not under `tmp_path`, which the server's user may not enter.
    with tempfile.TemporaryDirectory() as folder:

        def server(action):
            return subprocess.check_output([POSTGRES, action, folder], text=True).strip()

        url = server("start")
        try:
            with Verifier(url, toy_model()) as verifier, client_of(verifier) as client:
                verifier.enrol("ann", enrolment())
                server("stop")
                assert_unavailable(client)
                server("start")
                assert client.get("/healthz").json()["status"] == "ok"
                assert post(client, "ann/verify", typing(OWNER, 10)).json()["decision"] == "match"
                # A restart that no request saw leaves dead connections in the pool.
                server("stop")
                server("start")
                assert post(client, "ann/verify", typing(OWNER, 10)).json()["code"] == "replay"
        finally:
            subprocess.run([POSTGRES, "stop", folder], check=False)


@only_sqlite
def test_long_samples_take_turns_and_keep_nobody_else_waiting(verifier, monkeypatch):
    entered, release, enrol = queue.Queue(), threading.Event(), verifier.enrol

    def held(*arguments, **options):
        entered.put(threading.current_thread())
        release.wait()
        return enrol(*arguments, **options)

    monkeypatch.setattr(verifier, "enrol", held)
    with client_of(verifier) as client, ThreadPoolExecutor(8) as threads:
        try:
            essays = [typing(OWNER, number, 2001) for number in range(8)]
            answers = [threads.submit(post, client, "bob/samples", essay) for essay in essays]
            first = entered.get()
            assert post(client, "ann/verify", typing(OWNER, 10)).json()["decision"] == "match"
        finally:
            release.set()
        assert [answer.result().status_code for answer in answers] == [200] * 8
    assert set(entered.queue) == {first}


@only_sqlite
def test_the_queue_of_long_samples_has_an_end(verifier, monkeypatch):
    def slow(*_, **__):
        full.wait()
        return WatchResult(False, 0, 0)

    full, piece = threading.Event(), typing(OWNER, 10, 2001)
    monkeypatch.setattr(verifier, "watch", slow)
    monkeypatch.setattr(backend, "MOST_LONG_CALLS", 3)
    with client_of(verifier) as client, ThreadPoolExecutor(4) as threads:
        answers = [threads.submit(post, client, "ann/watches/w", piece) for _ in range(4)]
        refused = next(as_completed(answers)).result()
        full.set()
    assert (refused.json()["code"], refused.headers["Retry-After"]) == ("busy", "10")
    assert sorted(answer.result().status_code for answer in answers) == [200, 200, 200, 503]


@only_sqlite
def test_a_store_that_hangs_gives_503(verifier, monkeypatch):
    thawed, read = threading.Event(), Store.open
    with client_of(verifier) as client:
        with monkeypatch.context() as patch:
            patch.setattr(backend, "REQUEST_SECONDS", 0.05)
            patch.setattr(backend, "HEALTH_SECONDS", 0.05)
            patch.setattr(Store, "open", lambda *row: thawed.wait() and read(*row))
            try:
                assert_unavailable(client)
            finally:
                thawed.set()
        assert client.get("/healthz").is_success
        assert post(client, "ann/verify", typing(OWNER, 11)).json()["decision"] == "match"


def test_a_request_that_timed_out_stores_nothing(verifier, url, monkeypatch):
    thawed, finished, seal = threading.Event(), threading.Event(), Store.seal
    before, enrol = contents(url), verifier.enrol

    def watched(*arguments, **options):
        try:
            return enrol(*arguments, **options)
        finally:
            finished.set()

    monkeypatch.setattr(verifier, "enrol", watched)
    monkeypatch.setattr(backend, "REQUEST_SECONDS", 0.5)
    monkeypatch.setattr(Store, "seal", lambda *row: thawed.wait() and seal(*row))
    with client_of(verifier) as client:
        answer = post(client, "bob/samples", typing(OWNER, 10))
        thawed.set()
    assert (answer.status_code, answer.json()["code"]) == (503, "store_unavailable")
    assert finished.wait(60)
    assert contents(url) == before


@only_sqlite
def test_a_commit_that_hangs_is_not_reported_as_undone(verifier, monkeypatch):
    thawed = threading.Event()

    def hang(name, by):
        check_deadline(committing=True)
        thawed.wait()

    monkeypatch.setattr(verifier, "unlock", hang)
    monkeypatch.setattr(backend, "REQUEST_SECONDS", 0.5)
    with client_of(verifier) as client:
        answer = client.post("/v1/people/ann/unlock")
        thawed.set()
    assert (answer.status_code, answer.json()["code"]) == (503, "commit_unconfirmed")
