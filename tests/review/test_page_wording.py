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
    assert [note.next_step for note in honest.notes()] == ["This result calls for no action."]
    linked, typist = replace(honest, linked_names=1).notes()
    assert linked.deserves_a_look
    assert typist.next_step == "This result calls for no action."

    scripted, typist = keygait.review(Sample(np.arange(400) * 100.0), KNOWN).notes()
    assert scripted.kind == "scripted"
    assert typist.next_step.startswith("Give this result no weight")


def test_untyped_text_is_explained_by_how_it_came():
    typed = typing(OWNER, 1, 300)

    def lead(origin):
        edits = [
            {"at_ms": at, "position": n, "inserted": 1, "origin": "typed"}
            for n, at in enumerate(typed.press_ms)
        ]
        edits += [
            {"at_ms": typed.press[-1] + 900, "position": 300, "inserted": 300, "origin": origin}
        ]
        return keygait.review(Sample(typed.press, typed.release, typed.codes, edits=edits)).notes()[
            0
        ]

    assert "lost the recording" in lead("unknown").explanations[0]
    assert "Word prediction" in lead("suggested").explanations[0]
    assert "A quotation" in lead("pasted").explanations[0]


def test_the_doubt_about_a_paste_is_not_cast_on_the_writer_s_own_text():
    assert keygait.review(written(typing(OWNER, 1, 300), "x" * 300)[0]).notes()[0].seen == (
        "Pasted from outside: 300 characters. The review cannot say who wrote that text. "
        "Moving or restoring the writer's own text is not counted."
    )


def test_a_class_s_files_get_their_folders_and_a_page_names_its_writer_once(cli, tmp_path):
    (tmp_path / "essays/s17").mkdir(parents=True)
    (tmp_path / "essays/s17/one.json").write_text(typing(OWNER, 1, 300).to_json())
    outputs = ["--html", tmp_path / "pages", "--csv", tmp_path / "new/list.csv"]
    assert cli("review-class", tmp_path / "essays", *outputs).returncode == 0
    assert '"s17","s17/one.json"' in (tmp_path / "new/list.csv").read_text("utf-8")
    assert "s17, one.json" in (tmp_path / "pages/1-s17-1.html").read_text("utf-8")
