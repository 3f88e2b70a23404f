"""What a report tells a teacher agrees with the rest of it."""

from dataclasses import replace

import numpy as np

import keygait
from examples.make_typists import OWNER
from keygait import Sample
from tests.review.report.documents import KNOWN, written
from tests.typists import typing


def test_an_ordinary_result_does_not_cancel_the_advice_of_a_finding():
    honest = keygait.review(typing(OWNER, 1, 600), KNOWN)
    assert [note.next_step for note in honest.notes()] == ["There is nothing to do."]
    linked, typist = replace(honest, linked_names=1).notes()
    assert linked.deserves_a_look
    assert typist.next_step == "This result adds nothing to the steps above."

    scripted, typist = keygait.review(Sample(np.arange(400) * 100.0), KNOWN).notes()
    assert scripted.kind == "scripted"
    assert typist.next_step.startswith("This result adds nothing to the steps above.")
