"""History, outcomes, shadow mode and partial erasures over HTTP."""

import pytest

from keygait import Sample
from tests.service.clients import client_of, post
from tests.stores import OWNER, STRANGER, enrolment, only_sqlite
from tests.typists import typing

pytestmark = only_sqlite


def test_a_decision_is_kept_and_takes_an_outcome(verifier, open_verifier):
    client = client_of(open_verifier(history_days=30))
    first, second = (
        post(client, "ann/verify", typing(who, 10)).json() for who in (OWNER, STRANGER)
    )
    path = "/v1/people/ann/history"
    assert client.post(f"{path}/{second['id']}/outcome?outcome=passed").is_success
    assert [(e["id"], e["decision"], e["outcome"]) for e in client.get(path).json()] == [
        (second["id"], "no_match", "passed"),
        (first["id"], "match", None),
    ]
    (older,) = client.get(f"{path}?limit=1&before={second['id']}").json()
    assert (older["score"], older["threshold"]) == pytest.approx(
        (first["score"], first["threshold"])
    )
    assert client.post(f"{path}/{first['id']}/outcome?outcome=fine").status_code == 422
    unknown = client.post(f"{path}/nothing/outcome?outcome=passed")
    assert (unknown.status_code, unknown.json()["code"]) == (404, "unknown_decision")
    assert 'outcomes_total{decision="no_match",outcome="passed"} 1.0' in client.get("/metrics").text


def test_shadow_mode_says_so_and_throttles_nobody(verifier, open_verifier):
    client = client_of(open_verifier(throttle=True, shadow=True))
    answers = [post(client, "ann/verify", typing(STRANGER, n)).json() for n in range(7)]
    assert {(each["decision"], each["shadow"]) for each in answers} == {("no_match", True)}
    assert len(client.get("/v1/people/ann/history").json()) == 7
    assert client.get("/healthz").json()["shadow"] is True


def test_each_partial_erasure_takes_only_its_part(verifier):
    client = client_of(verifier)
    verifier.enrol("ann", enrolment(device="touch")[:2])
    for number, label in enumerate(["pass/word", "email"]):
        entry = Sample(**typing(OWNER, 20 + number, 16).to_dict(), fixed_text=label)
        (sample_id,) = post(client, "ann/samples", entry).json()["sample_ids"]

    def left():
        profiles = client.get("/v1/people/ann").json()["profiles"]
        return {(each["device"], each["fixed_text"]) for each in profiles}

    for path, part, deleted in [
        ("texts/pass%2Fword", ("physical", "pass/word"), 1),
        ("devices/touch", ("touch", None), 2),
        (f"samples/{sample_id}", ("physical", "email"), 1),
    ]:
        before = left()
        assert client.delete(f"/v1/people/ann/{path}").json() == {"deleted": deleted}
        assert before - left() == {part}
    for nothing in ("texts/", "devices/", "devices/phone", "samples/", "free-typing?device="):
        assert client.delete(f"/v1/people/ann/{nothing}").is_client_error
    assert client.delete("/v1/people/ann/free-typing").json() == {"deleted": 5}
