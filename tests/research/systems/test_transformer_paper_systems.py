import numpy as np
import pytest

from keygait import KeygaitError, Sample, metrics
from keygait.research.systems.registry import build_system
from tests.populations import small_trials, typists
from tests.toy_models import uncalibrated_model

SETTINGS = {
    "pohmm": {"rounds": 5},
    "digraph-svm": {},
    "embedding-svm": {},
    "cnn-rnn": {"steps": 40, "length": 30, "tuned": False},
}


def score(system):
    trials = small_trials()
    system.fit(typists(100, 20))
    templates = [system.enrol(own) for own in trials.enrolments]
    return templates, system.score_matrix(templates, trials.probes)


@pytest.mark.parametrize("name", SETTINGS)
def test_a_system_beats_chance_and_scores_each_trial_alone(name, tmp_path):
    uncalibrated_model().save(tmp_path)
    bundle = {"bundle": tmp_path} if name == "embedding-svm" else {}
    system, trials = build_system(name, SETTINGS[name] | bundle), small_trials()
    templates, scores = score(system)
    assert metrics.eer(*trials.split(scores)) < 0.35
    assert system.score(templates[2], trials.probes[4]) == pytest.approx(scores[2, 4], abs=1e-4)
    bare = Sample(press_ms=[0])
    assert np.isfinite(system.score(system.enrol([bare]), bare))


def test_training_beats_the_untrained_weights():
    trained, untrained = (
        metrics.eer(*small_trials().split(score(build_system("cnn-rnn", settings))[1]))
        for settings in (SETTINGS["cnn-rnn"], SETTINGS["cnn-rnn"] | {"steps": 0})
    )
    assert trained < untrained - 0.05


@pytest.mark.parametrize(("missing", "filled"), [("tempo", 1), ("zero", 0)])
def test_digraphs_are_standardised_log_means(missing, filled):
    def typed(first, second, third):
        return Sample(press_ms=np.cumsum([0, first, second, third]), keys=[65, 66, 65, 66])

    system = build_system("digraph-svm", {"missing": missing})
    system.fit({"a": [typed(50, 100, 150)], "b": [typed(400, 900, 400)]})
    vectors = system.vectors([typed(200, 100, 200), typed(400, 1, 1)[:2]])
    np.testing.assert_allclose(vectors, [[0, -1], [1, filled]], atol=1e-9)


@pytest.mark.parametrize("name", ["pohmm", "typenet"])
def test_too_few_background_people_are_refused(name):
    with pytest.raises(KeygaitError, match="background people"):
        build_system(name).fit(typists(100, 1))
