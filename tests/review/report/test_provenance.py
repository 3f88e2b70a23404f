import polars as pl
import pytest

import keygait
from examples.make_typists import OWNER
from keygait import Sample
from keygait.keystrokes.edits import Edit, utf16_length
from tests.review.report.documents import KNOWN, written
from tests.typists import typing

OWN = typing(OWNER, 1, 600)


def test_a_mostly_pasted_essay_is_no_match_and_leads_with_its_share():
    report = keygait.review(written(OWN, "x" * 6000, "p" * 80)[0], KNOWN)
    assert report.pasted_share == 6000 / 6600
    assert (report.decision, report.code, report.flagged) == ("inconclusive", "pasted", False)
    assert not report
    assert report.notes()[0].title == "91% of the text was pasted"
    assert "nearly all honest" not in report.to_html()


def test_a_quotation_is_ordinary_unless_the_teacher_says_otherwise():
    document, _ = written(OWN, "x" * 100)
    report = keygait.review(document, KNOWN)
    assert report
    assert [note.deserves_a_look for note in report.notes()] == [False, False]
    assert keygait.review(document, KNOWN, paste_limit=0.1).much_pasted


@pytest.mark.parametrize("limit", [0, 25, float("nan"), "0.2", True])
def test_a_paste_limit_is_a_share(limit):
    with pytest.raises(keygait.KeygaitError, match="paste_limit"):
        keygait.review(OWN[:20], paste_limit=limit)


def test_a_recording_without_edits_has_no_share_but_still_leads_with_its_pastes():
    report = keygait.review(Sample(OWN.press, OWN.release, OWN.codes, pastes=[(5, 6000)]), KNOWN)
    assert (report.pasted_share, report.code) == (None, "pasted")
    assert report.notes()[0].title.startswith("Up to about 91%")


def test_moving_and_undoing_are_not_pastes_and_only_what_stands_counts():
    edits = [
        Edit(0, 0, 0, 500),
        Edit(1, 0, 300),
        Edit(2, 200, 0, 300, "moved"),
        Edit(3, 0, 0, 2730, "pasted"),
        Edit(4, 0, 2630),
    ]
    report = keygait.review(Sample([0, 150], edits=edits))
    assert report.origins == {"typed": 500, "pasted": 100}
    assert [(each.at_ms, each.characters) for each in report.pastes] == [(3, 100)]
    assert report.process["deleted_share"] == 2630 / 3230


def test_a_document_with_no_keystrokes_gets_a_report():
    report = keygait.review(Sample([], edits=[Edit(7, 0, 0, 5, "pasted")]), KNOWN)
    assert (report.pasted_share, report.keystrokes, report.decision) == (1, 0, "inconclusive")
    assert [note.title for note in report.notes()] == [
        "100% of the text was pasted",
        "Nothing was typed",
    ]
    assert ">hello</span>" in report.to_html(text="hello")


def test_missing_edits_are_reported_and_lose_no_paste():
    report = keygait.review(Sample(OWN.press, edits=[Edit(0, 40, 0, 9, "pasted")]))
    assert (report.pasted_share, report.pastes[0].characters) == (None, 9)
    assert report.notes()[0].title == "Part of the recording is missing"


def test_the_share_is_exact_on_real_essays(data):
    origins = {"prompt": "given", "suggestion": "suggested", "writer": "typed"}
    rows = pl.read_parquet(data / "coauthor/edits.parquet")
    for essay in rows.partition_by("subject", "session")[::25]:
        edits, sources = [], []
        columns = essay.select("at_ms", "position", "deleted", "inserted", "source")
        for at_ms, position, deleted, inserted, source in columns.iter_rows():
            edits.append(Edit(at_ms, position, deleted, utf16_length(inserted), origins[source]))
            sources[position : position + deleted] = [source] * utf16_length(inserted)
        expected = sources.count("suggestion") / (len(sources) - sources.count("prompt"))
        assert keygait.review(Sample(edits=edits)).pasted_share == expected
