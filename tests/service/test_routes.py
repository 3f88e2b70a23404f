from unittest.mock import MagicMock
from urllib.parse import quote

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from keygait import KeygaitError, Sample, Verifier
from keygait.keystrokes.edits import MAX_EDITS
from keygait.keystrokes.sample import MAX_KEYSTROKES
from keygait.service.app import create_app
from keygait.service.try_it import create_page
from tests.service.clients import API_KEY, AUTHORIZED, client_of, filled, operations, post
from tests.stores import OWNER, STRANGER, contents, enrolment, only_sqlite
from tests.typists import typing

pytestmark = only_sqlite
PROBE = typing(OWNER, 10)


@pytest.fixture
def client(verifier, open_verifier):
    with client_of(open_verifier(throttle=True)) as opened:
        yield opened


def test_a_persons_whole_life(client):
    for sample in enrolment():
        enrolled = post(client, "bob/samples", sample)
    counts = {"added": 1, "duplicates": 0, "samples": 5, "keystrokes": 300}
    assert enrolled.json().items() >= counts.items()
    answers = [post(client, "bob/verify", each) for each in (PROBE, typing(STRANGER, 0), PROBE)]
    assert [answer.status_code for answer in answers] == [200] * 3
    match, no_match, replay = (answer.json() for answer in answers)
    assert (match["decision"], match["reason"], no_match["decision"]) == ("match", None, "no_match")
    assert no_match["score"] < match["threshold"] <= match["score"]
    assert (replay["decision"], replay["code"], replay["threshold"]) == (
        "inconclusive",
        "replay",
        None,
    )
    assert client.get("/v1/people/bob").json()["samples"] == {"physical": 5, "touch": 0}
    assert len(client.get("/v1/people/bob/export").json()["profiles"][0]["samples"]) == 5
    assert client.delete("/v1/people/bob").json() == {"deleted": 5}
    for gone in (client.get("/v1/people/bob"), client.delete("/v1/people/bob")):
        assert (gone.status_code, gone.json()["code"]) == (404, "unknown_person")


def test_auto_says_which_it_did(client):
    answers = [post(client, "bob/auto", each).json() for each in [*enrolment(), PROBE]]
    assert [answer["action"] for answer in answers] == ["enrol"] * 5 + ["verify"]
    assert (answers[4]["samples"], answers[5]["decision"]) == (5, "match")


def test_a_rate_is_used_as_asked_or_refused(client):
    usual = post(client, "ann/verify", PROBE).json()
    strict = post(client, "ann/verify?fmr=0.001", typing(OWNER, 11)).json()
    assert strict["threshold"] > usual["threshold"]
    for query, code in {
        "fmr=1e-9": "unsupported_fmr",
        "fmr=1%25": "invalid_input",
        "fmr=nan": "invalid_input",
        "FMR=0.001": "invalid_input",
    }.items():
        refused = post(client, f"ann/verify?{query}", typing(OWNER, 12))
        assert (refused.status_code, refused.json()["code"]) == (422, code)


def test_a_watch_rises_and_ends(client):
    path = "ann/watches/tab%2F1"
    assert post(client, path, typing(OWNER, 10, 30)).json()["alarm"] is False
    caught = post(client, f"{path}?false_alarms=3", typing(STRANGER, 0, 100)).json()
    assert (caught["alarm"], caught["keystrokes"]) == (True, 130)
    assert [client.delete(f"/v1/people/{path}").json()["ended"] for _ in "12"] == [True, False]
    assert client.delete("/v1/people/ann/watches/").status_code == 404
    assert client.get("/v1/people/ann").is_success


def test_no_id_that_reaches_the_service_erases_a_person(client, url):
    before = contents(url)
    # The first is what a browser or Node.js makes of `watches/..`.
    for path in ("ann/", "ann//", "ann/watches", "ann/texts/", "ann/watches/%2E%2E", "ann%2F"):
        client.delete(f"/v1/people/{path}")
    # httpx leaves no slash, which makes it the documented call. Only the key can tell them apart.
    app = TestClient(create_app(client.app.state.backend.verifier, keys={"decide": [API_KEY]}))
    for kind in ("watches", "texts"):
        assert app.delete(f"/v1/people/ann/{kind}/..", headers=AUTHORIZED).status_code == 403
    assert contents(url) == before


def test_a_throttled_person_gets_429_until_unlocked(client):
    statuses = [post(client, "ann/verify", typing(STRANGER, n)).status_code for n in range(6)]
    assert statuses == [200] * 5 + [429]
    refused = post(client, "ann/verify", PROBE)
    assert refused.json()["code"] == "throttled"
    assert 0 < int(refused.headers["Retry-After"]) <= 30
    assert client.post("/v1/people/ann/unlock").json()["failures"] == 0
    assert post(client, "ann/verify", PROBE).json()["decision"] == "match"


@pytest.mark.parametrize("route", ["samples", "verify", "auto", "watches/w"])
def test_a_retry_gets_the_first_answer(client, route):
    first, retry, other = (
        post(client, f"ann/{route}", sample, headers={"Idempotency-Key": "k"})
        for sample in (PROBE, PROBE, typing(OWNER, 11))
    )
    assert (retry.status_code, retry.content) == (200, first.content)
    assert (other.status_code, other.json()["code"]) == (409, "idempotency_conflict")


def test_names_stay_text(client, verifier):
    names = [
        "a/b",
        "ann/export",
        "a%2Fb",
        "\"'; --",
        "<script>",
        "李 🙂",
        "a+b?c#d",
        "x\r\ny",
        "\0",
    ]
    for name in names:
        assert post(client, f"{quote(name, safe='')}/samples", PROBE).json()["samples"] == 1
        answer = client.get(f"/v1/people/{quote(name, safe='')}")
        assert (answer.json()["name"], answer.headers["content-type"]) == (name, "application/json")
    assert {person.name for person in verifier.people()} == {"ann", *names}
    assert [client.get(f"/v1/people/{bad}").status_code for bad in ("%FF", "x" * 1025)] == [422] * 2


def test_only_health_the_description_and_the_recorder_need_no_key(client):
    del client.headers["Authorization"]
    for header in (None, "Bearer", "Bearer wrong", f"Bearer {API_KEY}x", API_KEY, b"Bearer \xe9"):
        headers = {"Authorization": header} if header else {}
        answers = {
            (method, path): client.request(method, filled(path), headers=headers)
            for method, path in operations(client)
        }
        unguarded = {path for (_, path), answer in answers.items() if answer.status_code != 401}
        assert unguarded == {"/healthz", "/livez", "/recorder.js"}
    assert answers["get", "/metrics"].json()["code"] == "unauthorized"


def test_an_empty_api_key_is_refused(verifier):
    with pytest.raises(KeygaitError, match="API key"):
        create_app(verifier, " ")


BAD_BODIES = {
    "empty": (b"", 422),
    "cut off": (b'{"press_ms": [0, 1], "keys": [187, 1', 422),
    "not text": (b"\xff\xfe\xfd", 422),
    "null": (b"null", 422),
    "NaN": (b'{"press_ms": [0, NaN], "keys": [187, 187]}', 422),
    "lengths": (b'{"press_ms": [0], "keys": [187, 187]}', 422),
    "wrong type": (b'{"press_ms": [0], "keys": ["187"]}', 422),
    "no key code": (b'{"press_ms": [0], "keys": [187187]}', 422),
    "unknown field": (b'{"press_ms": [0], "key": [187]}', 422),
    "field named self": (b'{"press_ms": [0], "self": [187]}', 422),
    "lone surrogate": (b'{"press_ms": [0], "\\ud800": 187}', 422),
    "long number": (b'{"press_ms": [' + b"187" * 5000 + b"]}", 422),
    "nested": (b"[" * 100_000, 422),
    "nested a little less": (b"[" * 990 + b"]" * 990, 422),
    "too many keystrokes": (b'{"press_ms": [' + b"187," * 50_000 + b"0]}", 422),
    "oversized": (b" " * (16 * 2**20 + 1), 413),
}


def test_a_bad_body_is_refused_without_its_key_codes(client):
    for name, (body, status) in BAD_BODIES.items():
        answer = client.post("/v1/people/ann/verify", content=body)
        assert (answer.status_code, answer.json().keys()) == (status, {"code", "message"}), name
        assert "187" not in answer.text, name
    streamed = client.post("/v1/people/ann/verify", content=iter([b" " * 2**20] * 17))
    assert streamed.json()["code"] == "body_too_large"


def test_unusable_typing_is_a_decision_but_no_enrolment(client):
    short = Sample([0, 140, 310])
    verified, enrolled = (post(client, f"ann/{route}", short) for route in ("verify", "samples"))
    assert (verified.status_code, verified.json()["code"]) == (200, "too_short")
    assert (enrolled.status_code, enrolled.json()["code"]) == (422, "too_short")


def test_metrics_count_decisions_and_carry_no_names(client):
    post(client, "ann/verify", PROBE)
    post(client, "telling/samples", PROBE)
    post(client, "telling/watches/telling", PROBE)
    client.get("/telling")
    text = client.get("/metrics").text
    assert 'keygait_decisions_total{code="",decision="match",device="physical"} 1.0' in text
    assert 'keygait_requests_total{route="enrol",status="200"} 1.0' in text
    assert 'keygait_requests_total{route="other",status="404"} 1.0' in text
    assert "telling" not in text


def test_metrics_come_in_the_format_that_every_scraper_reads_and_refusals_in_json(client):
    answer = client.get("/metrics", headers={"Accept": "text/plain;version=0.0.4"})
    assert answer.headers["content-type"].startswith("text/plain; version=0.0.4")
    described = operations(client)["get", "/metrics"]["responses"]
    types = {status: list(each["content"]) for status, each in described.items()}
    assert types == {
        "200": ["text/plain"],
        "401": ["application/json"],
        "403": ["application/json"],
    }


def test_a_route_that_can_change_anything_refuses_what_it_does_not_know(client, url):
    before = contents(url)
    writing = [(method, path) for method, path in operations(client) if method != "get"]
    assert len(writing) > 7
    for method, path in writing:
        for query in ("devices=touch", "all", "fmr=0.01&fmr=0.1"):
            answer = client.request(method, f"{filled(path)}?{query}", json=PROBE.to_dict())
            assert answer.status_code == 422, path
            assert "parameter" in answer.json()["message"]
        if method == "delete":
            assert client.request(method, filled(path), json={"device": "touch"}).status_code == 422
    assert client.delete("/v1/people/ann?device=touch").status_code == 422
    assert contents(url) == before
    assert client.get("/v1/people/ann?cache=1").is_success
    assert client.post("/v1/people/ann/unlock", json={}).is_success


def test_the_services_own_rate_is_the_default(verifier):
    client = client_of(verifier, fmr=0.001)
    for number, route in enumerate(["verify", "auto"]):
        assert post(client, f"ann/{route}", typing(OWNER, 20 + number)).json()["fmr"] == 0.001
    assert post(client, "ann/verify?fmr=0.05", PROBE).json()["fmr"] == 0.05


def test_identify_lists_the_likeliest_people(client, verifier):
    verifier.enrol("bob", enrolment(STRANGER))
    found = client.post("/v1/identify", json=PROBE.to_dict()).json()
    assert [(each["name"], each["decision"]) for each in found] == [
        ("ann", "match"),
        ("bob", "no_match"),
    ]
    assert len(client.post("/v1/identify?top=1", json=PROBE.to_dict()).json()) == 1


def test_a_sample_may_hold_thousands_of_pastes(client):
    pasted = PROBE.to_dict() | {"pastes": [[at, 1] for at in range(9000)]}
    assert client.post("/v1/people/ann/verify", json=pasted).status_code == 200


def test_the_longest_sample_fits_in_a_body_with_all_its_edits(client):
    start = 1_700_000_000_000.123
    edit = {"position": 0, "deleted": 1, "inserted": 1, "origin": "restored", "source": [1, 0]}
    body = {
        "press_ms": [start + 150 * number for number in range(MAX_KEYSTROKES)],
        "edits": [{"at_ms": start + number, **edit} for number in range(MAX_EDITS)],
    }
    assert client.post("/v1/people/nobody/verify", json=body).json()["code"] == "unknown_person"


def test_a_length_may_have_leading_zeros(client):
    body = PROBE.to_json()
    for digits, status in {f"{'0' * 5000}{len(body)}": 200, "9" * 5000: 413}.items():
        headers = {"Content-Length": digits}
        answer = client.post("/v1/people/ann/verify", content=body, headers=headers)
        assert answer.status_code == status


def test_a_server_need_not_give_the_raw_path(verifier):
    app = create_app(verifier, API_KEY)

    async def without_raw_path(scope, receive, send):
        del scope["raw_path"]
        await app(scope, receive, send)

    verifier.enrol("李 5%?", PROBE)
    answer = TestClient(without_raw_path, headers=AUTHORIZED).get(f"/v1/people/{quote('李 5%?')}")
    assert answer.json()["name"] == "李 5%?"


def test_no_name_reaches_a_global_tracer(verifier, monkeypatch):
    trace = pytest.importorskip("opentelemetry.trace")
    provider = MagicMock()
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)
    assert client_of(verifier).get("/v1/people/ann").is_success
    TestClient(create_page(verifier), "http://localhost").get("/ann")
    assert "/ann" not in str(provider.mock_calls)
    # A plain application does give the path away, so this test can fail.
    TestClient(FastAPI()).get("/ann")
    assert "/ann" in str(provider.mock_calls)


def test_the_probes_answer_head(client):
    assert [client.head(path).status_code for path in ("/healthz", "/livez")] == [200, 200]


def test_health_says_which_thresholds_are_live(client, verifier):
    health = client.get("/healthz").json()
    assert (health["model"], health["fmr"]) == (verifier.model.id, 0.01)
    with Verifier("sqlite://") as usual:
        bundled = client_of(usual).get("/healthz").json()
    ours, theirs = health["thresholds"][0], bundled["thresholds"][0]
    assert (ours["device"], ours["text"]) == (theirs["device"], "free") == ("physical", "free")
    assert (ours["source"], theirs["source"]) == ("custom", "bundled")
    assert ours["id"] != theirs["id"]
