import json

import pytest

from keygait.verifier import UnknownPersonError
from keygait.verifier.people.people import People
from tests.stores import OWNER, STRANGER, contents, enrolment, only_sqlite
from tests.toy_models import toy_model
from tests.typists import typing

NAMES = ["Ann", "ann ", "李小龍", "🙂", "a/b", "'; DROP TABLE x; --", "nul\0", "é", "e\u0301", "%"]


def leave_every_trace(verifier, name):
    verifier.enrol(name, enrolment())
    verifier.enrol(name, typing(OWNER, 5, device="touch"))
    verifier.verify(name, typing(STRANGER, 0), idempotency_key="try-1")
    verifier.watch(name, "session", typing(OWNER, 6, 12))


def test_any_text_is_a_name_of_its_own(verifier):
    for number, name in enumerate(NAMES):
        verifier.enrol(name, typing(OWNER, 0, 20 + number))
    assert [person.name for person in verifier.people()] == sorted([*NAMES, "ann"])
    for number, name in enumerate(NAMES):
        assert verifier.person(name).keystrokes == {"physical": 20 + number, "touch": 0}


def test_an_export_holds_all_that_is_known(open_verifier, url):
    leave_every_trace(open_verifier(throttle=True), "ann")
    with People(url) as roster:
        export = json.loads(json.dumps(roster.export("ann"), allow_nan=False))
    assert (export["name"], export["failures"]) == ("ann", 1)
    assert export["samples"] == {"physical": 5, "touch": 1}
    assert export["fingerprints"] == len(contents(url)["fingerprints"])
    assert export["watches"] == [{"alarm": False, "evidence": 0, "keystrokes": 12}]
    assert [answer["decision"] for answer in export["recent_answers"]] == ["no_match"]
    physical = next(each for each in export["profiles"] if each["device"] == "physical")
    assert [sample["embedding"] for sample in physical["samples"]] == [
        pytest.approx(embedding.vector.tolist()) for embedding in toy_model().embed(enrolment())
    ]


def test_forgetting_leaves_the_store_as_if_they_had_never_come(verifier, open_verifier, url):
    before = contents(url)
    leave_every_trace(open_verifier(throttle=True), "bob")
    assert verifier.forget("bob").deleted == 6
    after = contents(url)
    # All that stays is the sealed note that keeps a restore from bringing them back.
    assert [set(row) for row in after["erasures"]] == [{"id", "sealed"}]
    assert {**after, "erasures": []} == before
    for call in (verifier.forget, verifier.person, verifier.export, verifier.unlock):
        with pytest.raises(UnknownPersonError):
            call("bob")


@only_sqlite
def test_forgetting_overwrites_the_bytes_on_disk(open_verifier, url, tmp_path):
    verifier = open_verifier()
    leave_every_trace(verifier, "bob")
    rows = contents(url)
    traces = [
        row["sealed"][9:41]
        for name in ("people", "templates", "samples", "notes")
        for row in rows[name]
    ]
    traces.append(rows["people"][0]["person"])

    def on_disk():
        files = b"".join(file.read_bytes() for file in tmp_path.glob("people.db*"))
        return [trace in files for trace in traces]

    assert all(on_disk())
    verifier.forget("bob")
    assert not any(on_disk())
