import numpy as np

from keygait.research.paper.leakage.prediction import held_out_auc


def test_chance_is_inside_the_interval_when_embeddings_say_nothing():
    rng = np.random.default_rng(0)
    # With more dimensions than people, a classifier tested on its own people would be perfect.
    found = [held_out_auc(rng.normal(size=(30, 40)), np.repeat(["a", "b"], 15)) for _ in range(20)]
    assert abs(np.mean([auc.value for auc in found]) - 0.5) < 0.1
    assert sum(auc.low < 0.5 < auc.high for auc in found) >= 18


def test_a_perfect_prediction_is_less_sure_on_fewer_people():
    def auc(each):
        groups = np.repeat(["a", "b", "c"], each)
        return held_out_auc((groups[:, None] == np.unique(groups)).astype(np.float32), groups)

    assert auc(5).value == auc(100).value == 1
    assert auc(5).low < 0.7 < 0.95 < auc(100).low
