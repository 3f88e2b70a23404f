"""A review's findings, with the forms that they can be handed on in."""

import datetime
import hashlib
import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.model.decision import Decision
from keygait.review.detect.attribution import Attribution
from keygait.review.report import essay, pages, process
from keygait.review.report.findings import PASTE_LIMIT, Findings
from keygait.review.report.notes import Note, notes
from keygait.review.report.provenance import provenance, untyped_share


@dataclass(frozen=True)
class Report(Findings):
    """Who typed a document, where the typist changed, and what was pasted or scripted."""

    def __bool__(self) -> bool:
        """True only for a match, as with a verification's result."""
        return self.decision is Decision.MATCH

    def notes(self, text: str | None = None) -> list[Note]:
        """The findings in a teacher's words, with what matters most first."""
        return notes(self, misfit=text is not None and self.fits(text) is False)

    def fits(self, text: str) -> bool | None:
        """Whether `text` has the length that the edits leave, or `None` if they do not say."""
        return None if self.origins is None else essay.fitted(self, text) is not None

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as plain values."""
        fields: dict[str, Any] = json.loads(self.to_json())
        return fields

    def to_json(self) -> str:
        return json.dumps(asdict(self) | {"sittings": [each._asdict() for each in self.sittings]})

    def to_html(
        self, title: str | None = None, text: str | None = None, date: datetime.date | None = None
    ) -> str:
        """One self-contained page for a teacher to read or print, dated today by default.

        `title` names the document. Given its final `text`, the page shows that, marked by origin
        and by typist. Without it, the page holds no text.
        """
        if not isinstance(text, str | None):
            raise KeygaitError("text must be the document's final text, as a string")
        return pages.render(
            "report.html",
            title,
            date,
            report=self,
            notes=self.notes(text),
            text=text,
            marked=None if text is None else essay.marked(self, text),
        )


def make_report(document: Sample, typists: Attribution, paste_limit: float = PASTE_LIMIT) -> Report:
    """Join what was found about the typists with what else happened in the document."""
    if isinstance(paste_limit, bool) or not (
        isinstance(paste_limit, int | float) and 0 < paste_limit <= 1
    ):
        raise KeygaitError("paste_limit must be a share above 0 and at most 1, such as 0.25")
    text, sittings = provenance(document, typists.stretches), document.by_sitting()
    much_pasted = untyped_share(text, len(document)) >= paste_limit
    if much_pasted and typists.decision is Decision.MATCH:
        reason = "what was typed is like the known typing, but much of the text was not typed"
        typists = replace(typists, decision=Decision.INCONCLUSIVE, code="pasted", reason=reason)
    return Report(
        **vars(typists),
        **vars(text),
        paste_limit=float(paste_limit),
        much_pasted=much_pasted,
        linked_names=0,
        sittings=sittings,
        pauses=process.pauses(document),
        process=process.facts(document, sittings, text),
        class_range={},
        keystrokes=len(document),
        duration_ms=float(document.press.max(initial=0)),
        progress=process.progress(document),
        recording_hash=_hash(document),
    )


def _hash(document: Sample) -> str:
    """Key codes are left out, so that the hash cannot confirm a guess at the text."""
    fields = document.to_dict()
    del fields["keys"]
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()
