"""A review's findings, with the forms that they can be handed on in."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from keygait.keystrokes.sample import Sample
from keygait.model.decision import Decision
from keygait.review.detect.attribution import Attribution
from keygait.review.report import events
from keygait.review.report.findings import Findings
from keygait.review.report.page import page


@dataclass(frozen=True)
class Report(Findings):
    """Who typed a document, where the typist changed, and what was pasted or scripted."""

    def __bool__(self) -> bool:
        """True only for a match, as with a verification's result."""
        return self.decision is Decision.MATCH

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as plain values."""
        fields: dict[str, Any] = json.loads(self.to_json())
        return fields

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def to_html(self, title: str | None = None) -> str:
        """One self-contained page for a teacher to read or print. `title` names the document."""
        return page(self, title)


def make_report(document: Sample, typists: Attribution) -> Report:
    """Join what was found about the typists with what else happened in the document."""
    return Report(
        **vars(typists),
        pastes=events.pastes(document),
        pauses=events.pauses(document),
        keystrokes=len(document),
        duration_ms=float(document.press[-1]),
        progress=events.progress(document),
    )
