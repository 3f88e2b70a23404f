import json
import re
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import keygait
from examples.make_typists import GUEST, OWNER
from keygait import KeygaitError, Model, Sample, Verifier
from keygait.research.corpora.table import read_sessions
from keygait.research.protocols.recording import presses_only, without_keys
from keygait.review.detect.copies import copied_from
from keygait.review.detect.yardsticks import yardstick_of
from tests.review.recordings import joined, retimed
from tests.typists import document, typing

THIRD = 0
A_DAY_MS = 86_400_000
KNOWN = [typing(OWNER, number, 250) for number in range(4)]
HONEST = document((OWNER, 1200))
SHARED = document((OWNER, 500), (GUEST, 300), (OWNER, 400))


def decisions(report):
    return [stretch.decision for stretch in report.stretches]


@pytest.mark.parametrize(
    "imports",
    [
        "import keygait; review = keygait.review",
        "import keygait.review.report.pages; review = keygait.review",
        "from keygait import Verifier, review",
        "from keygait.review import review",
    ],
)
def test_review_can_be_called_whatever_was_imported_first(imports):
    code = f"{imports}; import keygait as k; print(review(k.Sample([0, 90])).decision)"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("inconclusive\n", "")


def test_an_honest_document_is_one_matching_stretch():
    report = keygait.review(HONEST, known=KNOWN)
    assert (report.decision, report.flagged, report.changes) == ("match", False, [])
    assert report
    assert [(each.start, each.end, each.scripted) for each in report.stretches] == [
        (0, 1200, False)
    ]


def test_another_persons_document_is_no_match_and_has_no_change():
    report = keygait.review(document((GUEST, 1200)), known=KNOWN)
    assert (report.decision, report.flagged, report.changes) == ("no_match", True, [])
    assert not report


@pytest.mark.parametrize("recorded", [lambda sample: sample, without_keys])
def test_a_passage_by_someone_else_is_found_and_placed(recorded):
    report = keygait.review(recorded(SHARED), known=map(recorded, KNOWN))
    assert report.decision == "no_match"
    assert decisions(report) == ["match", "no_match", "match"]
    assert report.changes == pytest.approx([500, 800], abs=25)
    assert report.changes == [each.end for each in report.stretches[:-1]]


def test_any_number_of_typists_are_told_apart_with_nobody_known():
    turns = [OWNER, GUEST, THIRD, OWNER, GUEST, OWNER, THIRD]
    report = keygait.review(document(*((person, 310) for person in turns)))
    assert (report.decision, report.code, report.flagged) == ("inconclusive", "nobody_known", True)
    assert [each.typist for each in report.stretches] == [0, 1, 2, 0, 1, 0, 2]
    assert report.changes == pytest.approx(range(310, 2170, 310), abs=25)


def test_pauses_tiredness_and_editing_are_not_another_typist():
    gaps = np.diff(HONEST.press, prepend=0) * np.linspace(1, 1.25, len(HONEST))
    gaps[[300, 900]] = 45_000, 8 * 3_600_000
    tired = retimed(HONEST, gaps)
    rubbing_out = Sample(np.arange(200) * 140.0, np.arange(200) * 140.0 + 40, [8, 37] * 100)
    report = keygait.review(joined(tired[:600], rubbing_out, tired[600:]), known=KNOWN)
    assert (report.decision, report.changes, report.scripted) == ("match", [], False)
    assert [(each.keystroke, each.duration_ms) for each in report.pauses] == [
        (300, 45_000),
        (1100, 8 * 3_600_000),
    ]


@pytest.mark.parametrize("keys", [[32], [65, 83, 68, 70], [*range(65, 91), *range(90, 64, -1)]])
def test_filler_is_not_another_typist(keys):
    press = np.random.default_rng(0).lognormal(5.8, 0.5, 300).cumsum()
    report = keygait.review(joined(HONEST, Sample(press, press + 170, np.resize(keys, 300))), KNOWN)
    assert (report.decision, report.changes) == ("match", [])
    assert report.judged_keystrokes == pytest.approx(1200, abs=30)


def test_losing_key_codes_midway_is_not_another_typist():
    assert not keygait.review(joined(HONEST[:600], without_keys(HONEST[600:]))).changes


def test_a_poorer_recording_than_the_known_one_is_not_flagged():
    assert not keygait.review(presses_only(HONEST), known=KNOWN).flagged


@pytest.mark.parametrize(
    ("typed", "known", "code"),
    [
        (HONEST[:1], KNOWN, "too_short"),
        (document((GUEST, 150)), KNOWN, "too_short"),
        (HONEST, KNOWN[0][:30], "too_short"),
        (HONEST, [], "nobody_known"),
        (HONEST, [Sample(KNOWN[0].press / 1000)], "wrong_unit"),
        (HONEST, [typing(OWNER, 0, 250, "touch")], "not_enrolled"),
        (Sample(HONEST.press / 1000), KNOWN, "wrong_unit"),
        (typing(OWNER, 9, 600, "touch"), None, "uncalibrated"),
    ],
)
def test_what_cannot_be_judged_is_inconclusive_and_says_why(typed, known, code):
    report = keygait.review(typed, known=known)
    assert (report.decision, report.code, report.flagged) == ("inconclusive", code, False)
    assert decisions(report) == ["inconclusive"]


def test_known_typing_in_the_document_is_named_as_a_copy():
    for typed in (KNOWN[0], joined(HONEST[:500], KNOWN[1][20:220], HONEST[500:])):
        report = keygait.review(typed, known=KNOWN)
        assert (report.decision, report.code) == ("inconclusive", "replay")
        assert report.stretches[0].copied
    assert [(each.start, each.end) for each in report.copies] == [(500, 700)]


def test_a_copy_does_not_hide_another_typist():
    report = keygait.review(joined(*KNOWN, document((GUEST, 300))), known=KNOWN)
    assert report.decision == "no_match"


def test_a_blurred_copy_without_keys_is_still_found():
    blurred = Sample(KNOWN[2].press + np.random.default_rng(0).uniform(-4, 4, 250))
    assert copied_from(blurred, KNOWN).all()
    assert not copied_from(HONEST, KNOWN).any()


def test_a_scripted_passage_is_marked_where_it_is():
    random = np.random.default_rng(0)
    script = retimed(HONEST[:400], random.uniform(250, 450, 400), random.uniform(150, 200, 400))
    report = keygait.review(joined(HONEST[:600], script), known=KNOWN)
    assert [each.scripted for each in report.stretches] == [False, True]
    assert [each.start for each in report.scripts] == pytest.approx([600], abs=50)


def test_a_metronome_is_named_although_it_cannot_be_judged():
    report = keygait.review(Sample(np.arange(600) * 100), known=KNOWN)
    assert (report.decision, report.stretches[0].scripted) == ("inconclusive", True)
    assert "fixed delays" in report.reason


def test_pastes_are_placed_and_flag_nothing():
    pastes = [(-5000, 12), (HONEST.press[99] + 1, 200)]
    report = keygait.review(
        Sample(HONEST.press, HONEST.release, HONEST.codes, pastes=pastes), KNOWN
    )
    assert [(each.keystroke, each.characters) for each in report.pastes] == [(0, 12), (100, 200)]
    assert report.decision == "match"


def test_the_verifier_gives_the_same_report_every_time_and_stores_nothing():
    with Verifier("sqlite://", clock=lambda: 1e9) as verifier:
        verifier.enrol("writer", KNOWN)
        before = verifier.export("writer")
        reports = [verifier.review("writer", SHARED) for _ in range(8)]
        assert verifier.export("writer") == before
        assert verifier.review("writer", KNOWN[0]).code == "replay"
        assert verifier.review("stranger", SHARED).changes == keygait.review(SHARED).changes
    assert all(each == reports[0] for each in reports)
    assert reports[0].changes == keygait.review(SHARED, KNOWN).changes
    assert json.loads(reports[0].to_json()) == reports[0].to_dict()


def test_a_bundle_with_no_calibration_for_reviews_still_answers():
    bundle = keygait.load_model().bundle
    others = {name: each for name, each in bundle.documents.items() if name != "typists"}
    plain = Model(bundle.with_manifest(documents=others, model_id="another"))
    assert keygait.review(HONEST, KNOWN, model=plain).decision == "match"
    assert decisions(keygait.review(SHARED, KNOWN, model=plain)) == ["match", "no_match", "match"]
    raw = Model(replace(plain.bundle, calibrations={}, cohorts={}))
    assert keygait.review(HONEST, KNOWN, model=raw).code == "uncalibrated"
    report = keygait.review(SHARED, KNOWN, model=raw)
    assert decisions(report) == ["inconclusive", "no_match", "inconclusive"]


@pytest.mark.parametrize(
    "arguments",
    [
        *({"false_flags": rate} for rate in (0, 1e-9, 0.9, float("nan"), True, "0.01")),
        {"fmr": 0},
        {"fmr": 1e-9},
        {"known": "earlier.json"},
        {"known": 3},
        {"document": [HONEST]},
        {"model": 3},
    ],
)
def test_bad_arguments_are_refused_by_name(arguments):
    with pytest.raises(KeygaitError, match=next(iter(arguments))):
        keygait.review(**{"document": HONEST, **arguments})


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.floats(0, 1e10) | st.integers(0, 400), min_size=1, max_size=12),
    st.integers(1, 40),
    st.lists(st.tuples(st.floats(-1e10, 1e12), st.integers(1, 10**6)), max_size=3),
)
def test_any_document_gets_a_report_whose_stretches_cover_it(gaps, repeats, pastes):
    typed = Sample(np.cumsum(gaps * repeats, dtype=float), pastes=pastes)
    report = keygait.review(typed, known=KNOWN[0])
    assert [0, *report.changes, len(typed)] == [0, *(each.end for each in report.stretches)]
    assert not re.search(r"\b(nan|inf)\b", report.to_html())


def test_real_essays_are_rarely_flagged_and_real_splices_are_found(data: Path):
    everyone = read_sessions(data / "klicke" / "dev.parquet").values()
    essays = [own[0] for own in everyone if len(own[0]) >= 2400][:40]
    honest = [keygait.review(each[-1200:], each[:1200]).flagged for each in essays]
    pairs = pairwise(essays)
    found = [keygait.review(joined(a[-600:], b[-600:]), a[:1200]).flagged for a, b in pairs]
    assert sum(honest) <= 2
    assert sum(found) >= 35


def test_known_typing_does_not_merge_the_other_typists(data: Path):
    everyone = read_sessions(data / "klicke" / "dev.parquet").values()
    essays = [own[0] for own in everyone if len(own[0]) >= 2400][:30]
    trios = [essays[first : first + 3] for first in range(0, 30, 3)]
    reports = [keygait.review(joined(*(e[-600:] for e in trio)), trio[0][:1200]) for trio in trios]
    assert sum(len(report.stretches) == 3 for report in reports) >= 8


def test_a_passage_without_holds_does_not_excuse_another_typist():
    other = document((GUEST, 1200))
    holds = np.where(np.arange(1200) // 100 == 6, np.nan, other.holds)
    typed = retimed(other, np.diff(other.press, prepend=0), holds)
    assert keygait.review(typed, known=KNOWN).decision == "no_match"


def test_a_long_scripted_passage_does_not_make_a_document_touch_typing():
    press = np.cumsum(np.random.default_rng(0).uniform(80, 220, 1300))
    script = Sample(press, press + 2, document((OWNER, 1300)).codes)
    report = keygait.review(joined(document((GUEST, 1200)), script), known=KNOWN)
    assert (report.stretches[0].decision, report.scripted) == ("no_match", True)


def test_a_network_of_fixed_length_reads_all_the_known_typing():
    assert keygait.review(HONEST, known=KNOWN, model="transformer").known_keystrokes == 1000


def test_the_report_gives_the_rate_that_the_calibration_backs():
    assert keygait.review(HONEST, known=KNOWN, fmr=0.0001).fmr == 0.0002


def test_a_change_at_the_start_of_a_sitting_says_so():
    report = keygait.review(joined(HONEST, document((GUEST, 600)), pause_ms=A_DAY_MS), KNOWN)
    assert (report.changes, decisions(report)) == ([1200], ["match", "no_match"])
    assert [each.starts_sitting for each in report.stretches] == [False, True]
    assert not any(each.starts_sitting for each in keygait.review(SHARED, KNOWN).stretches)


def test_another_days_pace_is_not_another_typist():
    later = typing(OWNER, 8, 900)
    later = retimed(later, np.diff(later.press, prepend=0) * 1.15, later.holds + 10)
    typed = joined(HONEST, later, pause_ms=A_DAY_MS)
    assert keygait.review(typed, KNOWN).decision == "match"
    assert not keygait.review(typed).flagged


def test_a_sitting_on_a_phone_is_judged_apart():
    typed = joined(HONEST, presses_only(document((GUEST, 500))), pause_ms=A_DAY_MS)
    sittings = [(0, "physical"), (typed.press[1200], "touch")]
    typed = Sample.from_arrays(typed.press, typed.release, typed.codes, sittings=sittings)
    report = keygait.review(typed, KNOWN)
    assert (report.code, report.flagged, report.changes) == ("other_device", False, [])
    assert [(s.start, s.decision) for s in report.stretches] == [
        (0, "match"),
        (1200, "inconclusive"),
    ]


@pytest.mark.parametrize("jitter_ms", [0, 1, 2])
def test_the_verifier_finds_enrolled_typing_under_jitter_but_not_verified_typing(jitter_ms):
    def blurred(sample):
        noise = np.random.default_rng(0).uniform(-jitter_ms, jitter_ms, len(sample))
        return Sample.from_arrays(sample.press + noise, sample.release + noise, sample.codes)

    with Verifier("sqlite://") as verifier:
        verifier.enrol("writer", KNOWN)
        assert verifier.verify("writer", HONEST)
        assert verifier.review("writer", blurred(HONEST)).decision == "match"
        assert verifier.review("writer", blurred(joined(*KNOWN))).code == "replay"
        report = verifier.review("writer", blurred(joined(HONEST[:500], KNOWN[1], HONEST[500:])))
    assert report.code == "replay"
    assert [(each.start, each.end) for each in report.copies] == [(500, 750)]


def test_a_language_of_short_syllables_is_not_filler():
    words = "nha cua chung toi nam trong mot con ngo nho canh truong hoc trong thanh pho nhung "
    words += "chung toi thuong khong o nha trong nhung ngay nang nong cua thang sau hang nam "
    keys = np.resize([ord(each) for each in words.upper()], len(HONEST))
    report = keygait.review(Sample.from_arrays(HONEST.press, HONEST.release, keys))
    assert report.judged_keystrokes > 0.95 * len(HONEST)


@pytest.mark.parametrize("bundle", ["bundle-1", "bundle-2"])
def test_people_under_a_released_bundle_are_still_reviewed(bundle):
    with Verifier("sqlite://", Path(__file__).parent.parent / "released" / bundle) as verifier:
        assert yardstick_of(verifier.model, "physical", "full")
        verifier.enrol("writer", KNOWN)
        assert verifier.review("writer", HONEST).decision == "match"
        assert decisions(verifier.review("writer", SHARED)) == ["match", "no_match", "match"]


def test_heavy_jitter_at_one_keyboard_does_not_make_other_people_match(data):
    visits = read_sessions(data / "neuroqwerty/all.parquet").values()
    people = [own[0] for own in visits if len(own) == 1 and len(own[0]) >= 1200][:25]
    random = np.random.default_rng(0)

    def late(sample):
        press, release = np.array([sample.press, sample.release]) + random.exponential(40, (2, 600))
        return Sample.from_arrays(press, release, sample.codes)

    known, typed = [late(each[:600]) for each in people], [late(each[-600:]) for each in people]
    matches = [
        [bool(keygait.review(each, known[place - step])) for place, each in enumerate(typed)]
        for step in range(5)
    ]
    assert np.mean(matches[0]) >= 0.9
    assert np.mean(matches[1:]) <= 0.02
