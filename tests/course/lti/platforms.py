"""A learning platform on loopback.

`lti1p3platform` makes its logins and launches, and checks the tool's deep links, token requests
and service calls. That library has no dynamic registration, no paging by `Link` and no storage
by messages, so those three parts are ours.
"""

import html
import json
from functools import cache
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from jwcrypto.jwk import JWK
from lti1p3platform import service_connector as services
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.membership import Context
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.score import UpdateScoreStatus
from starlette.concurrency import run_in_threadpool

ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership#"
TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
# It keeps what a tool's frame asks it to, and notes every message.
STORAGE = """<script>
const kept = {}; window.heard = [];
addEventListener("message", ({ data, source, origin }) => {
  heard.push(data.subject);
  if (data.subject === "lti.put_data") kept[origin + data.key] = data.value;
  const answer = { ...data, subject: `${data.subject}.response`, value: kept[origin + data.key] };
  if (!window.mute) source.postMessage(answer, origin);
});</script>"""


@cache
def key_pair(number):
    key = JWK.generate(kty="RSA", size=2048)
    return key.export_to_pem(True, None).decode(), key.export_to_pem().decode()


class Platform(LTI1P3PlatformConfAbstract):
    def init_platform_config(self):
        self._registration = Registration().set_client_id("client-1").set_deployment_id("1")
        self.use_key(0)
        self.visits, self.links, self.scores, self.members, self.calls = [], [], [], [], []
        self.failing, self.paging, self.described, self.configured = None, "body", None, {}
        self.app = application(self)

    def get_registration_by_params(self):
        return self._registration

    def use_key(self, number):
        private, public = key_pair(number)
        self._registration.set_platform_private_key(private).set_platform_public_key(public)

    def connect(self, url, tool):
        self.url = url
        self._registration.set_iss(url).set_oidc_login_url(f"{tool}/lti/login")
        self._registration.set_launch_url(f"{tool}/lti/launch")
        self._registration.set_deeplink_launch_url(f"{tool}/lti/launch")
        self._registration.set_tool_key_set_url(f"{tool}/lti/jwks")

    def configuration(self):
        return {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/auth?site=1",
            "token_endpoint": f"{self.url}/token",
            "jwks_uri": f"{self.url}/keys",
            "registration_endpoint": f"{self.url}/register",
        } | self.configured

    def start(self, user, role="Learner", *, course="c1", link="l1", custom=None, **more):
        """The address at which a user opens a link or, with `deep`, chooses one."""
        given = {"user": user, "roles": [role if "#" in role else ROLE + role], "course": course}
        defaults = {"name": user, "deep": False, "claims": {}, "login": {}}
        self.visits.append(SimpleNamespace(**defaults | given | more, link=link, custom=custom))
        login = Login(None, self)
        login.set_lti_message_hint(hint=str(len(self.visits) - 1))
        return f"{login.initiate_login(user)}&{urlencode(self.visits[-1].login)}"


class Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class Launch(LTIAdvantageMessageLaunchAbstract):
    def prepare_launch(self, asked):
        url, self.visit = (
            self._platform_config.url,
            self._platform_config.visits[int(asked["lti_message_hint"])],
        )
        visit = self.visit
        assert (asked["site"], asked["login_hint"], asked["prompt"]) == ("1", visit.user, "none")
        self.set_user_data(visit.user, visit.roles, visit.name)
        self.set_launch_context_claim(visit.course, context_title=f"Course {visit.course}")
        self.set_nrps(f"{url}/members?limit=50")
        if visit.deep:
            self.set_dl(f"{url}/links", extra_data={"opaque": 7})
        else:
            self.set_resource_link_claim(visit.link, title=f"Link {visit.link}")
            self.set_ags(f"{url}/items", f"{url}/items/{visit.link}?type_id=4")
            self.set_custom_parameters_claim(visit.custom or {})
        self.set_extra_claims(visit.claims)

    def render_launch_form(self, data):
        inputs = "".join(
            f'<input type="hidden" name="{name}" value="{html.escape(data[name])}">'
            for name in ("id_token", "state")
        )
        form = f'<form method="post" action="{data["launch_url"]}">{inputs}</form>'
        return HTMLResponse(f"{form}<script>document.forms[0].submit()</script>")


class Scores(services.AssignmentsGradesService):
    def update_score(self, item, score):
        self.platform_config.scores.append((item, score))
        return UpdateScoreStatus.SUCCESS


class Roster(services.NamesRoleProvisioningService):
    def get_context_by_id(self):
        return Context(id="c1", label="c1", title="c1")

    def get_member_data_page(self, limit, page=1):
        members = self.platform_config.members
        return {
            "content": members[(page - 1) * limit : page * limit],
            "has_next": len(members) > page * limit,
        }


# The tool may do nothing with grades but post progress.
Scores.__abstractmethods__ = frozenset()


def application(platform):
    app = FastAPI()

    @app.middleware("http")
    async def note(request, answer):
        platform.calls.append(request)
        if platform.failing and request.url.path.startswith(platform.failing[0]):
            return Response(status_code=platform.failing[1])
        return await answer(request)

    async def form(request):
        return dict(parse_qsl((await request.body()).decode()))

    def seen(request, **more):
        return SimpleNamespace(headers=request.headers, method=request.method, **more)

    @app.get("/course")
    def course(src: str):
        frame = f'<iframe name="tool" width="900" height="700" src="{html.escape(src)}"></iframe>'
        return HTMLResponse(STORAGE + frame)

    @app.get("/auth")
    def auth(request: Request):
        return Launch(seen(request, get_data=dict(request.query_params)), platform).lti_launch()

    @app.get("/keys")
    def keys():
        return platform.get_jwks()

    @app.post("/token")
    async def token(request: Request):
        fields = await form(request)
        answer = await run_in_threadpool(platform.get_access_token, fields)
        assertion = platform.tool_validate_and_decode(fields["client_assertion"])
        assert (assertion["sub"], assertion["aud"]) == ("client-1", f"{platform.url}/token")
        return answer

    @app.post("/links")
    async def links(request: Request):
        fields = await form(request)
        platform.links += await run_in_threadpool(platform.validate_deeplinking_resp, fields)
        platform.answered = platform.tool_validate_and_decode(fields["JWT"])
        return HTMLResponse("The link is placed.")

    @app.post("/items/{item}/scores")
    async def scores(item: str, type_id: int, request: Request):
        assert request.headers["content-type"] == "application/vnd.ims.lis.v1.score+json"
        service = Scores(seen(request, json=json.loads(await request.body())), platform, "/items")
        answer = service.handle_resp(service.handle_update_score, line_item_id=item)
        return Response(status_code=answer.code)

    @app.get("/members")
    def members(request: Request):
        query = {name: int(value) for name, value in request.query_params.items()}
        service = Roster(seen(request, get_data=query), platform, f"{platform.url}/members")
        answer, headers = service.handle_resp(service.handle_get_members), {}
        if platform.paging != "body" and (following := answer.result.pop("next", None)):
            if platform.paging == "elsewhere":
                following = following.replace("localhost", "127.0.0.1")
            headers["Link"] = f'<{platform.url}/members>; rel="first", <{following}>; rel="next"'
        return JSONResponse(answer.result, answer.code, headers)

    @app.get("/configuration")
    def configuration():
        return platform.configuration()

    @app.post("/register")
    async def register(request: Request):
        assert request.headers["authorization"] == "Bearer permit"
        platform.described = await request.json()
        return platform.described | {"client_id": "client-1", TOOL: {"deployment_id": 1}}

    return app
