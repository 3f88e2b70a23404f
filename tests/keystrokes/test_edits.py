import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keygait import KeygaitError, Sample
from keygait.keystrokes.edits import MAX_EDITS, MAX_TEXT, Edit, trace

HOUR = 3_600_000


def edit(at_ms, position, deleted, inserted, origin, **more):
    fields = {"position": position, "deleted": deleted, "inserted": inserted, "origin": origin}
    return {"at_ms": at_ms, **fields, **more}


def origins(edits):
    return "".join(edits[number].origin[0] for number in trace(edits))


def test_edits_share_the_presses_clock_and_give_the_pastes():
    sample = Sample(
        press_ms=[900, 1000],
        edits=[
            edit(0, 0, 0, 80, "given"),
            edit(900, 80, 0, 1, "typed"),
            edit(5200, 81, 0, 412, "pasted"),
        ],
    )
    assert [each.at_ms for each in sample.edits] == [-900, 0, 4300]
    assert sample.pastes == ((4300, 412),)
    assert "pastes" not in sample.to_dict()
    assert Sample.from_json(sample.to_json()) == sample


def test_a_document_with_edits_needs_no_keystrokes():
    sample = Sample(press_ms=[], edits=[edit(50, 0, 0, 9, "pasted")])
    assert (len(sample), sample.pastes) == (0, ((0, 9),))
    assert Sample.from_json(sample.to_json()) == sample
    assert sample.by_sitting() == [(0, 0, 0, 0, "physical")]


@pytest.mark.parametrize("source", [(1, 0), None])
def test_cutting_a_paste_and_pasting_it_again_does_not_clean_it(source):
    edits = [Edit(0, 0, 0, 3, "pasted"), Edit(1, 3, 0, 2), Edit(2, 0, 4)]
    assert origins([*edits, Edit(3, 1, 0, 4, "moved", source)]) == "tpppt"


@pytest.mark.parametrize("source", [(9, 0), (0, 1), None])
def test_a_copy_of_nothing_is_not_taken_for_typing(source):
    assert origins([Edit(0, 0, 0, 2), Edit(1, 2, 0, 2, "restored", source)]) == "ttrr"


def test_an_edit_outside_the_text_shows_that_some_are_missing():
    assert trace([Edit(0, 0, 0, 2), Edit(1, 2, 1, 0)]) is None


@given(st.integers(0, 2**32))
def test_tracing_agrees_with_keeping_every_version(seed):
    rng, edits, versions = np.random.default_rng(seed), [], [[]]
    for number in range(40):
        text = versions[-1]
        position = int(rng.integers(len(text) + 1))
        deleted = int(rng.integers(min(4, len(text) - position) + 1))
        if rng.random() < 0.4:
            ago = int(rng.integers(number + 1))
            start = int(rng.integers(len(versions[-1 - ago]) + 1))
            new = versions[-1 - ago][start : start + 5]
            edits.append(Edit(number, position, deleted, len(new), "moved", (ago, start)))
        else:
            new = [number] * int(rng.integers(6))
            edits.append(Edit(number, position, deleted, len(new)))
        versions.append(text[:position] + new + text[position + deleted :])
    assert trace(edits).tolist() == versions[-1]


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ("abc", "must be a list"),
        ([[0, 0, 0, 1]], "an edit is an object"),
        ([edit(0, 0, 0, "secret", "typed")], "holds no text"),
        ([edit(0, 0, 0, 1, "typed", text="secret")], "no fields but"),
        ([edit(0, -1, 0, 1, "typed")], "position must be"),
        ([edit(0, 0, True, 1, "typed")], "deleted must be"),
        ([edit(float("nan"), 0, 0, 1, "typed")], "at_ms"),
        ([edit(10**400, 0, 0, 1, "typed")], "at_ms"),
        ([edit(0, 0, 0, 1, "secret")], "origin must be"),
        ([{"at_ms": 0, "position": 0, "inserted": 5}], "origin must be"),
        ([edit(0, 0, 0, 1, "pasted", source=[0, 0])], "source is a pair"),
        ([edit(0, 0, 0, MAX_TEXT + 1, "pasted")], "500,000"),
        ([edit(0, 0, MAX_TEXT, MAX_TEXT, "pasted")] * 11, "5,000,000"),
        ([None] * (MAX_EDITS + 1), "100,000"),
    ],
)
def test_bad_edits_are_refused_without_quoting_them(edits, cause):
    with pytest.raises(KeygaitError, match=cause) as refusal:
        Sample(press_ms=[0], edits=edits)
    assert "secret" not in str(refusal.value)


def test_sittings_start_where_the_recorder_says_and_after_long_silences():
    sample = Sample(
        press_ms=[100, 300, 9000, 9200, 2 * HOUR],
        sittings=[{"at_ms": 0, "device": "physical"}, {"at_ms": 8000, "device": "touch"}],
    )
    assert [(each.start, each.end, each.device) for each in sample.by_sitting()] == [
        (0, 2, "physical"),
        (2, 4, "touch"),
        (4, 5, "touch"),
    ]
    assert Sample.from_json(sample.to_json()) == sample


@pytest.mark.parametrize("sittings", [3, [{"device": "touch"}], [{"at_ms": 0, "device": "pen"}]])
def test_bad_sittings_are_refused(sittings):
    with pytest.raises(KeygaitError, match="sittings must be"):
        Sample(press_ms=[0], sittings=sittings)
