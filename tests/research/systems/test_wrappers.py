"""Normalisation, calibration and fusion, around systems whose accesses are plain numbers."""

import numpy as np
import pytest

from keygait import KeygaitError, metrics
from keygait.research.protocols.runner import run_trials
from keygait.research.protocols.trials import make_trials
from keygait.research.systems import System
from keygait.research.systems.wrappers.fused import Fused
from keygait.research.systems.wrappers.normalised import Normalised


class Along(System):
    def __init__(self, axis=0):
        self.axis = axis

    def enrol(self, accesses):
        return np.mean(accesses, axis=0)[self.axis]

    def score(self, template, access):
        return -abs(template - access[self.axis])


def points(group, count):
    rng = np.random.default_rng(list(group.encode()))
    return {
        f"{group}{i}": list(rng.normal(0, 3, 2) + rng.normal(size=(8, 2))) for i in range(count)
    }


COHORT = points("cohort", 7)


def standard(score, others, top):
    kept = sorted(others)[-(top or len(others)) :]
    return (score - np.mean(kept)) / np.std(kept)


@pytest.mark.parametrize("top", [None, 3])
@pytest.mark.parametrize("method", ["z", "t", "zt", "s"])
def test_each_norm_matches_its_definition(method, top):
    inner, own = Along(), points("test", 1)["test0"]
    template, probe = inner.enrol(own[:5]), own[-1]
    models = {name: inner.enrol(accesses[:5]) for name, accesses in COHORT.items()}

    def z(model, but=None):
        others = [inner.score(model, a[-1]) for name, a in COHORT.items() if name != but]
        return standard(inner.score(model, probe), others, top)

    t = standard(
        inner.score(template, probe), [inner.score(m, probe) for m in models.values()], top
    )
    zt = standard(z(template), [z(model, but=name) for name, model in models.items()], top)
    expected = {"z": z(template), "t": t, "zt": zt, "s": (z(template) + t) / 2}[method]
    system = Normalised(inner, COHORT, method, top)
    system.fit({})
    assert system.score(system.enrol(own[:5]), probe) == pytest.approx(expected)


def test_crowd_norm_only_ever_lowers_a_score():
    inner = Along()
    models = {name: inner.enrol(accesses[:5]) for name, accesses in COHORT.items()}

    def crowding(probe, but=None):
        scores = [inner.score(model, probe) for name, model in models.items() if name != but]
        return np.mean(sorted(scores)[-3:])

    floor = np.quantile([crowding(own[-1], but=name) for name, own in COHORT.items()], 2 / 3)
    system = Normalised(inner, COHORT, "crowd", top=3)
    system.fit({})
    ordinary, strange = np.zeros(2), np.full(2, 50.0)
    template = system.enrol([ordinary])
    assert system.score(template, ordinary) == pytest.approx(floor - crowding(ordinary))
    assert system.score(template, ordinary) < 0
    assert system.score(template, strange) == -50
    assert system.score(system.enrol([strange]), strange) < -20


def test_calibration_makes_likelihood_ratios_and_fusion_beats_its_parts():
    dev, test = (make_trials(points(group, 40), 5, 3) for group in ("dev", "test"))

    def scores(system):
        system.fit({})
        return run_trials(system, test).split(test)

    raw, calibrated = scores(Along()), scores(Fused([Along()], dev))
    assert metrics.eer(*calibrated) == pytest.approx(metrics.eer(*raw))
    assert metrics.cllr(*calibrated) < metrics.min_cllr(*raw) + 0.06 < metrics.cllr(*raw)
    fused = scores(Fused([Along(0), Along(1)], dev))
    assert metrics.eer(*fused) < min(metrics.eer(*raw), metrics.eer(*scores(Along(1)))) - 0.03


@pytest.mark.parametrize(
    "system", [Normalised(Along(), COHORT), Fused([Along()], make_trials(COHORT, 5, 3))]
)
def test_a_wrappers_people_may_not_be_in_the_background(system):
    with pytest.raises(KeygaitError, match="must not overlap"):
        system.fit(points("cohort", 1))


def test_a_tiny_cohort_is_refused():
    with pytest.raises(KeygaitError, match="a cohort needs 3 people"):
        Normalised(Along(), points("cohort", 2))
