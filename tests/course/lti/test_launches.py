import base64
import time
from concurrent.futures import ThreadPoolExecutor

import jwt
import pytest

from keygait.course.lti import registration
from keygait.course.lti.messages import CLAIM, DEEP_LINKING
from keygait.course.records import Assignment, Course, Student, Teacher
from tests.course.lti.platforms import ROLE, key_pair
from tests.course.lti.visits import entered, hidden, launch, post, set_essay, signed, web
from tests.course.school import only_sqlite


def test_a_teacher_links_an_essay_and_each_student_gets_their_own(school, platform):
    assert "your teacher must open" in launch(platform, "student-01").text
    teacher, essay = set_essay(school, platform)
    one, again, two = (entered(school, launch(platform, f"student-0{n}")) for n in (1, 1, 2))
    assert one.id == again.id != two.id
    assert one.page == f"/write/{essay}"
    assert entered(school, launch(platform, "teacher-2", "Instructor")).page == teacher.page
    assert "student-02" in teacher.read(teacher.page)
    assert one.request("GET", teacher.page).status_code == 404
    assert entered(school, launch(platform, "student-01", link="unset")).page == "/home"
    assert [course.title for course in school.rows(Course)] == ["Course c1"]


def test_launches_at_once_make_one_course_and_a_launch_works_once(school, platform):
    with ThreadPoolExecutor(4) as threads:
        forms = [signed(platform, "teacher-1", "Instructor") for _ in range(4)]
        answers = threads.map(lambda each: post(platform, "launch", *each), forms)
        assert [answer.status_code for answer in answers] == [200] * 4
        copies = [signed(platform, "student-01")] * 4
        answers = threads.map(lambda each: post(platform, "launch", *each), copies)
        assert sorted(answer.status_code for answer in answers) == [303, 401, 401, 401]
    assert [len(school.rows(kind)) for kind in (Course, Teacher, Student)] == [1, 1, 1]


@only_sqlite
def test_replayed_expired_and_forged_launches_are_refused(school, platform):
    set_essay(school, platform)
    kid = {"kid": platform.get_jwks()["keys"][0]["kid"]}

    def resigned(key=0, algorithm="RS256", **changed):
        def forge(token):
            claims = jwt.decode(token, options={"verify_signature": False}) | changed
            secret = key_pair(key)[0] if algorithm.startswith("RS") else key
            return jwt.encode(claims, secret, algorithm, kid)

        return forge

    def promoted(token):
        head, _, signature = token.split(".")
        body = resigned(**{f"{CLAIM}roles": [f"{ROLE}Instructor"]})(token).split(".")[1]
        return f"{head}.{body}.{signature}"

    earlier, cookie = signed(platform, "student-01")
    assert post(platform, "launch", earlier, cookie).status_code == 303
    assert "has been used" in post(platform, "launch", earlier, cookie).text
    deep = base64.urlsafe_b64encode(b"[" * 50_000).decode().rstrip("=")
    for forge, cause in [
        (lambda _: earlier["id_token"], "has been used"),
        (resigned(key=1), "signature"),
        (resigned(None, "none"), "signature"),
        (resigned(platform.get_jwks()["keys"][0]["n"], "HS256"), "signature"),
        (promoted, "signature"),
        *[
            (lambda _, it=it: it, "signature")
            for it in ("x", "é.é.é", "e30.e30.", f"{deep}.e30.AA")
        ],
        (resigned(exp=time.time() - 120), "expired"),
        (resigned(iat=time.time() + 600), "clocks"),
        (resigned(iss="https://other.example"), "another platform"),
        (resigned(aud="client-2"), "another tool"),
        (resigned(aud=["client-1", "client-2"], azp=None), "another tool"),
        (resigned(aud=["client-1", "client-2"], azp="client-2"), "another tool"),
        (resigned(**{f"{CLAIM}deployment_id": "2"}), "deployment 2 is not registered"),
        (resigned(**{f"{CLAIM}version": "1.1"}), "version"),
        (resigned(sub=""), "sub"),
        (resigned(exp=None), "exp"),
    ]:
        form, cookie = signed(platform, "student-02")
        answer = post(platform, "launch", form | {"id_token": forge(form["id_token"])}, cookie)
        assert (answer.status_code in (401, 422), cause in answer.text) == (True, True), cause
    late = signed(platform, "student-02")
    school.wait(601)
    assert post(platform, "launch", *late).status_code == 401
    assert [each.name for each in school.rows(Student)] == ["student-01"]
    school.wait(-601)
    # The same claims, rightly signed, are let in.
    form, cookie = signed(platform, "student-02")
    token = resigned(aud=["client-1", "client-2"])(form["id_token"])
    assert post(platform, "launch", form | {"id_token": token}, cookie).status_code == 303


@only_sqlite
def test_a_launch_that_is_handed_to_another_browser_signs_nobody_in(school, platform):
    set_essay(school, platform)
    for proof in ("", "0" * 40, "é"):
        form, cookie = signed(platform, "student-01")
        page = post(platform, "launch", form, signed(platform, "student-02")[1])
        assert cookie.partition("=")[2] not in page.text + str(page.headers)
        assert post(platform, "resume", hidden(page) | {"proof": proof}).status_code == 401
    assert school.rows(Student) == []
    form, cookie = signed(platform, "student-01")
    shown = hidden(post(platform, "launch", form)) | {"proof": cookie.partition("=")[2]}
    assert [post(platform, "resume", shown).status_code for _ in range(2)] == [303, 401]


@only_sqlite
def test_keys_are_kept_and_fetched_again_after_a_rotation(school, platform):
    set_essay(school, platform)
    platform.calls.clear()
    platform.use_key(1)
    assert [launch(platform, "student-01").status_code for _ in range(2)] == [303, 303]
    (fetch,) = [call for call in platform.calls if call.url.path == "/keys"]
    assert fetch.headers["user-agent"].startswith("keygait/")
    platform.use_key(0)
    platform.failing = "/keys", 500
    assert launch(platform, "student-01").status_code == 502
    (key,) = web.get(f"{platform.tool}/lti/jwks").json()["keys"]
    assert key.keys() == {"kty", "n", "e", "kid", "alg", "use"}


@only_sqlite
def test_only_a_role_in_the_course_counts_and_a_former_teacher_is_shut_out(school, platform):
    teacher, _ = set_essay(school, platform)
    elsewhere = "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"
    for role in (elsewhere, "Mentor", "ContentDeveloper"):
        assert launch(platform, "someone", role).status_code == 403
    both = {f"{CLAIM}roles": [elsewhere, f"{ROLE}Learner"]}
    assert entered(school, launch(platform, "student-01", claims=both)).page.startswith("/write")
    assert launch(platform, "student-01", deep=True).status_code == 403
    assert launch(platform, "student-01", claims={f"{CLAIM}context": None}).status_code == 403
    launch(platform, "teacher-1", "Learner")
    assert teacher.request("GET", teacher.page).status_code == 404


@only_sqlite
def test_schools_that_share_an_issuer_and_copied_courses_stay_apart(school, platform):
    first, essay = set_essay(school, platform)
    custom = {"keygait_assignment": essay}
    copied = launch(platform, "teacher-2", "Instructor", course="c2", custom=custom)
    assert "Essay one" not in copied.text
    assert post(platform, "choose", hidden(copied) | {"choice": essay}).status_code == 404
    assert (
        entered(school, launch(platform, "student-01", course="c2", custom=custom)).page == "/home"
    )
    with school.store.records(write=True) as db:
        registration.add(db, registration.Endpoints(**platform.configuration()), "client-2", [])
    platform.get_registration().set_client_id("client-2")
    for deployment in ("1", "2"):
        platform.get_registration().set_deployment_id(deployment)
        namesake, _ = set_essay(school, platform)
        assert namesake.request("GET", first.page).status_code == 404
    assert len(school.rows(Course)) == 4
    platform.get_registration().set_client_id("client-3")
    assert "not registered" in web.get(platform.start("student-01")).text


@only_sqlite
def test_a_deep_link_names_its_assignment_and_text_stays_text(school, platform):
    markup = '"><script>alert(1)</script>'
    titled = {f"{CLAIM}context": {"id": 7, "title": markup}, f"{CLAIM}custom": []}
    chooser = launch(platform, "teacher-1", "Instructor", deep=True, claims=titled)
    form = hidden(chooser) | {"choice": "new", "supervised": "true"}
    assert "title" in post(platform, "choose", form | {"title": " "}).text
    back = post(platform, "choose", form | {"title": markup})
    assert post(platform, "choose", form | {"title": markup}).status_code == 401
    assert web.post(f"{platform.url}/links", data=hidden(back)).status_code == 200
    (link,), (assignment,) = platform.links, school.rows(Assignment)
    assert (link["title"], assignment.supervised) == (markup, True)
    answered = platform.answered
    assert (answered["aud"], answered[f"{DEEP_LINKING}data"]) == (platform.url, {"opaque": 7})
    student = launch(platform, "student-01", course="7", link="new", custom=link["custom"])
    assert entered(school, student).page == f"/write/{assignment.id}"
    again = launch(platform, "teacher-1", "Instructor", deep=True, course="7")
    assert "<script>alert" not in chooser.text + again.text
    assert "&lt;script&gt;alert" in again.text
    settings = {"deep_link_return_url": "javascript:alert(1)", "accept_types": ["ltiResourceLink"]}
    claims = {f"{CLAIM}message_type": "LtiDeepLinkingRequest"}
    claims[f"{DEEP_LINKING}deep_linking_settings"] = settings
    assert "https://" in launch(platform, "teacher-1", "Instructor", claims=claims).text


@only_sqlite
def test_a_student_without_a_name_gets_one_when_the_platform_sends_it(school, platform):
    set_essay(school, platform)
    for name, expected in [(None, "Student 17"), ("a\ud800 \n b", "a? b"), (None, "a? b")]:
        launch(platform, "17", name=name)
        assert [student.name for student in school.rows(Student)] == [expected]


@only_sqlite
@pytest.mark.parametrize("path", ["login", "launch", "resume", "choose"])
def test_a_request_that_no_platform_sent_gets_a_page(school, path):
    for body in (b"", b"\xff=%ff&state=%00&ticket=\x00&iss=%00&login_hint=1", b"a" * 2**19):
        answer = school.client.post(f"/lti/{path}", content=body)
        assert (400 < answer.status_code < 500, "cannot open" in answer.text) == (True, True)
