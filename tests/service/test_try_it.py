# ruff: noqa: F811
import os
import re
import signal
import subprocess
import sys
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from examples.drive_browser import serving
from examples.make_typists import GUEST, OWNER, type_text
from examples.screenshot import Visit
from keygait import Sample
from keygait.service.try_it import create_page, page_verifier
from tests.browser import browser, page  # noqa: F401
from tests.toy_models import toy_login_model
from tests.typists import typing


@pytest.fixture(scope="module")
def verifier():
    with page_verifier(toy_login_model()) as opened:
        yield opened


@pytest.fixture(scope="module")
def url(verifier):
    with serving(create_page(verifier)) as address:
        yield address


@pytest.fixture
def visit(page, url):
    # Painting the charts at every keystroke would be most of these tests' time.
    page.set_viewport_size({"width": 1100, "height": 120})
    return Visit(page, url)


def hand_over(page):
    for key in ("Shift+Tab", "ArrowRight", "Tab"):
        page.keyboard.press(key)


def test_enrol_match_and_catch_a_guest_by_keyboard_alone(visit):
    page = visit.page
    visit.enrol(OWNER)
    expect(page.locator("#decision")).to_have_text("Ready to check")
    expect(page.locator("#enrolled-pace")).to_have_text(re.compile(r"every \d+ ms, held \d+ ms"))

    visit.type(OWNER)
    assert len(page.get_attribute(".trace polyline", "points").split()) > 10
    assert page.locator("#latest-rhythm .hold").count() > 50
    expect(page.locator("#decision")).to_have_text("Like you so far")
    visit.keyboard.press("Enter")
    expect(page.locator("#decision")).to_have_text("Match")
    expect(page.locator("#touch")).to_be_hidden()
    threshold = page.text_content("#threshold").removeprefix("Threshold ")
    expect(page.locator("#reason")).to_contain_text(f"threshold of {threshold}")
    expect(page.locator("#watch-state")).to_contain_text("Evidence")

    hand_over(page)
    visit.enter(GUEST)
    expect(page.locator("#decision")).to_have_text("No match")
    expect(page.locator("#tally")).to_contain_text("above the guest's highest")
    for _ in range(5):
        if "Alarm" not in page.inner_text("#watch-state"):
            visit.enter(GUEST)
    expect(page.locator("#watch-state")).to_contain_text("Alarm")

    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    visit.settle()
    visit.type(OWNER, 15)
    expect(page.locator("#watch-state")).to_contain_text("Evidence 0.0")


def test_tabbing_out_and_back_adds_nothing_to_a_sentence(visit):
    for key in ("Tab", "Shift+Tab"):
        visit.page.keyboard.press(key)
    visit.enter(OWNER, 19)
    expect(visit.page.locator("#reason")).to_contain_text("19 keystrokes")


def test_a_password_is_enrolled_without_keys_and_checked(visit):
    page, sent = visit.page, []
    page.on("request", lambda request: sent.append(request.post_data_json))
    visit.choose("A password")
    visit.enter(OWNER, 12)
    expect(page.locator("#reason")).to_contain_text("not the password")
    visit.keyboard.paste(page.inner_text("#prompt"))
    visit.keyboard.press("Enter")
    expect(page.locator("#reason")).to_contain_text("Pasted")
    visit.enrol(OWNER)
    expect(page.locator("#enrolled")).to_have_text("5 of 5")

    visit.keyboard.type(OWNER, "x")
    visit.keyboard.press("Backspace")
    visit.enter(OWNER)
    expect(page.locator("#decision")).to_have_text("Match")
    visit.choose("Hand over")
    visit.enter(GUEST)
    expect(page.locator("#decision")).to_have_text("No match")
    assert page.locator(".trace").count() == 2
    assert [(each["keys"], each["fixed_text"]) for each in sent] == [
        ([None] * 13, ["password"] * 13)
    ] * 7

    visit.choose("Sentences")
    expect(page.locator("#enrolled")).to_have_text("0 of 3")
    expect(page.get_by_role("radio", name="Hand over")).to_be_disabled()


def test_too_little_typing_is_put_down_to_its_cause(visit):
    page, keyboard = visit.page, visit.keyboard

    def entered():
        keyboard.press("Enter")
        visit.settle()
        return f"{page.inner_text('#decision')}: {page.inner_text('#reason')}"

    visit.type(OWNER, 5)
    assert entered() == "Not enrolled: Too few keystrokes: 5, and 15 are needed."
    visit.enrol(OWNER, 16)

    keyboard.paste("<b>pasted</b> and long enough to be a sentence")
    assert re.match(r"Inconclusive: Pasted.*\(46 characters\)", entered())

    for repeat in range(20):
        keyboard.send("keyDown", 30 * repeat, "a", "KeyA", 65, autoRepeat=repeat > 0)
    keyboard.send("keyUp", 600, "a", "KeyA", 65)
    assert re.match(r"Inconclusive: A key that is held down.*19 characters", entered())

    visit.type(OWNER, 24)
    assert page.locator(".trace").count() == 1
    page.locator("#typed").select_text()
    keyboard.type(OWNER, "abc")
    assert (page.inner_text("#decision"), page.locator(".trace").count()) == ("Listening", 0)
    assert re.match(r"Inconclusive: Typing that was deleted.* 3 of the 15", entered())

    visit.type(OWNER, 24)
    keyboard.paste("a few more words")
    assert re.search(r"threshold.*Pasted.*\(16 characters\)", entered())


def test_made_up_releases_are_named_and_not_enrolled(visit):
    typed = typing(OWNER, 0, 20)
    visit.keyboard.play(Sample(typed.press, typed.press + 40, typed.keys))
    visit.keyboard.press("Enter")
    expect(visit.page.locator("#reason")).to_contain_text("Every key was held for the same time")
    expect(visit.page.locator("#enrolled")).to_have_text("0 of 3")


@pytest.mark.parametrize("named", [True, False])
def test_an_input_method_that_releases_no_key_is_named(visit, named):
    page, keyboard = visit.page, visit.keyboard
    visit.enrol(OWNER, 20)
    # A guest's pace makes sure of a low score, which is what needs explaining.
    letters = "womenjintianqugongyuan"
    for count, press in enumerate(type_text(GUEST, 0, letters).press, 1):
        code = f"Key{letters[count - 1].upper()}" if named else ""
        keyboard.send("keyDown", press, "Process", code, 229)
        composed = {"text": letters[:count], "selectionStart": count, "selectionEnd": count}
        keyboard.session.send("Input.imeSetComposition", composed)
    keyboard.send("keyDown", press + 200, "Process", "Space" if named else "", 229)
    page.keyboard.insert_text("我们今天去公园")
    page.click(".entry button")
    visit.settle()
    assert page.inner_text("#decision") == "Inconclusive"
    assert "input method" in page.inner_text("#reason")
    expect(page.locator("#touch")).to_be_hidden()


def test_a_guest_is_neither_enrolled_nor_shown_the_owner_s_verdict(visit):
    page, held = visit.page, []
    visit.enrol(OWNER, 16)
    visit.choose("Enrol")
    visit.enter(OWNER, 16)
    expect(page.get_by_role("radio", name="Check me")).to_be_checked()
    visit.enter(OWNER, 30)
    expect(page.locator("#decision")).to_have_text("Match")
    visit.choose("Hand over")
    expect(page.locator("#decision")).to_have_text("The guest's turn")

    # The owner's answer comes only after the hand-over.
    visit.choose("Check me")
    page.route("**/verify?*", lambda route: held.append(route))
    visit.type(OWNER, 30)
    with page.expect_request("**/verify?*"):
        visit.keyboard.press("Enter")
    expect(page.locator("#decision")).to_have_text("Checking…")
    visit.choose("Hand over")
    held.pop().continue_()
    visit.settle()
    assert page.inner_text("#decision") == "The guest's turn"
    assert page.inner_text("#enrolled") == "4"


def test_the_alarm_and_the_chosen_mode_can_be_seen(visit):
    page = visit.page
    page.set_viewport_size({"width": 1366, "height": 657})
    for part in ("#typed", "#watch", "#verdict", "#scores"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.emulate_media(forced_colors="active")
    chosen, *others = page.locator("#modes label").evaluate_all(
        "labels => labels.map(label => getComputedStyle(label).textDecorationLine)"
    )
    assert (chosen, others) == ("underline", ["none", "none"])


def test_a_phone_gets_scores_and_no_made_up_threshold(page, url):
    page.set_viewport_size({"width": 320, "height": 640})
    visit = Visit(page, url, "touch")
    visit.enrol(OWNER, 16)
    visit.enter(OWNER, 16)
    hand_over(page)
    visit.enter(GUEST, 16)
    expect(page.locator("#decision")).to_have_text("Inconclusive")
    expect(page.locator("#reason")).to_contain_text("no threshold")
    expect(page.locator("#touch")).to_be_visible()
    expect(page.locator("#tally")).to_contain_text("guest's")
    expect(page.locator("#watch-state")).to_contain_text("no alarm limit")
    assert (page.locator(".trace").count(), page.locator(".threshold").count()) == (2, 0)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_the_verdict_stays_in_sight_above_a_phones_keyboard(page, url):
    page.set_viewport_size({"width": 360, "height": 640})
    visit = Visit(page, url, "touch")
    visit.enter(OWNER, 16)
    page.set_viewport_size({"width": 360, "height": 300})
    expect(page.locator("#decision")).to_have_text("Sentence enrolled")
    for part in ("#prompt", "#typed", "#verdict"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.95)


def test_a_phone_is_told_before_typing_unless_it_has_a_keyboard(browser, url):
    with browser.new_context(has_touch=True, is_mobile=True) as phone:
        visit = Visit(phone.new_page(), url)
        expect(visit.page.get_by_text("scores but no verdict")).to_be_visible()
        visit.type(OWNER, 5)
        expect(visit.page.locator("#touch")).to_be_hidden()


def test_starting_again_forgets_the_visitor(visit, verifier):
    before = {person.name for person in verifier.people()}
    visit.enter(OWNER, 16)
    (name,) = {person.name for person in verifier.people()} - before
    visit.page.get_by_role("button", name="Start again").click()
    expect(visit.page.locator("#enrolled")).to_have_text("0 of 3")
    for _ in range(100):
        if name in {person.name for person in verifier.people()}:
            visit.page.wait_for_timeout(50)
    assert name not in {person.name for person in verifier.people()}


def test_a_stopped_server_is_named_and_a_restarted_one_enrols_again(page):
    with page_verifier(toy_login_model()) as first, serving(create_page(first)) as url:
        visit = Visit(page, url)
        visit.enrol(OWNER, 16)
    visit.enter(OWNER, 16)
    expect(page.locator("#reason")).to_contain_text("still running")
    with (
        page_verifier(toy_login_model()) as second,
        serving(create_page(second), urlsplit(url).port),
    ):
        visit.keyboard.type(OWNER, "ten or more")
        expect(page.locator("#enrolled")).to_have_text("0 of 3")
        expect(page.locator("#notice")).to_contain_text("restarted")
        page.fill("#typed", "")
        visit.enter(OWNER, 16)
        expect(page.locator("#enrolled")).to_have_text("1 of 3")
        expect(page.locator("#notice")).to_be_hidden()


def test_a_stalled_server_takes_the_last_verdict_down(visit):
    page = visit.page
    visit.enrol(OWNER, 16)
    visit.enter(OWNER, 30)
    expect(page.locator("#decision")).to_have_text("Match")
    page.route("**/tabs/**", lambda route: None)
    visit.keyboard.type(GUEST, "t")
    assert page.inner_text("#decision") == "Listening"
    visit.keyboard.type(GUEST, "he server has stalled")
    visit.keyboard.press("Enter")
    expect(page.locator("#decision")).to_have_text("No answer")
    expect(page.locator("#watch-state")).to_contain_text("missed some typing")


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Origin": "http://other.test"}, 403), ({"Host": "other.test"}, 400)],
)
def test_only_the_page_itself_is_answered(verifier, headers, status):
    client = TestClient(create_page(verifier), "http://127.0.0.1:1234")
    answer = client.post(
        "/tabs/guarded/enrol", content=typing(1, status).to_json(), headers=headers
    )
    assert answer.status_code == status


def test_the_command_serves_the_page_on_loopback_and_keeps_nothing(tmp_path):
    command = [sys.executable, "-m", "keygait", "try", "--no-browser"]
    env = {**os.environ, "XDG_DATA_HOME": str(tmp_path), "KEYGAIT_DB": "mine.db"}
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE) as running:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", running.stdout.readline().decode())[0]
            with urlopen(url) as answer:
                assert b"<title>Try keygait" in answer.read()
            urlopen(f"{url}/tabs/a/enrol", typing(1, 0).to_json().encode()).close()
        finally:
            running.send_signal(signal.SIGINT)
    assert (running.returncode, list(tmp_path.iterdir())) == (0, [])


def test_neither_a_guests_tries_nor_other_tabs_change_the_owners_verdict():
    with page_verifier(toy_login_model()) as verifier:
        client = TestClient(create_page(verifier), "http://localhost")

        def send(path, person, number):
            return client.post(f"/tabs/{path}", json=typing(person, number).to_dict()).json()

        for number in range(3):
            send("own/enrol", OWNER, number)
            send(f"other-{number}/enrol", GUEST, number)
        assert {send("own/verify", GUEST, n)["decision"] for n in range(8)} == {"no_match"}
        preview, verdict = (send(f"own/{call}", OWNER, 9) for call in ("preview", "verify"))
    assert verdict["decision"] == "match"
    assert preview["threshold"] == pytest.approx(verdict["threshold"])
