"""The parts of a platform's messages that the app reads. Any other part is ignored."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from keygait.course.lti.calls import Address

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"
SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
ROSTER_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"

_CLAIM_NAMES = {
    "user_id": "sub",
    "roles": f"{CLAIM}roles",
    "version": f"{CLAIM}version",
    "kind": f"{CLAIM}message_type",
    "deployment": f"{CLAIM}deployment_id",
    "context": f"{CLAIM}context",
    "link": f"{CLAIM}resource_link",
    "custom": f"{CLAIM}custom",
    "deep_linking": f"{DEEP_LINKING}deep_linking_settings",
    "grades": "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint",
    "roster": "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice",
}

# Only roles in the course count. Canvas also lists a student's roles elsewhere in the school.
_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
_TEACHING = {
    "Instructor",
    f"{_MEMBERSHIP}#Instructor",
    f"{_MEMBERSHIP}/Instructor#TeachingAssistant",
}
_LEARNING = {"Learner", f"{_MEMBERSHIP}#Learner"}


def _line(text: object) -> str | None:
    """A name or a title is no reason to turn someone away, whatever it holds."""
    if not isinstance(text, str):
        return None
    return " ".join(text.encode(errors="replace").decode().split())[:200] or None


Id = Annotated[str, Field(min_length=1, max_length=255)]
Words = Annotated[str | None, BeforeValidator(_line)]


class Message(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, fields: object) -> object:
        """Platforms write a part that they lack as null, as "" or, in PHP, as an empty list."""
        if isinstance(fields, dict):
            return {name: value for name, value in fields.items() if value not in (None, "", [])}
        return fields


class User(Message):
    """Moodle sends a name only if it is set to."""

    user_id: Id
    roles: list[str] = []
    status: str = "Active"
    name: Words = None
    given_name: Words = None
    family_name: Words = None
    email: Words = None

    @property
    def role(self) -> Literal["teacher", "student"] | None:
        if self.status != "Active":
            return None
        if _TEACHING.intersection(self.roles):
            return "teacher"
        return "student" if _LEARNING.intersection(self.roles) else None

    @property
    def full_name(self) -> str | None:
        return self.name or _line(f"{self.given_name or ''} {self.family_name or ''}")


class Titled(Message):
    id: Id
    title: Words = None
    label: Words = None


class Grades(Message):
    scope: list[str] = []
    lineitem: Address | None = None


class RosterService(Message):
    context_memberships_url: Address


class RosterPage(Message):
    members: list[User] = []
    next: str | None = None


class DeepLinking(Message):
    deep_link_return_url: Address
    accept_types: list[str] = []
    accept_lineitem: bool = True
    title: Words = None
    data: Any = None


class Launch(User):
    """The claims of an ID token."""

    model_config = ConfigDict(alias_generator=lambda name: _CLAIM_NAMES.get(name, name))

    iss: str
    aud: str | list[str]
    azp: str | None = None
    exp: float
    iat: float
    nbf: float = 0
    nonce: str
    version: Literal["1.3.0"]
    kind: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"]
    deployment: Id
    context: Titled | None = None
    link: Titled | None = None
    custom: dict[str, Any] = Field(default_factory=dict)
    deep_linking: DeepLinking | None = None
    grades: Grades | None = None
    roster: RosterService | None = None

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        if self.kind == "LtiDeepLinkingRequest":
            self.link = None
        else:
            self.deep_linking = None
        if not (self.link or self.deep_linking):
            raise ValueError("it names neither a link nor where to return one")
        return self

    @property
    def line_item(self) -> str | None:
        return self.grades.lineitem if self.grades and SCORE_SCOPE in self.grades.scope else None

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)
