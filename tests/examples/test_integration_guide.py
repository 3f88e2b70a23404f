# ruff: noqa: F811
"""The integration guide's own code, against a real service."""

import json
import shutil
import subprocess
from contextlib import ExitStack
from os import environ
from urllib.parse import parse_qs, urlsplit

import pytest

from examples.drive_browser import Keyboard, serving
from examples.login import app as example
from examples.make_typists import GUEST, OWNER, type_text, typing
from keygait import Sample, load_model
from tests.browser import browser, page  # noqa: F401
from tests.examples.guide import blocks, node_back_end
from tests.examples.services import BROKEN_ANSWERS, broken_service, enrolled, real_service
from tests.toy_models import PASSWORD, toy_login_model


def run_back_end(script):
    """The `answers` that `script` gathers after the guide's Node.js code."""
    if not shutil.which("node"):
        pytest.skip("no node on PATH")
    module = f"{node_back_end()} const answers = []; {script} console.log(JSON.stringify(answers));"
    ran = subprocess.run(
        ["node", "--input-type=module"], input=module, capture_output=True, text=True, check=True
    )
    return json.loads(ran.stdout)


def entry(person, number):
    """The form's field, as a JavaScript string."""
    typed = type_text(person, number, PASSWORD)
    return json.dumps(Sample(typed.press, typed.release, fixed_text="password").to_json())


@pytest.fixture
def verifier(monkeypatch):
    with real_service(monkeypatch, toy_login_model(), history_days=1) as opened:
        yield opened


def test_the_page_sends_labels_and_no_secret_keys_at_each_click(page):
    form = '<form id="login"><input id="a"><input id="b" type="password"><button></button></form>'
    body, sent = form + blocks("html")[0], []
    page.route("**/own", lambda route: route.fulfill(body=body, content_type="text/html"))
    page.route("**/own?*", lambda route: route.fulfill(status=204))
    with serving(example.app) as url:
        keyboard = Keyboard(page)
        page.goto(f"{url}/own")
        for field in ("#a", "#b"):
            page.focus(field)
            keyboard.type(OWNER, "abc")
        for _ in range(2):
            with page.expect_response("**/own?*") as response:
                page.click("button")
            sent.append(json.loads(parse_qs(urlsplit(response.value.url).query)["typing"][0]))
    assert sent[0] == sent[1]
    assert (sent[0]["keys"], sent[0]["fixed_text"]) == ([65, 66, 67, *[None] * 3], list("aaabbb"))


def test_the_back_end_enrols_verifies_and_reports(verifier):
    script = f"""
        let now = 0;
        Date.now = () => now;
        async function logIn(typing, outcome) {{
            const check = await checkTyping("a/b c", typing);
            answers.push(check.skipCode);
            if (outcome) await secondFactorEnded(check, outcome);
        }}
        answers.push(await forgetPassword("a/b c"));
        await logIn({entry(OWNER, 0)}, "passed");
        await Promise.all([logIn({entry(OWNER, 1)}), logIn({entry(OWNER, 1)})]);
        now = 10_000;
        await logIn({entry(OWNER, 1)});
        await logIn({entry(GUEST, 2)}, "failed");
        for (const nothing of ["null", "", undefined]) await logIn(nothing, "passed");"""
    assert run_back_end(script) == [True, False, True, True] + [False] * 5
    history = [(each.decision, each.outcome) for each in verifier.history("a/b c")]
    assert history == [("no_match", "failed"), ("inconclusive", None), ("match", None)]
    assert enrolled(verifier) == {"password": 1}


def test_the_back_end_survives_broken_answers(monkeypatch):
    with ExitStack() as stack:
        urls = []
        for answer in BROKEN_ANSWERS.values():
            stack.enter_context(broken_service(monkeypatch, answer))
            urls.append(environ["KEYGAIT_URL"])
        script = f"""
            for (SERVICE of {json.dumps(urls)}) {{
                const check = await checkTyping("a", {entry(OWNER, 0)});
                await secondFactorEnded(check, "passed");
                answers.push(check.skipCode, await forgetPassword("a"));
                answers.push(await takenOver("a", "session", "{{}}"));
            }}"""
        assert run_back_end(script) == [False, False, True] * len(urls)


def test_no_id_turns_a_call_into_another(verifier):
    script = f"""
        for (const id of ["", ".", "..", undefined]) {{
            answers.push(await forgetPassword(id).catch((error) => error.message));
        }}
        await secondFactorEnded(await checkTyping("vic", {entry(OWNER, 0)}), "passed");
        for (const id of [".", "..", "../samples"]) await takenOver("vic", id, {entry(GUEST, 1)});
        await forgetPassword("vic/watches/..");"""
    assert run_back_end(script) == ["not a user id"] * 4
    assert enrolled(verifier) == {"password": 1}


def test_the_address_alone_does_not_skip_the_code_after_a_change_of_password(verifier):
    def login(number, password):
        typed = type_text(OWNER, number, example.EMAIL + password)
        labels = ["email"] * len(example.EMAIL) + ["password"] * len(password)
        return json.dumps(Sample(typed.press, typed.release, fixed_text=labels).to_json())

    script = f"""
        await secondFactorEnded(await checkTyping("a", {login(0, PASSWORD)}), "passed");
        answers.push((await checkTyping("a", {login(1, PASSWORD)})).skipCode);
        answers.push((await checkTyping("a", {login(2, PASSWORD + " and more")})).skipCode);"""
    assert run_back_end(script) == [True, False]


def test_a_watch_shares_the_login_s_name_and_outlives_its_password(monkeypatch):
    pieces = [typing(OWNER if n < 15 else GUEST, n, 25).to_json() for n in range(30)]
    script = f"""
        const pieces = {json.dumps(pieces)};
        await secondFactorEnded(await checkTyping("user-1", {entry(OWNER, 0)}), "passed");
        for (const piece of pieces.splice(0, 12)) await learnProse("user-1", piece);
        answers.push((await checkTyping("user-1", {entry(OWNER, 1)})).skipCode);
        answers.push(await forgetPassword("user-1"));
        for (const piece of pieces) answers.push(await takenOver("user-1", "a/b", piece));"""
    with real_service(monkeypatch, load_model()) as verifier:
        matched, erased, *alarms = run_back_end(script)
        assert enrolled(verifier) == {None: 12}
    assert (matched, erased, any(alarms[:3]), alarms[-1]) == (True, True, False, True)
