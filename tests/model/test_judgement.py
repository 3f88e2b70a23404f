from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from keygait import KeygaitError, Model, Sample, load_model
from keygait.calibration.calibrated import ScaledScore
from keygait.calibration.fitting import RATES
from keygait.calibration.fusion import Fusion, _deviates, fuse
from keygait.calibration.watch import WatchState
from keygait.research.corpora.table import read_sessions
from tests.typists import typing

RELEASED = Path(__file__).parent.parent / "released" / "bundle-1"


@cache
def released():
    return load_model(RELEASED)


def entry(person, number, label, keystrokes=12):
    sample = typing(person, number, keystrokes)
    return Sample(sample.press, sample.release, fixed_text=label)


def login(person, number):
    email, password = entry(person, number, "email", 20), entry(person, 100 + number, "password")
    return Sample(
        [*email.press, *password.press + 9000],
        [*email.release, *password.release + 9000],
        fixed_text=["email"] * 20 + ["password"] * 12,
    )


def judge(model, template, sample, fmr=0.01):
    parts = template if isinstance(template, dict) else {None: template}
    return model.judge(parts, model.keep([sample])[0], fmr)


@pytest.mark.parametrize("parts", [1, 2, 3])
def test_impostors_pass_as_rarely_whatever_parts_are_fused(parts):
    random, levels = np.random.default_rng(0), 2 * _deviates(*RATES) - 3
    fusion, scale = Fusion(correlation=0.6), ScaledScore(0.0, RATES, 5 * _deviates(*RATES) + 1)
    common, own = random.normal(size=(4000, 1)), random.normal(size=(4000, parts))
    scores = 2 * (0.6**0.5 * common + 0.4**0.5 * own) - 3
    fused = [
        fuse(
            [ScaledScore(s, RATES, levels) for s in row], [20, 8, 12][:parts], scale, fusion, False
        )
        for row in scores
    ]
    assert np.mean(np.array(fused) >= scale.threshold(0.05)) == pytest.approx(0.05, abs=0.01)


def test_the_threshold_never_depends_on_which_fields_were_typed():
    model = load_model()
    template = model.enrol([login(0, number) for number in range(5)])
    whole = login(0, 9)
    judged = [judge(model, template, probe) for probe in (whole, whole[:20], whole[20:])]
    assert {each.threshold for each in judged} == {model.threshold(template)}
    assert judged[0].score == pytest.approx(model.score(template, whole))
    assert len({each.score for each in judged}) == 3


def test_enrolling_a_password_leaves_the_scores_of_free_typing_alone():
    model, prose = load_model(), [typing(0, number) for number in range(5)]
    both = model.enrol([*prose, entry(0, 0, "password")])
    assert judge(model, both, typing(0, 9)) == judge(model, model.enrol(prose), typing(0, 9))


def test_an_entry_of_another_length_or_label_is_never_scored():
    model = load_model()
    template = model.enrol([entry(0, number, "password") for number in range(3)])
    for probe, code in [
        (entry(0, 9, "password", 13), "misaligned"),
        (entry(0, 9, "pin"), "not_enrolled"),
        (typing(0, 9), "not_enrolled"),
    ]:
        judged = judge(model, template, probe)
        assert (judged.score, judged.threshold, judged.fault.code) == (None, None, code)
        assert model.score(template, probe) == -np.inf


def test_a_bundle_without_thresholds_for_fixed_text_scores_it_but_does_not_decide():
    template = released().enrol([entry(0, 0, "password")])
    judged = judge(released(), template, entry(0, 1, "password"))
    assert (np.isfinite(judged.score), judged.fault.code) == (True, "uncalibrated")


def test_a_low_score_without_the_enrolled_holds_is_inconclusive_but_counts_as_a_failure():
    template, stranger = released().enrol([typing(44, n) for n in range(5)]), typing(56, 0)
    judged = judge(released(), template, Sample(stranger.press))
    assert (judged.fault.code, judged.threshold, judged.failed) == ("missing_holds", None, True)
    assert judge(released(), template, stranger).fault is None


@pytest.mark.parametrize("model", [released, load_model], ids=["format-1", "bundled"])
def test_the_lowest_rate_is_accepted_and_answered_with_the_one_that_the_data_back(model):
    template = model().enrol([typing(0, 0)])
    rates = [judge(model(), template, typing(0, 1), fmr).fmr for fmr in (0.001, 0.0001)]
    assert rates == [0.001, 0.0002]


def test_a_bundles_own_constants_decide_its_scores(tmp_path):
    bundle, probe = released().bundle, typing(0, 9, 20)
    calibration = bundle.calibrations["physical"]
    changes = [
        {"crowd": calibration.crowd.model_copy(update={"strangeness": 2.0, "familiar": 0.9})},
        {"lengths": calibration.lengths.model_copy(update={"usual": 30})},
    ]
    bundles = [bundle, bundle.with_manifest(prior_weight=5.0)] + [
        replace(bundle, calibrations={"physical": calibration.model_copy(update=change)})
        for change in changes
    ]
    models = [Model.from_bytes(each.to_bytes()) for each in bundles]
    assert len({model.score(model.enrol([typing(0, 0)]), probe) for model in models}) == 4


def test_stored_bytes_of_a_later_format_are_refused():
    scorer = released().scorer()
    (kept,) = scorer.keep([typing(0, 0)])
    for load, thing in [
        (scorer.load_kept, kept),
        (scorer.load_pooled, scorer.pool([kept])),
        (WatchState.from_bytes, WatchState()),
    ]:
        assert load(thing.to_bytes()).to_bytes() == thing.to_bytes()
        with pytest.raises(KeygaitError, match="later release"):
            load(b"\x09" + thing.to_bytes()[1:])


def test_a_second_keyboard_matches_once_it_is_enrolled(data):
    def elsewhere(sample):
        return Sample.from_arrays(sample.press, sample.release + 50, sample.codes)

    model = load_model()
    people = list(read_sessions(data / "aalto_desktop/dev.parquet").values())
    count = len(people)
    probes = [own[-1] for own in people] + [elsewhere(own[-1]) for own in people]
    rates = []
    for second in (0, 3):
        templates = [model.enrol([*own[:9], *map(elsewhere, own[9:][:second])]) for own in people]
        thresholds = [[model.threshold(template)] for template in templates]
        passed = (model.score_matrix(templates, probes) >= thresholds).reshape(count, 2, count)
        rates.append(
            (
                *passed.diagonal(axis1=0, axis2=2).mean(1),
                passed[:, 0][~np.eye(count, dtype=bool)].mean(),
            )
        )
    (_, unenrolled, fmr_before), (first, second, fmr_after) = rates
    assert unenrolled < 0.5 < 0.85 < min(first, second)
    assert fmr_after <= fmr_before + 0.003
