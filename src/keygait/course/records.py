"""The rows of the course store. Fields that are not columns are sealed together, as JSON.

Their shape is a released format. Times are Unix seconds on the server's clock, unless a name ends
in `_ms`. Lengths and positions count UTF-16 units, as browsers do.
"""

import secrets
from typing import Annotated, Any, ClassVar, Literal

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from keygait.course import tables
from keygait.keystrokes.sample import Device

Arrangement = Literal["none", "assistive", "opted_out"]
Id = Annotated[str, Field(pattern="^[0-9a-f]{20}$")]
Count = Annotated[int, Field(ge=0, le=10**7)]
Ms = Annotated[float, Field(ge=-1e11, le=1e11)]
# A position, how many units were deleted there, and the text that was inserted.
Change = tuple[Count, Count, str]
# The recorder's list of removed passages, by which it knows one that is pasted back later.
Cuts = Annotated[
    list[tuple[Count, Count, Count, int | Annotated[str, Field(max_length=64)]]],
    Field(max_length=100),
]


class Record(BaseModel):
    table: ClassVar[sa.Table]


class Named(Record):
    id: str = Field(default_factory=lambda: secrets.token_hex(10))


class Course(Named):
    """It is erased after `ends_at`, provided that its notice has been up since `noticed_at`."""

    table = tables.courses
    title: str
    ends_at: float
    noticed_at: float | None = None


class Teacher(Named):
    table = tables.teachers
    name: str


class Teaching(Record):
    table = tables.teaching
    course: str
    teacher: str


class Student(Named):
    """`detail` is an address or a number that tells namesakes apart."""

    table = tables.students
    course: str
    name: str
    detail: str = ""
    arrangement: Arrangement = "none"
    signed_in: bool = False
    informed_at: float | None = None

    @property
    def is_recorded(self) -> bool:
        return self.arrangement == "none"

    @property
    def label(self) -> str:
        return f"{self.name} ({self.detail})" if self.detail else self.name


class Credential(Record):
    """`id` is a keyed hash of the secret, which is never stored."""

    table = tables.credentials
    id: str
    kind: Literal["link", "first_link", "entry", "session", "invitation"]
    teacher: str | None = None
    student: str | None = None
    course: str | None = None
    expires_at: float | None = None


class Assignment(Named):
    """A supervised one is open from when the teacher opens it until `closed_at`."""

    table = tables.assignments
    course: str
    title: str
    prompt: str = ""
    set_at: float
    due_at: float | None = None
    supervised: bool = False
    closed_at: float | None = 0

    @property
    def is_open(self) -> bool:
        return not self.supervised or self.closed_at is None


class Point(BaseModel):
    """A state of a text: the one after the first `count` entries of a run."""

    model_config = ConfigDict(frozen=True)
    run: Id
    count: Count


class HandIn(BaseModel):
    point: Point
    at: float
    words: int
    receipt: str
    collected: bool = False


class Work(Record):
    """One student's writing for one assignment.

    `head` is the run that was last written in, and the next three fields repeat that run's.
    `changes` counts the saves that changed any version of the text.
    """

    table = tables.works
    assignment: str
    student: str
    head: str | None = None
    length: int = 0
    keystrokes: int = 0
    saved_at: float | None = None
    changes: int = 0
    runs: int = 0
    size: int = 0
    hand_in: HandIn | None = None


class Run(Named):
    """What is written from one opening of the editor, on top of the text at `base`.

    It has `count` entries, and the text last changed with the first `changed` of them. `length`,
    `keystrokes` and `edits` include the base's. `changes_seen` falls behind the work's `changes`
    when the student writes somewhere else.
    """

    table = tables.runs
    assignment: str
    student: str
    base: Point | None
    opened_at: float
    recorded: bool
    changes_seen: int
    length: int = 0
    keystrokes: int = 0
    edits: int = 0
    cuts: Cuts = []
    count: int = 0
    changed: int = 0
    saved_at: float | None = None

    @property
    def end(self) -> Point:
        return Point(run=self.id, count=self.count)


class RecordedEdit(BaseModel):
    at_ms: Ms
    position: Count
    deleted: Count
    inserted: Count
    origin: Annotated[str, Field(max_length=20)]
    source: tuple[Count, Count] | None = None


class Piece(BaseModel):
    """What the recorder saw since its last piece, timed from the opening of the run."""

    press_ms: list[Ms]
    release_ms: list[Ms | None]
    keys: list[Annotated[int, Field(ge=0, le=255)] | None]
    device: Device
    edits: list[RecordedEdit]


class Delivery(BaseModel):
    """What a page sends: the entries of its run from `start` on, perhaps not for the first time."""

    run: Id
    start: Count
    entries: Annotated[list[Change | dict[str, Any]], Field(max_length=5000)]
    sent_ms: Ms | None = None
    cuts: Cuts | None = None


class Save(Record):
    """The entries of a run from `start` on, as one request brought them. It never changes.

    `sent_ms` is the run's clock at sending, unless another page sent what the run left behind.
    """

    table = tables.saves
    run: str
    start: int
    arrived_at: float
    sent_ms: float | None
    entries: list[Change | Piece | None]
    recorded: bool
    after_closing: bool = False


class Review(Named):
    """One version of an assignment's review. Once it is done, it never changes.

    `inputs` is a hash of which writing it was made from.
    """

    table = tables.reviews
    assignment: str
    state: Literal["waiting", "done", "failed"] = "waiting"
    number: int
    asked_at: float
    asked_by: str
    pasted_share: float
    claimed_until: float = 0
    attempts: int = 0
    progress: float = 0
    inputs: str = ""


class Likeness(BaseModel):
    """Another student's work that seems to have the same typist."""

    student: str
    assignment: str | None


class Finding(Record):
    """An essay's line in a review. `notes` and `facts` name no other student."""

    table = tables.findings
    review: str
    student: str
    rank: int
    look: bool = False
    notes: list[str]
    facts: list[str] = []
    likenesses: list[Likeness] = []
    hand_in: HandIn
    pasted_share: float | None = None


class Evidence(Record):
    """The report as the teacher first saw it, which a later release does not redraw.

    An essay that was not reviewed has no `page`.
    """

    table = tables.evidence
    review: str
    student: str
    text: str
    page: str | None


class Remark(Named):
    """What happened to a report after it was made."""

    table = tables.remarks
    review: str
    student: str
    kind: Literal["shared", "answer", "outcome"]
    at: float
    by: str
    text: str = ""
