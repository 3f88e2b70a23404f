"""Classes of simulated typists."""

import numpy as np
import pytest

import keygait
from keygait import KeygaitError, Sample
from keygait.research.protocols.recording import without_keys
from tests.review.recordings import joined, on_touch
from tests.typists import document, typing

NAMES = [str(person) for person in range(24)]
GHOST, OTHER_GHOST = 56, 44


def essay(person, number=1, keystrokes=600):
    return typing(int(person), number, keystrokes)


def flagged(term):
    return {(n, at) for n, own in term.reports.items() for at, r in enumerate(own) if r.flagged}


@pytest.fixture(scope="module")
def steps():
    return []


@pytest.fixture(scope="module")
def term(steps):
    known = {name: [essay(name, 0)] for name in NAMES}
    documents = {name: [essay(name)] for name in NAMES}
    for number, name in enumerate("123"):
        documents[name].append(essay(GHOST, number))
    documents["4"].append(joined(essay(4, 2, 400), essay(30, 2, 250), essay(4, 3, 400)))
    for number, name in enumerate("56"):
        known[name] = [essay(OTHER_GHOST, number)]
        documents[name] = [essay(OTHER_GHOST, 2 + number)]
    known["7"].append(essay(31))
    documents["8"].append(
        Sample(edits=[{"at_ms": 0, "position": 0, "inserted": 9, "origin": "pasted"}])
    )
    documents["absent"] = []
    return keygait.review_class(documents, known, progress=lambda *each: steps.append(each))


def test_only_the_dishonest_documents_are_flagged(term):
    assert flagged(term) == {("1", 1), ("2", 1), ("3", 1), ("4", 1)}
    assert all(r.flagged == ((r.strength or 0) > 0) for own in term.reports.values() for r in own)
    assert [each.decision for each in term.reports["4"][1].stretches][1] == "no_match"
    assert (term.reports["8"][1].code, term.reports["absent"]) == ("too_short", [])
    assert sum(bool(term.reports[name][0]) for name in NAMES) >= 22


def test_ghost_writers_are_linked_even_where_they_typed_the_known_sample(term):
    assert sorted((link.documents, link.known) for link in term.links) == [
        ([("1", 1), ("2", 1), ("3", 1)], []),
        ([("5", 0), ("6", 0)], ["5", "6"]),
    ]


def test_a_report_says_what_it_was_compared_with(term):
    basis = term.reports["1"][1].compared_with
    assert (basis.supervised_keystrokes, basis.other_documents) == (600, 1)
    assert (basis.classmates, basis.levels) == (23, "class")
    assert term.reports["1"][0].compared_with.other_documents == 0
    assert [n for n in NAMES if term.reports[n][0].compared_with.two_typists_known] == ["7"]


def test_progress_counts_up_to_its_total(term, steps):
    assert steps == [(done, len(steps)) for done in range(1, len(steps) + 1)]


def test_supervised_typing_outranks_any_number_of_bought_essays():
    documents = {"a": [essay(0), *(essay(GHOST, number) for number in range(4))]}
    term = keygait.review_class(documents, {"a": essay(0, 0)})
    assert [each.decision for each in term.reports["a"]] == ["match", *["no_match"] * 4]
    assert term.reports["a"][0].compared_with.levels == "bundle"


def test_with_nothing_supervised_most_of_the_work_decides_and_never_gives_a_match():
    term = keygait.review_class(
        {"a": [essay(0, 0), essay(GHOST), essay(0, 1)], "b": [essay(1), essay(OTHER_GHOST)]}
    )
    assert flagged(term) == {("a", 1), ("b", 0), ("b", 1)}
    assert term.reports["a"][0].code == "nobody_known"


def test_a_single_review_is_the_class_of_one():
    typed, known = document((0, 500), (GHOST, 300)), essay(0, 7)
    term = keygait.review_class({"a": typed}, {"a": known})
    assert term.reports["a"][0].stretches == keygait.review(typed, known).stretches


def test_touch_typing_is_reviewed_once_a_class_has_enough_of_it():
    known = {name: on_touch(essay(name, 0)) for name in NAMES}
    documents = {name: on_touch(essay(name)) for name in NAMES} | {"1": on_touch(essay(GHOST))}
    few = keygait.review_class({name: documents[name] for name in NAMES[:5]}, known)
    assert {own[0].code for own in few.reports.values()} == {"uncalibrated"}
    term = keygait.review_class(documents, known)
    assert flagged(term) == {("1", 0)}
    assert sum(bool(own[0]) for own in term.reports.values()) >= 18


def test_touch_typing_is_reviewed_once_a_store_has_enough_of_it():
    with keygait.Verifier("sqlite://") as verifier:
        for name in NAMES[:16]:
            verifier.enrol(name, [on_touch(essay(name, number, 100)) for number in range(6)])
        verifier.calibrate()
        own, other = (verifier.review("0", on_touch(essay(who, 9))) for who in (0, GHOST))
    assert (own.decision, own.compared_with.levels) == ("match", "borrowed")
    assert other.decision == "no_match"


def test_masked_keys_count_as_no_keys():
    def masked(sample):
        letters = (sample.codes >= 65) & (sample.codes <= 90)
        return Sample.from_arrays(sample.press, sample.release, np.where(letters, 88, sample.codes))

    hidden, absent = (
        [keygait.review(recorded(essay(n)), recorded(essay(0, 0))).decision for n in NAMES[:12]]
        for recorded in (masked, without_keys)
    )
    assert hidden == absent
    assert hidden[0] == "match"
    assert hidden.count("no_match") >= 8


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"documents": [essay(0)]}, "documents"),
        ({"documents": {"a": "essay.json"}}, "documents"),
        ({"documents": {1: [essay(0)]}}, "documents"),
        ({"documents": {}, "known": [essay(0)]}, "known"),
        ({"documents": {}, "false_links": 0}, "false_links"),
    ],
)
def test_bad_arguments_are_refused_by_name(arguments, named):
    with pytest.raises(KeygaitError, match=named):
        keygait.review_class(**arguments)
