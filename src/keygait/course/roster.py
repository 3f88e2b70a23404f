"""Read students' names, pasted one to a line or from a roster that a spreadsheet saved."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from keygait.course.people import MAX_STUDENTS
from keygait.errors import KeygaitError
from keygait.files.cells import plain_name

MAX_NAME = 200
_TOP_ROWS = 20
# The usual names of each column, the best first.
_WHOLE = ("fullname", "studentname", "student", "name", "names", "students", "displayname")
_FIRST = ("firstname", "givenname", "forename", "first", "studentfirstname")
_LAST = ("lastname", "surname", "familyname", "last", "studentlastname")
_DETAIL = (
    *("email", "emailaddress", "mail", "studentemail", "studentid", "studentnumber", "idnumber"),
    *("sisuserid", "username", "id"),
)
# Canvas puts this among the students of its gradebook.
_NOT_A_STUDENT = "pointspossible"


class Entry(NamedTuple):
    name: str
    detail: str = ""


class Roster(NamedTuple):
    """`skipped` says which lines gave no student."""

    entries: list[Entry]
    skipped: list[str]


def decode(file: bytes) -> str:
    try:
        if b"\0" not in file:
            return file.decode("utf-8-sig")
    except UnicodeError:
        pass
    raise KeygaitError(
        "the file is not UTF-8 text: save it as “CSV UTF-8”, or copy the cells and paste them here"
    )


def read_roster(text: str) -> Roster:
    """A table needs a header that names its columns. Anything else is one name to a line."""
    lines = list(io.StringIO(text.removeprefix("\ufeff"), newline=None))
    roster = _read_table(lines) or _read_lines(lines)
    if not roster.entries:
        raise KeygaitError("there are no names here: paste one name to a line, or choose a file")
    if len(roster.entries) > MAX_STUDENTS:
        raise KeygaitError(f"a course can have {MAX_STUDENTS:,} students at most")
    for entry, times in Counter(roster.entries).items():
        if max(map(len, entry)) > MAX_NAME:
            raise KeygaitError(f"“{entry.name[:40]}…” is too long for a name")
        if times > 1:
            raise KeygaitError(
                f"{entry.name} is listed more than once. If they are different people, add an "
                "initial or an email column"
            )
    return roster


def _read_table(lines: Sequence[str]) -> Roster | None:
    headers = [
        (index, separator, columns)
        for index, line in enumerate(lines[:_TOP_ROWS])
        for separator in [mark for mark in "\t;," if mark in line] or ["\t"]
        if "@" not in line and (columns := _columns(line.split(separator)))
    ]
    if not headers:
        return None
    # A title such as "Students" gives way to the real columns below it.
    start, separator, _ = max(headers, key=lambda found: len(found[2][0] + found[2][1]))
    reader, roster = csv.reader(lines[start:], delimiter=separator, strict=True), Roster([], [])
    roster.skipped.extend(
        f"Line {number} is above the header, and was taken as a title."
        for number, line in enumerate(lines[:start], 1)
        if plain_name(line)
    )
    try:
        header = next(reader)
        names, details = _columns(header) or ([], [])
        for row in reader:
            line = start + reader.line_num
            if row == header or not "".join(row).strip():
                continue
            if "".join(row[len(header) :]).strip():
                raise KeygaitError(f"line {line} has more cells than the header")
            name = _joined(row, names)
            if plain_name(name) not in ("", _NOT_A_STUDENT):
                roster.entries.append(Entry(name, _joined(row, details)))
            else:
                roster.skipped.append(f"Line {line} has no student's name.")
    except csv.Error:
        raise KeygaitError(f"line {start + reader.line_num}: a quote is not closed") from None
    return roster


def _columns(header: Sequence[str]) -> tuple[list[int], list[int]] | None:
    """The places of the name's parts, and that of the detail if there is one."""
    names = [plain_name(cell) for cell in header]

    def place(known: Sequence[str]) -> list[int]:
        return [names.index(name) for name in known if name in names][:1]

    first, last, whole = place(_FIRST), place(_LAST), place(_WHOLE)
    # Beside one part of the name, a column called "Name" holds the other.
    if bool(first) != bool(last) and place(["name"]) == whole:
        first, last = first or whole, last or whole
    parts = first + last if first and last else whole or first or last
    return (parts, place(_DETAIL)) if parts else None


def _read_lines(lines: Sequence[str]) -> Roster:
    entries = []
    for number, line in enumerate(lines, 1):
        name = line.strip(" \t\n,;")
        if name.startswith('"') and name.endswith('"') and name.count('"') == 2:
            name = name[1:-1]
        # One comma may follow a surname, but not come before an address or a number.
        after = name.partition(",")[2]
        if any(mark in name for mark in "\t;") or any(c in ',@"' or c.isdigit() for c in after):
            raise KeygaitError(
                f"line {number} has several columns, and no header says which holds the name. Head "
                "them Name, or First name and Last name, or paste the names alone"
            )
        if name:
            entries.append(Entry(" ".join(name.split())))
    return Roster(entries, [])


def _joined(row: Sequence[str], places: Sequence[int]) -> str:
    return " ".join(word for place in places if place < len(row) for word in row[place].split())
