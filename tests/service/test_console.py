"""The console over HTTP, on both kinds of database."""

import hashlib
import re
from html import unescape

import pytest
from fastapi.testclient import TestClient

from keygait import Verifier
from keygait.service.app import create_app
from keygait.service.console import session
from keygait.verifier.store import schema
from tests.service.clients import API_KEY, AUTHORIZED
from tests.stores import OWNER, STRANGER, enrolment, execute, only_sqlite
from tests.toy_models import toy_model
from tests.typists import typing

KEYS = {"admin": ["key-for-ops"], "decide": ["key-for-app"]}


@pytest.fixture
def verifier(open_verifier):
    opened = open_verifier(history_days=7)
    opened.enrol("ann", enrolment())
    return opened


@pytest.fixture
def client(verifier):
    with TestClient(create_app(verifier, API_KEY, keys=KEYS)) as opened:
        yield opened


def sign_in(client, key="key-for-ops", **fields):
    return client.post("/console/sign-in", data={"key": key, **fields})


def token_of(answer):
    return re.search(r'name="token" value="(\w+)"', answer.text)[1]


def words(html):
    return " ".join(unescape(re.sub("<[^>]*>", " ", html)).split())


def audit_page(client):
    while "Refresh" in (answer := client.get("/console/audit")).headers:
        pass
    return answer.text


def rows(answer):
    return [words(row) for row in re.findall("<tr>(.*?)</tr>", answer.text, re.DOTALL)[1:]]


def test_no_page_opens_without_an_admin_key(client):
    pages = ["", "/decisions", "/people", "/person", "/export", "/erase", "/audit", "/activity"]
    for path in pages:
        url = f"/console{path}?name=ann"
        assert client.get(url).status_code == 401
        assert client.get(url, headers={"Authorization": "Bearer key-for-app"}).status_code == 403
        assert client.get(url, headers=AUTHORIZED).status_code == 200
    assert [sign_in(client, key).status_code for key in ("", "wrong", "key-for-app")] == [
        401,
        401,
        403,
    ]
    assert not client.cookies


def test_a_session_ends_with_its_time_its_key_or_a_change_to_its_cookie(client, verifier, wait):
    cookie = sign_in(client).history[0].headers["set-cookie"]
    assert all(part in cookie for part in ("HttpOnly", "SameSite=strict"))
    ((name, value),) = client.cookies.items()

    def status(keys, value):
        replica = TestClient(create_app(verifier, keys=keys), cookies={name: value})
        return replica.get("/console").status_code

    assert status(KEYS, value) == 200
    assert status({"admin": ["the-next-key"], "decide": ["key-for-ops"]}, value) == 401
    assert status(KEYS, f"9{value}") == status(KEYS, "x.y") == 401
    wait(session.SESSION_SECONDS + 1)
    assert status(KEYS, value) == 401


@pytest.mark.parametrize("headers", [{}, AUTHORIZED], ids=["cookie", "proxy"])
def test_only_the_consoles_own_form_erases(client, verifier, headers):
    others = {"token": token_of(sign_in(client))}
    client.cookies.clear()
    client.headers.update(headers)
    form = {"token": token_of(client.get("/console") if headers else sign_in(client))}
    url = "/console/erase?name=ann"
    refused = [
        client.post(url),
        client.post(url, data=others),
        client.post(url, data=form, headers={"Sec-Fetch-Site": "same-site"}),
        client.post(url, data=form, headers={"Origin": "http://elsewhere.test"}),
        client.post(f"{url}&devise=touch", data=form),
        client.post(f"{url}&fixed_text=", data=form),
        client.post(url, data=form | {"device": "touch"}),
    ]
    assert [each.status_code for each in refused] == [403] * 4 + [422] * 3
    assert verifier.person("ann").samples["physical"] == 5
    assert "was erased" in client.post(url, data=form).text
    assert not verifier.people()


def test_one_profile_can_be_erased(client, verifier):
    verifier.enrol("ann", enrolment(device="touch"))
    form = {"token": token_of(sign_in(client))}
    page = client.get("/console/person?name=ann").text
    (query,) = re.findall(r'erase(\?name=ann&amp;device=touch[^"]*)', page)
    client.post(f"/console/erase{query.replace('&amp;', '&')}", data=form).raise_for_status()
    assert verifier.person("ann").samples == {"physical": 5, "touch": 0}


def test_bad_addresses_get_a_page_that_explains(client):
    sign_in(client)
    for path, status in {
        "?days=x": 422,
        "/person?name=bob": 404,
        "/erase?name=bob": 404,
        "/audit?since=x": 422,
        "/activity?before=x": 422,
        "/no/such/page": 404,
    }.items():
        answer = client.get(f"/console{path}")
        assert (answer.status_code, "That did not work" in answer.text) == (status, True)
    assert 'href="../../../assets/service.css"' in answer.text
    assert client.get("/console/people/?find=a").url == "http://testserver/console/people?find=a"


def test_signing_out_ends_the_session_on_every_replica_and_no_other(client, open_verifier):
    app = create_app(open_verifier(), keys=KEYS)
    colleague, form = TestClient(app), {"token": token_of(sign_in(client))}
    sign_in(colleague)
    copy = TestClient(app, cookies=dict(client.cookies))
    assert copy.get("/console/export?name=ann").status_code == 200
    client.post("/console/sign-out", data=form)
    assert copy.get("/console/export?name=ann").status_code == 401
    assert copy.post("/console/erase?name=ann", data=form).status_code == 401
    assert colleague.get("/console/person?name=ann").status_code == 200


@only_sqlite
def test_two_consoles_on_one_host_keep_their_sessions_apart(client):
    sign_in(client)
    with Verifier("sqlite://", toy_model()) as other:
        second = TestClient(create_app(other, keys=KEYS), cookies=dict(client.cookies))
        assert second.get("/console").status_code == 401
        assert "To see a first decision" in sign_in(second).text
    assert len({cookie.name for cookie in second.cookies.jar}) == 2


@only_sqlite
def test_signing_in_leads_to_the_page_that_was_asked_for_and_never_off_the_console(client):
    def submit(answer, key):
        action = unescape(re.search('action="(.*?)"', answer.text)[1])
        return client.post(answer.url.join(action), data={"key": key})

    asked = client.get("/console/person?name=ann")
    assert "api.key" in asked.text
    assert submit(submit(asked, "wrong"), API_KEY).url == asked.url
    for elsewhere in ("//elsewhere.test", "https://elsewhere.test", "../docs", "sign-out"):
        answer = client.post("/console/sign-in", params={"next": elsewhere}, data={"key": API_KEY})
        assert answer.url == "http://testserver/console"


def test_who_erased_exported_or_unlocked_is_on_record_without_the_erased_name(client, verifier):
    verifier.enrol("bob", enrolment())
    verifier.verify("ann", typing(STRANGER, 0))
    form = {"token": token_of(sign_in(client, operator="ops-1"))}
    assert "Unlocked." in client.post("/console/unlock?name=ann", data=form).text
    client.get("/console/export?name=ann")
    client.post("/console/erase?name=bob", data=form)
    client.delete("/v1/people/ann/devices/physical", headers=AUTHORIZED)
    client.cookies.clear()
    client.headers.update(AUTHORIZED | {"X-Forwarded-User": "ops-2"})
    client.get("/console/export?name=ann")
    ops, api = (hashlib.sha256(key.encode()).hexdigest()[:8] for key in ("key-for-ops", API_KEY))
    assert [row.split(" ", 2)[2] for row in rows(client.get("/console/activity"))] == [
        f"Exported ann ops-2 in the console, with key {api}",
        f"Erased all typing on physical devices ann The API, with key {api}",
        f"Erased the person Since erased ops-1 in the console, with key {ops}",
        f"Exported ann ops-1 in the console, with key {ops}",
        f"Unlocked ann ops-1 in the console, with key {ops}",
    ]
    (erasure,) = rows(client.get("/console/activity?name=bob"))
    assert "Erased the person bob" in erasure
    newest, *older = verifier.actions()
    assert verifier.actions(before=newest.id) == older


@only_sqlite
def test_success_is_claimed_and_recorded_only_when_something_was_done(client, verifier):
    form = {"token": token_of(sign_in(client))}
    for action in ("unlock?name=ann", "erase?name=ann&device=touch"):
        assert "nothing to do" in client.post(f"/console/{action}", data=form).text
    assert 'role="status"' not in client.get("/console/people?done=erase").text
    assert not verifier.actions()


@pytest.mark.parametrize("table", [schema.templates, schema.people], ids=["profile", "name"])
def test_a_damaged_person_is_listed_beside_the_others_and_can_be_erased(
    client, verifier, url, table
):
    verifier.verify("ann", typing(OWNER, 10))
    for damaged in (table, schema.decisions):
        execute(url, damaged.update().values(sealed=b"damaged"))
    verifier.enrol("bob", enrolment())
    assert "Damaged decisions: 1" in words(sign_in(client).text)
    people = client.get("/console/people")
    assert ["Damaged" in row for row in rows(people)] == [False, True]
    confirm = client.get(people.url.join(unescape(re.search(r'"(\S*erase\?.*?)"', people.text)[1])))
    action = unescape(re.search(r'action="(\S*erase.*?)"', confirm.text)[1])
    assert (
        "was erased"
        in client.post(confirm.url.join(action), data={"token": token_of(confirm)}).text
    )
    assert [person.name for person in verifier.people()] == ["bob"]


@only_sqlite
def test_the_search_forgives_how_a_name_is_typed_and_hides_no_one(client, verifier):
    chinese, persian = "王\u3000芳", "علی\u200cرضا"  # noqa: RUF001
    for name in ("Joanna", "Zoe\u0308", chinese, persian, "ann\u200c"):
        verifier.enrol(name, typing(OWNER, 0))
    sign_in(client)

    def found(text):
        return re.findall(
            '<a href[^>]*><bdi class="name">(.*?)<',
            client.get("/console/people", params={"find": text}).text,
        )

    assert found("ann") == ["ann", "ann\\u200c", "Joanna"]
    assert found("zoe ") == found("ZO\u00cb") == found("\uff5aoe") == ["Zoe\u0308"]
    assert (found("王 芳"), found("رضا")) == ([chinese], [persian])


@only_sqlite
def test_the_sites_fit_is_shown_with_its_cost_and_beside_each_decision(client, verifier):
    assert "once 9 more enrol" in sign_in(client).text
    for person in range(14):
        verifier.enrol(f"user-{person}", enrolment(person))
    (in_force,) = verifier.calibrate()
    verifier.verify("ann", typing(OWNER, 10))
    assert f"fit {in_force.fit}" in client.get("/console/person?name=ann").text
    for page in (client.get("/console").text, audit_page(client)):
        assert f"Fit {in_force.fit} is in force since" in page
        assert in_force.summary.text in words(page)
    assert "Fewer pass on other days" in page


def test_the_overview_counts_each_answer_as_what_it_was(client, verifier):
    verifier.watch("ann", "tab", typing(STRANGER, 0, 200))
    verifier.verify("ann", typing(STRANGER, 1, 20))
    for _ in range(2):
        verifier.verify("nobody", typing(OWNER, 10))
    page = words(sign_in(client).text)
    assert "Decisions 2 in 7 days, which is all that is kept" in page
    assert "count as no match: 1. Why a decision was inconclusive None was inconclusive." in page
    assert "Unknown names: 2 more answers" in page
    assert "The rhythm is unlike the enrolled one. Also, the sample is short" in page


@only_sqlite
def test_an_audit_of_single_samples_does_not_say_that_nobody_is_enrolled(client, verifier):
    verifier.forget("ann")
    verifier.enrol("bob", typing(OWNER, 0))
    sign_in(client)
    assert "Nobody is enrolled" not in audit_page(client)
