from tests.course.lti.platforms import TOOL
from tests.course.lti.visits import launch, set_essay, web
from tests.course.school import only_sqlite


def register(platform, link):
    query = f"openid_configuration={platform.url}/configuration&registration_token=permit"
    return web.get(f"{link}&{query}")


@only_sqlite
def test_a_platform_registers_itself_once_and_only_by_a_link(school, stranger, cli, url):
    def new_link():
        return cli("course", "lti", "link", "--url", stranger.tool, "--db", url).stdout.strip()

    link = new_link()
    assert register(stranger, f"{stranger.tool}/lti/register?key=guess").status_code == 403
    assert ("into your learning platform" in web.get(link).text, stranger.calls) == (True, [])
    for wrong, cause in [
        ({"issuer": "https://other.example"}, "another host"),
        ({"jwks_uri": "http://other.example/keys"}, "https://"),
    ]:
        stranger.configured = wrong
        assert (cause in register(stranger, link).text, stranger.described) == (True, None)
    stranger.configured = {}
    assert [register(stranger, link).status_code for _ in range(2)] == [200, 403]
    described = stranger.described
    assert described["redirect_uris"] == [described[TOOL]["target_link_uri"]]
    assert web.get(described["jwks_uri"]).json()["keys"]
    set_essay(school, stranger)
    assert "registered already" in register(stranger, new_link()).text
    link = new_link()
    school.wait(8 * 86_400)
    assert register(stranger, link).status_code == 403


@only_sqlite
def test_a_platform_is_added_deployed_and_removed_by_hand(school, stranger, cli, url):
    def lti(*arguments):
        return cli("course", "lti", *arguments, "--db", url)

    known = stranger.configuration()
    options = [
        *("--issuer", known["issuer"], "--client-id", "client-1", "--deployment", "0"),
        *("--auth-url", known["authorization_endpoint"], "--token-url", known["token_endpoint"]),
    ]
    assert "https://" in lti("add", *options, "--keys-url", "school.example/keys").stderr
    assert "No platform" in lti("list").stdout
    lti("add", *options, "--keys-url", known["jwks_uri"])
    assert "lti deploy" in launch(stranger, "teacher-1", "Instructor").text
    lti("deploy", "client-1", "1")
    teacher, _ = set_essay(school, stranger)
    assert "client-1" in lti("list").stdout
    assert web.get(f"{stranger.tool}/lti/canvas.json").json()["public_jwk_url"].endswith("/jwks")
    assert "name one platform" in lti("remove", "client-2").stderr
    lti("remove", "client-1")
    assert web.get(stranger.start("teacher-1")).status_code == 401
    assert "Essay one" in teacher.read(teacher.page)
