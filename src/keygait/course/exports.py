"""An assignment's essays as a zip file, and a review's class list as CSV."""

import io
import re
import zipfile
from collections.abc import Sequence
from datetime import UTC, datetime

from keygait.course import people
from keygait.course.records import Assignment, Review, Work
from keygait.course.reviews import Row
from keygait.course.store import Records
from keygait.course.writing import versions
from keygait.files.spreadsheet import csv_text


def essays(db: Records, assignment: Assignment) -> bytes:
    """A text file for each essay or draft, and an index that says whose each is."""
    works = {work.student: work for work in db.all(Work, assignment=assignment.id)}
    file, index = io.BytesIO(), []
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, student in enumerate(people.students_of(db, assignment.course), 1):
            name, status, at, receipt = "", "not started", "", ""
            if (work := works.get(student.id)) and work.head:
                status = "handed in" if work.hand_in else "draft"
                plain = re.sub(r"[^\w-]+", " ", student.name)[:50].strip()
                name = f"{status}/{number:03} {plain}.txt"
                archive.writestr(name, versions.text_at(db, versions.current(db, work)))
            if work and work.hand_in:
                at, receipt = utc(work.hand_in.at), work.hand_in.receipt
            index.append((student.name, student.detail, status, at, receipt, name))
        header = ("name", "detail", "status", "handed in", "receipt", "file")
        archive.writestr("index.csv", spreadsheet(header, index))
    return file.getvalue()


def class_list(review: Review, rows: Sequence[Row]) -> str:
    def columns(row: Row) -> dict[str, object]:
        finding, share = row.finding, row.finding.pasted_share
        return {
            "name": row.student.name,
            "detail": row.student.detail,
            "deserves a look": "yes" if finding.look else "no",
            "findings": "; ".join(row.notes),
            "percent pasted": "" if share is None else round(100 * share),
            "words": finding.hand_in.words,
            "handed in": utc(finding.hand_in.at),
            "outcome": " ".join(each.text for each in row.remarks if each.kind == "outcome"),
            "review version": review.number,
            "review date": utc(review.asked_at),
        }

    table = [columns(row) for row in rows]
    return spreadsheet(list(table[0] if table else ["name"]), [list(row.values()) for row in table])


def spreadsheet(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Without the mark at the start, Excel would misread names with accents."""
    return "\ufeff" + csv_text(header, rows)


def utc(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC"
