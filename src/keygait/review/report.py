"""A review's findings, with the forms that they can be handed on in."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from keygait.model.decision import Decision
from keygait.review.findings import Findings
from keygait.review.page import page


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
