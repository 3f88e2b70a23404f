import numpy as np

from keygait import metrics
from keygait.research.protocols.trials import make_trials
from keygait.research.reports.study_figures import significance
from keygait.research.study.outcome import Outcome


def test_the_strip_says_which_system_is_better_and_only_when_it_is():
    trials = make_trials({str(person): range(10) for person in range(20)}, enrol=5)
    noise = trials.split(np.random.default_rng(0).normal(size=trials.genuine.shape))
    outcomes = {
        name: Outcome(noise[0] + gap, noise[1], facts=None)
        for name, gap in {"good": 3, "twin": 3.001, "poor": 1}.items()
    }
    curves = {
        name: metrics.epc(*(own.genuine, own.impostor) * 2, [0.3, 0.5, 0.7])
        for name, own in outcomes.items()
    }
    for pair, sign in {("good", "poor"): -1, ("poor", "good"): 1, ("good", "twin"): 0}.items():
        assert significance([pair], outcomes, curves, trials).tolist() == [[sign] * 3]
