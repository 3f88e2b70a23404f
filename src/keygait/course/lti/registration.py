"""Make the app and a platform known to each other, by hand or by dynamic registration."""

from typing import Any
from urllib.parse import urlsplit

from pydantic import Field

from keygait.course.lti.calls import Address, call, read
from keygait.course.lti.messages import ROSTER_SCOPE, SCORE_SCOPE, Id, Message
from keygait.course.lti.records import Platform, id_of, read_ticket
from keygait.course.store import CourseStore, Records
from keygait.errors import KeygaitError
from keygait.service.web.problems import ForbiddenError

_TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
_DESCRIPTION = "Students write here, and their teacher sees how each text was written."
_CANVAS_PLACEMENTS = ("assignment_selection", "link_selection")
# Each Canvas school answers on a host of its own, under one of these issuers.
_SHARED_ISSUERS = [f"https://canvas.{tier}instructure.com" for tier in ("", "beta.", "test.")]


class Endpoints(Message):
    """Under the names of OpenID Connect's discovery."""

    issuer: Id
    authorization_endpoint: Address
    token_endpoint: Address
    jwks_uri: Address
    authorization_server: str | None = None


class _Configuration(Endpoints):
    registration_endpoint: Address


class _Deployment(Message):
    deployment_id: Id | None = None


class _Client(_Deployment):
    client_id: Id
    tool: _Deployment = Field(_Deployment(), validation_alias=_TOOL)


class _Request(Message):
    openid_configuration: Address
    registration_token: str = ""


def add(db: Records, endpoints: Endpoints, client_id: str, deployments: list[str]) -> Platform:
    """Register a platform, or correct its registration. Its courses and people stay."""
    platform = Platform(
        id=id_of(db, "platform", endpoints.issuer, client_id),
        issuer=endpoints.issuer,
        client_id=client_id,
        deployments=deployments,
        auth_url=endpoints.authorization_endpoint,
        token_url=endpoints.token_endpoint,
        keys_url=endpoints.jwks_uri,
        audience=endpoints.authorization_server,
    )
    return db.put(platform)


def named(db: Records, name: str) -> Platform:
    found = [each for each in db.all(Platform) if name in (each.id[:8], each.client_id)]
    if len(found) != 1:
        raise KeygaitError(
            "name one platform by its id or client id: see `keygait course lti list`"
        )
    return found[0]


def register(store: CourseStore, key: str, given: dict[str, str], root: str) -> Platform:
    """Whoever registers a platform can make teachers, so it takes a link that works once."""
    with store.records(write=False) as db:
        _require_link(db, key, use=False)
    if "openid_configuration" not in given:
        raise KeygaitError("paste this link into your learning platform, where it registers tools")
    request = read(_Request, given, "the platform's request")
    url, token = request.openid_configuration, request.registration_token
    platform = read(_Configuration, call("GET", url, token)[0], "the platform's configuration")
    if platform.issuer not in _SHARED_ISSUERS and not url.startswith(
        f"{_origin(platform.issuer)}/"
    ):
        raise KeygaitError("the platform's configuration names another host as its issuer")
    answer, _ = call("POST", platform.registration_endpoint, token, json=_description(root))
    client = read(_Client, answer, "the platform's answer")
    deployment = client.tool.deployment_id or client.deployment_id
    with store.records(write=True) as db:
        _require_link(db, key, use=True)
        if db.find(Platform, id_of(db, "platform", platform.issuer, client.client_id)):
            raise KeygaitError("this platform and client id are registered already")
        return add(db, platform, client.client_id, [deployment] if deployment else [])


def canvas_configuration(root: str) -> dict[str, Any]:
    """For a developer key that is made by hand."""
    placements = [
        {"placement": each, "message_type": "LtiDeepLinkingRequest"} for each in _CANVAS_PLACEMENTS
    ]
    canvas = {
        "platform": "canvas.instructure.com",
        "domain": urlsplit(root).netloc,
        "privacy_level": "public",
        "settings": {"text": "keygait", "placements": placements},
    }
    return {
        "title": "keygait",
        "description": _DESCRIPTION,
        "oidc_initiation_url": f"{root}lti/login",
        "target_link_uri": f"{root}lti/launch",
        "public_jwk_url": f"{root}lti/jwks",
        "scopes": [SCORE_SCOPE, ROSTER_SCOPE],
        "extensions": [canvas],
    }


def _description(root: str) -> dict[str, Any]:
    target = {"target_link_uri": f"{root}lti/launch"}
    chooser = {"type": "LtiDeepLinkingRequest", "label": "keygait", **target}
    return {
        "application_type": "web",
        "client_name": "keygait",
        "response_types": ["id_token"],
        "grant_types": ["client_credentials", "implicit"],
        "token_endpoint_auth_method": "private_key_jwt",
        "initiate_login_uri": f"{root}lti/login",
        "redirect_uris": [f"{root}lti/launch"],
        "jwks_uri": f"{root}lti/jwks",
        "scope": f"{SCORE_SCOPE} {ROSTER_SCOPE}",
        _TOOL: {
            **target,
            "domain": urlsplit(root).netloc,
            "description": _DESCRIPTION,
            "claims": ["iss", "sub", "name", "email"],
            "messages": [chooser | {"placements": _CANVAS_PLACEMENTS}],
            "https://canvas.instructure.com/lti/privacy_level": "public",
        },
    }


def _origin(url: str) -> str:
    return "/".join(url.split("/")[:3])


def _require_link(db: Records, key: str, *, use: bool) -> None:
    if read_ticket(db, "registration", key, use=use) is None:
        raise ForbiddenError(
            "this registration link has expired or has been used. Whoever runs keygait can make "
            "another with `keygait course lti link`"
        )
