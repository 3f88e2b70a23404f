import numpy as np

from keygait.research.protocols.runner import run_trials
from keygait.research.study.outcome import Outcome
from keygait.research.systems import System
from keygait.research.systems.wrappers.fused import Fused
from tests.populations import small_trials, speakers


class Spread(System):
    """Fails on accesses that start low in its `column`."""

    def __init__(self, column):
        self.column = column

    def enrol(self, accesses):
        return np.vstack(accesses)[:, self.column].std()

    def score(self, template, access):
        values = access[:, self.column]
        return -abs(template - values.std()) if values[0] > np.quantile(values, 0.1) else np.nan


def test_fusing_saved_scores_gives_what_running_the_fusion_does():
    dev, test = small_trials(speakers), small_trials(speakers, first=8)
    systems = [Spread(0), Spread(1)]
    parts = [[Outcome.of_run(run_trials(s, t), t, 0) for s in systems] for t in (dev, test)]
    saved = Outcome.of_fusion(Fused(systems, dev), *parts)
    fused = Fused(systems, dev)
    fused.fit({})
    run = run_trials(fused, test)
    np.testing.assert_allclose(saved.genuine, run.split(test)[0])
    np.testing.assert_allclose(saved.impostor, run.split(test)[1])
    assert saved.failed_trials == run.failed_trials(test) > parts[1][0].failed_trials
    assert saved.facts.failures == run.failures
