"""A class's reports, the links between its documents, and its list."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from keygait.files.spreadsheet import csv_text
from keygait.keystrokes.sample import Sample
from keygait.review.detect.attribution import Attribution, Link
from keygait.review.report import pages, process
from keygait.review.report.findings import PASTE_LIMIT
from keygait.review.report.notes import KINDS, Note
from keygait.review.report.provenance import untyped_share
from keygait.review.report.report import Report, make_report


class Row(NamedTuple):
    """`reports[name][place]` in the class list, and the other names that share its typist."""

    name: str
    place: int
    title: str
    report: Report
    notes: list[Note]
    linked: list[str]

    @property
    def deserves_a_look(self) -> bool:
        return self.notes[0].deserves_a_look

    @property
    def findings(self) -> list[str]:
        """What deserves a look or, if nothing does, the result for the typing."""
        return [note.title for note in self.notes if note.deserves_a_look] or [self.notes[0].title]


@dataclass(frozen=True)
class ClassReport:
    """`reports[name]` holds a report for each of that writer's documents, in the order given.

    `titles` and `texts` may hold each document's title and final text, laid out in the same way.
    `cautions` are shown above the list, such as a file that could not be read.
    """

    reports: dict[str, list[Report]]
    links: list[Link]
    titles: Mapping[str, Sequence[str]] | None = None
    texts: Mapping[str, Sequence[str | None]] | None = None
    cautions: Sequence[str] = ()

    def rows(self) -> list[Row]:
        """Every document, in order of what deserves a look."""
        linked, rows = _linked_names(self.links), []
        for name, own in self.reports.items():
            for place, report in enumerate(own):
                title = self.titles[name][place] if self.titles else f"Document {place + 1}"
                notes = report.notes(self.texts[name][place] if self.texts else None)
                rows.append(Row(name, place, title, report, notes, linked.get((name, place), [])))
        return sorted(rows, key=_urgency)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as plain values. It holds no text."""
        return {
            "reports": {name: [r.to_dict() for r in own] for name, own in self.reports.items()},
            "links": [asdict(link) for link in self.links],
        }

    def to_html(
        self,
        title: str | None = None,
        address: Callable[[Row], str] | None = None,
        date: datetime.date | None = None,
    ) -> str:
        """The list as one page. `address` gives the link to each document's own page."""
        return pages.render("class.html", title, date, term=self, rows=self.rows(), address=address)

    def to_csv(self) -> str:
        """The list as a table. Write it as `utf-8-sig`, for spreadsheets to read names rightly."""
        lines = [_cells(row) for row in self.rows()]
        return csv_text(lines[0] if lines else (), (line.values() for line in lines))


def make_class_report(
    documents: Mapping[str, Sequence[Sample]],
    typists: Mapping[str, Sequence[Attribution]],
    links: list[Link],
    paste_limit: float = PASTE_LIMIT,
) -> ClassReport:
    alone = {
        name: [make_report(*each, paste_limit) for each in zip(own, typists[name], strict=True)]
        for name, own in documents.items()
    }
    usual = process.ranges([report.process for own in alone.values() for report in own])
    linked = _linked_names(links)
    reports = {
        name: [
            replace(report, class_range=usual, linked_names=len(linked.get((name, place), ())))
            for place, report in enumerate(own)
        ]
        for name, own in alone.items()
    }
    return ClassReport(reports, links)


def _linked_names(links: Sequence[Link]) -> dict[tuple[str, int], list[str]]:
    others: dict[tuple[str, int], set[str]] = {}
    for link in links:
        names = {*link.known, *(name for name, _ in link.documents)}
        for name, place in link.documents:
            others.setdefault((name, place), set()).update(names - {name})
    return {document: sorted(names) for document, names in others.items()}


def _urgency(row: Row) -> tuple[int, float]:
    """After the findings come the documents that could not be judged, and then the rest."""
    report, lead = row.report, row.notes[0]
    if not lead.deserves_a_look:
        return len(KINDS) + bool(report.judged_keystrokes) + bool(report), 0
    size = untyped_share(report, report.keystrokes) if lead.kind == "pasted" else report.strength
    return KINDS.index(lead.kind), -(size or 0)


def _cells(row: Row) -> dict[str, object]:
    report = row.report
    return {
        "name": row.name,
        "document": row.title,
        "deserves_a_look": "yes" if row.deserves_a_look else "no",
        "findings": "; ".join(row.findings),
        "pasted_percent": "" if report.pasted_share is None else round(100 * report.pasted_share),
        "decision": str(report.decision),
        "flagged": "yes" if report.flagged else "no",
        "linked_with": "; ".join(row.linked),
        "keystrokes": report.keystrokes,
        "minutes": round(report.process["writing_ms"] / 60_000),
        "sittings": len(report.sittings),
        "next_step": row.notes[0].next_step,
        "recording_hash": report.recording_hash,
    }
