import numpy as np
import pytest

from keygait import Sample, load_model
from keygait.calibration.measurement import Rate, Tally, rates_at
from keygait.calibration.same_text import comparable
from keygait.model.site import SiteFit
from keygait.research.corpora.table import read_sessions
from keygait.research.protocols.samples import protocol_samples


def test_a_rate_counts_people_not_trials_in_its_interval():
    alike = Rate.of([(np.repeat([0.0, 100.0], 5), np.full(10, 100.0))])
    assert (alike.value, alike.trials) == (0.5, 1000)
    assert alike.low < 0.3 < 0.7 < alike.high
    never = Rate.of([(np.zeros((20, 20)), 1 - np.eye(20))])
    assert (never.value, never.low, never.high) == (0, 0, pytest.approx(3 / 380))
    assert Rate.of([(np.zeros(3), np.zeros(3))]) is None


def test_a_tally_agrees_with_scoring_each_trial(data):
    model = load_model()
    people = [own[:6] for own in read_sessions(data / "aalto_desktop/dev.parquet").values()][:12]
    fmr, owners = rates_at([Tally.of(model.scorer(), list(map(model.embed, people)), [0.2])], 0)

    def passes(enrolment, probes):
        template = model.enrol(enrolment)
        return model.score_matrix([template], probes)[0] >= model.threshold(template, 0.2)

    impostors = [passes(own, other[1:]) for own in people for other in people if other is not own]
    assert fmr.value == pytest.approx(np.mean(impostors))
    assert owners.value == pytest.approx(np.mean([passes(own[:5], own[5:]) for own in people]))


def test_people_at_one_odd_keyboard_get_adapted_scores_and_an_honest_rate(data, tmp_path):
    def odd(sample):
        return Sample.from_arrays(sample.press, sample.press + 50 + sample.holds / 4, sample.codes)

    model, sessions = load_model(), read_sessions(data / "aalto_desktop/dev.parquet")
    people = [model.embed(map(odd, own[:8])) for own in protocol_samples(sessions, 50).values()]
    fit = SiteFit(model)
    fit.add([{None: own} for own in people[:70]], "physical")
    (change,) = fit.changes
    assert change.adapted
    assert change.before.fmr.value > 0.05 > 0.02 > change.after.fmr.value
    fit.model.save(tmp_path / "site")
    site = load_model(tmp_path / "site")
    later, _ = rates_at([Tally.of(site.scorer(), people[70:], [0.01])], 0)
    assert (site.id, 0.004 < later.value < 0.02) == (model.id, True)


def test_typists_of_different_texts_are_not_taken_for_one_anothers_impostors(data):
    def another_text(own, seed):
        order = np.random.default_rng(seed).permutation(14)
        return [Sample(np.cumsum([0, *np.diff(each.press)[order]]), device="touch") for each in own]

    scorer = load_model().scorer("pin")
    sessions = read_sessions(data / "mobikey/all.parquet", "touch", {"text": 0}).values()
    people = [[each for each in own if len(each) == 15][:5] for own in sessions]
    same = comparable([scorer.enrol(own) for own in people])
    differing = comparable([scorer.enrol(another_text(own, n)) for n, own in enumerate(people)])
    assert same.sum() == len(people) * (len(people) - 1)
    assert not differing.any()
