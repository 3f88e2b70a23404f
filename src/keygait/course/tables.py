"""The course store's tables. Names, texts and recordings are in the `sealed` column of each."""

import sqlalchemy as sa

from keygait.storage.schema import sealed_column

metadata = sa.MetaData()


def _table(name: str, *columns: sa.schema.SchemaItem) -> sa.Table:
    return sa.Table(f"keygait_{name}", metadata, *columns, sealed_column())


def _id() -> sa.Column[str]:
    return sa.Column("id", sa.Text, primary_key=True)


def _part_of(table: sa.Table, name: str, key: bool = False, null: bool = False) -> sa.Column[str]:
    """A column by which the row is erased with a row of `table`."""
    whole = sa.ForeignKey(table.c.id, ondelete="CASCADE")
    return sa.Column(name, sa.Text, whole, primary_key=key, nullable=null, index=True)


courses = _table("courses", _id(), sa.Column("ends_at", sa.Double, nullable=False))
teachers = _table("teachers", _id())
teaching = _table(
    "teaching", _part_of(courses, "course", key=True), _part_of(teachers, "teacher", key=True)
)
students = _table("students", _id(), _part_of(courses, "course"))
credentials = _table(
    "credentials",
    _id(),
    sa.Column("kind", sa.Text, nullable=False),
    _part_of(teachers, "teacher", null=True),
    _part_of(students, "student", null=True),
    _part_of(courses, "course", null=True),
    sa.Column("expires_at", sa.Double, index=True),
)
assignments = _table("assignments", _id(), _part_of(courses, "course"))
works = _table(
    "works", _part_of(assignments, "assignment", key=True), _part_of(students, "student", key=True)
)
runs = _table("runs", _id(), _part_of(assignments, "assignment"), _part_of(students, "student"))
saves = _table(
    "saves",
    sa.Column("run", sa.Text, sa.ForeignKey(runs.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("start", sa.Integer, primary_key=True),
)
reviews = _table(
    "reviews",
    _id(),
    _part_of(assignments, "assignment"),
    sa.Column("state", sa.Text, nullable=False, index=True),
)
findings = _table(
    "findings", _part_of(reviews, "review", key=True), _part_of(students, "student", key=True)
)
evidence = _table(
    "evidence", _part_of(reviews, "review", key=True), _part_of(students, "student", key=True)
)
remarks = _table("remarks", _id(), _part_of(reviews, "review"), _part_of(students, "student"))

lti_platforms = _table("lti_platforms", _id())
lti_contexts = _table(
    "lti_contexts", _id(), _part_of(lti_platforms, "platform"), _part_of(courses, "course")
)
lti_members = _table(
    "lti_members",
    _id(),
    _part_of(lti_platforms, "platform"),
    _part_of(teachers, "teacher", null=True),
    _part_of(students, "student", null=True),
)
lti_placements = _table(
    "lti_placements",
    _id(),
    _part_of(lti_contexts, "context"),
    _part_of(assignments, "assignment", null=True),
)
lti_jobs = _table(
    "lti_jobs",
    _id(),
    _part_of(lti_contexts, "context"),
    _part_of(students, "student", null=True),
    sa.Column("due_at", sa.Double, nullable=False, index=True),
)
lti_keys = _table("lti_keys", _id())
# A restore must not bring back a ticket that has been used.
lti_tickets = _table(
    "lti_tickets", _id(), sa.Column("expires_at", sa.Double, nullable=False, index=True)
)
lti_tickets.info["backed_up"] = False
