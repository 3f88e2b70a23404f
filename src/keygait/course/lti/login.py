"""The OpenID Connect exchange by which a platform says who has opened a link."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import httpx

from keygait.course.lti.calls import read
from keygait.course.lti.messages import Launch
from keygait.course.lti.records import Platform, issue_ticket, read_ticket
from keygait.course.lti.signatures import RefusedError, verified
from keygait.course.store import CourseStore, Records
from keygait.errors import KeygaitError

_CLOCK_SKEW_SECONDS = 60
_KEPT_FIELDS = (
    *("iss", "client_id", "login_hint", "lti_message_hint", "lti_deployment_id"),
    "lti_storage_target",
)
USED_UP = "this launch has expired or has been used: open the link in your course again"


@dataclass(frozen=True)
class Login:
    """A login under way. The browser that began it keeps `proof`, and must show it to finish.

    Otherwise a student could hand their launch to someone else, who would write as them.
    """

    platform: Platform
    state: str
    nonce: str
    proof: str
    fields: dict[str, str]

    def auth_url(self, redirect_uri: str) -> str:
        query = {
            "scope": "openid",
            "response_type": "id_token",
            "response_mode": "form_post",
            "prompt": "none",
            "client_id": self.platform.client_id,
            "redirect_uri": redirect_uri,
            "state": self.state,
            "nonce": self.nonce,
        }
        hints = {name: value for name, value in self.fields.items() if name.endswith("_hint")}
        return str(httpx.URL(self.platform.auth_url).copy_merge_params(query | hints))


def begin(db: Records, given: Mapping[str, str]) -> Login:
    fields = {name: given[name] for name in _KEPT_FIELDS if given.get(name)}
    if "iss" not in fields or "login_hint" not in fields or len(str(fields)) > 8000:
        raise KeygaitError("this address is for a learning platform: open the link in your course")
    platform = _platform(db, fields)
    content: Any = {
        "nonce": secrets.token_hex(20),
        "proof": secrets.token_hex(20),
        "fields": fields,
    }
    return Login(platform, issue_ticket(db, "login", platform=platform.id, **content), **content)


def finish(store: CourseStore, given: Mapping[str, str]) -> tuple[Login, Launch]:
    """Check the platform's answer. Its state and nonce are used up, whatever comes of it."""
    state = given.get("state", "")
    with store.records(write=True) as db:
        content = read_ticket(db, "login", state, use=True)
        platform = content and db.find(Platform, content.pop("platform"))
    if not content or not platform:
        raise RefusedError(USED_UP)
    if "id_token" not in given:
        cause = given.get("error_description") or given.get("error", "it gave no reason")
        raise RefusedError(f"the platform did not sign you in: {cause[:200]}")
    login = Login(platform, state, **content)
    launch = read(Launch, verified(platform, given["id_token"]), "this launch")
    _check(login, launch, store.now())
    return login, launch


def _platform(db: Records, fields: Mapping[str, str]) -> Platform:
    found = [
        platform
        for platform in db.all(Platform)
        if platform.issuer == fields["iss"]
        and fields.get("client_id") in (None, platform.client_id)
    ]
    if len(found) > 1:
        found = [each for each in found if fields.get("lti_deployment_id") in each.deployments]
    if len(found) != 1:
        raise RefusedError(
            "this platform is not registered here, or did not send its client id. Whoever runs "
            "keygait can check with `keygait course lti list`"
        )
    return found[0]


def _check(login: Login, launch: Launch, now: float) -> None:
    platform = login.platform
    audience = [launch.aud] if isinstance(launch.aud, str) else launch.aud
    party = launch.azp or (audience[0] if len(audience) == 1 else None)
    if launch.iss != platform.issuer or party != platform.client_id or party not in audience:
        raise RefusedError("this launch is from another platform, or for another tool")
    if launch.nonce != login.nonce:
        raise RefusedError(USED_UP)
    if (
        not max(launch.iat, launch.nbf) - _CLOCK_SKEW_SECONDS
        <= now
        < launch.exp + _CLOCK_SKEW_SECONDS
    ):
        raise RefusedError(
            "this launch has expired, or the clocks of the platform and of this server differ: "
            "open the link in your course again"
        )
    if platform.deployments and launch.deployment not in platform.deployments:
        raise RefusedError(
            f"the deployment {launch.deployment} is not registered here. Whoever runs keygait can "
            "add it with `keygait course lti deploy`"
        )
