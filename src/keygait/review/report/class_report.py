"""A class's reports, and the links between its documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from keygait.keystrokes.sample import Sample
from keygait.review.detect.attribution import Attribution, Link
from keygait.review.report.report import Report, make_report


@dataclass(frozen=True)
class ClassReport:
    """`reports[name]` holds a report for each of that writer's documents, in the order given."""

    reports: dict[str, list[Report]]
    links: list[Link]


def make_class_report(
    documents: Mapping[str, Sequence[Sample]],
    typists: Mapping[str, Sequence[Attribution]],
    links: list[Link],
) -> ClassReport:
    reports = {
        name: [make_report(*each) for each in zip(own, typists[name], strict=True)]
        for name, own in documents.items()
    }
    return ClassReport(reports, links)
