"""The whole of a course inside another site's frame, in Chromium."""

import json
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from examples.drive_browser import _FLAGS as FLAGS
from examples.drive_browser import find_chromium
from keygait.course.lti import services
from keygait.course.lti.records import issue_ticket
from keygait.course.records import Student
from tests.browser import browser  # noqa: F401
from tests.course.lti.visits import set_essay
from tests.course.school import only_sqlite

pytestmark = only_sqlite


@pytest.fixture
def page(browser, tmp_path, request):  # noqa: F811
    """The browser's own setting blocks third-party cookies, unless the test passes False."""
    blocks = getattr(request, "param", True)
    (profile := tmp_path / "profile" / "Default").mkdir(parents=True)
    blocked = {
        "profile": {"cookie_controls_mode": int(blocks), "block_third_party_cookies": blocks}
    }
    (profile / "Preferences").write_text(json.dumps(blocked))
    with browser.browser_type.launch_persistent_context(
        profile.parent, executable_path=find_chromium(), args=FLAGS
    ) as context:
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.pages[0]
    assert not errors


@pytest.fixture
def no_cookies_in_frames(school):
    """As in a browser that keeps no partitioned cookies either. Ask for it before `platform`."""

    @school.app.middleware("http")
    async def strip(request, answer):
        response = await answer(request)
        if request.headers.get("sec-fetch-dest") == "iframe":
            del response.headers["set-cookie"]
        return response


def framed(page, platform, address):
    page.goto(f"{platform.url}/course?{urlencode({'src': address})}")
    return page.frame_locator("iframe")


def test_from_registration_to_a_reported_hand_in(school, stranger, page):
    platform = stranger
    with school.store.records(write=True) as db:
        query = {"key": issue_ticket(db, "registration"), "registration_token": "permit"}
    query["openid_configuration"] = f"{platform.url}/configuration"
    tool = framed(page, platform, f"{platform.tool}/lti/register?{urlencode(query)}")
    tool.get_by_role("button", name="Finish").click()
    page.wait_for_function("heard.includes('org.imsglobal.lti.close')")
    plain = "document.cookie = 'plain=1; SameSite=None; Secure', document.cookie"
    assert page.frame("tool").evaluate(plain) == ""

    tool = framed(page, platform, platform.start("teacher-1", "Instructor", deep=True))
    tool.get_by_label("Title").fill("Essay one")
    tool.get_by_label("Prompt").fill("Describe a place.")
    tool.get_by_role("button", name="Add the assignment").click()
    expect(tool.get_by_text("The link is placed.")).to_be_visible()
    custom = platform.links[0]["custom"]

    tool = framed(page, platform, platform.start("student-01", custom=custom))
    tool.locator("form[data-post$=informed] button").click()
    tool.locator("textarea:not([readonly])").press_sequentially("The harbour at dawn.")
    expect(tool.locator("[data-editor]")).to_have_attribute("data-state", "saved")
    tool = framed(page, platform, platform.start("student-01", custom=custom))
    expect(tool.locator("textarea")).to_have_value("The harbour at dawn.")
    tool.get_by_role("link", name="Hand in").click()
    tool.locator("form[data-post$=hand-in] button").click()
    expect(tool.locator(".receipt")).to_be_visible()
    services.run_jobs(school.store)
    assert [score["activityProgress"] for _, score in platform.scores] == ["Submitted"]

    tool = framed(page, platform, platform.start("teacher-1", "Instructor", custom=custom))
    tool.get_by_role("link", name="student-01").click()
    expect(tool.get_by_text("The harbour at dawn.")).to_be_visible()


def test_without_any_cookie_the_proof_is_kept_elsewhere(
    school, no_cookies_in_frames, platform, page
):
    set_essay(school, platform)
    stored, notice = {"lti_storage_target": "_parent"}, "form[data-post$=informed]"
    # This browser denies the frame its own storage too.
    tool = framed(page, platform, platform.start("student-01", login=stored))
    expect(tool.locator(notice)).to_be_visible()
    assert page.evaluate("heard") == ["lti.put_data", "lti.get_data"]
    tool = framed(page, platform, platform.start("student-02"))
    button = tool.get_by_role("link", name="Open keygait in a new window")
    expect(button).to_be_visible()
    assert len(school.rows(Student)) == 1
    with page.context.expect_page() as opened:
        button.click()
    expect(opened.value.locator(notice)).to_be_visible()


@pytest.mark.parametrize("page", [False], indirect=True)
def test_the_frames_own_storage_is_enough(school, no_cookies_in_frames, platform, page):
    """Like Canvas's mobile apps, this platform offers its storage and never answers."""
    set_essay(school, platform)
    page.add_init_script("window.mute = true")
    address = platform.start("student-01", login={"lti_storage_target": "_parent"})
    expect(framed(page, platform, address).locator("form[data-post$=informed]")).to_be_visible()
    assert page.evaluate("heard") == ["lti.put_data"]
