import numpy as np
import pytest

from keygait import KeygaitError, load_model
from keygait.research.protocols.runner import run_trials
from keygait.research.systems import build_system
from keygait.research.systems.registry import SYSTEMS
from tests.populations import small_trials, typists
from tests.toy_models import toy_model, uncalibrated_model

OWN = """
from keygait.research.systems import System

class Half(System):
    def enrol(self, accesses): ...

class Whole(Half):
    def __init__(self, size: int = 1):
        self.share = 1 / size
    def score(self, template, access): ...
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own.py").write_text(OWN)
    (tmp_path / "broken.py").write_text("import not_installed")
    return tmp_path / "own.py"


@pytest.mark.parametrize("name", SYSTEMS)
def test_every_listed_system_builds_and_checks_its_settings(name):
    build_system(name)
    with pytest.raises(KeygaitError, match="has no setting 'colour'; it takes"):
        build_system(name, {"colour": 1})


@pytest.mark.parametrize("name", ["own.py:Whole", "own:Whole"])
def test_a_users_system_takes_settings_and_notices_edits(own, name):
    system = build_system(name, {"size": 4})
    assert system.share == 0.25
    own.write_text(OWN + "# edited")
    assert build_system(name).revision != system.revision


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("gmm_map", {}, "Did you mean gmm-map"),
        ("", {}, "unknown system"),
        ("runs/absent", {}, "no bundle at runs/absent"),
        ("gmm-map", {"gaussians": 0}, "gaussians: Input should be greater than 0"),
        ("gmm-map", {"floor": float("nan")}, "floor: Input should be"),
        ("own.py", {}, "as own.py:Class"),
        ("own.py:Half", {}, "must define score"),
        ("own.py:Absent", {}, "has no class Absent"),
        ("own.py:Whole", {"size": "big"}, "size: Input should be a valid integer"),
        ("own.py:Whole", {"size": 0}, "cannot build own.py:Whole: ZeroDivisionError"),
        ("broken.py:Whole", {}, "cannot import broken.py: ModuleNotFoundError"),
    ],
)
@pytest.mark.usefixtures("own")
def test_mistakes_are_named(name, settings, message):
    with pytest.raises(KeygaitError, match=message):
        build_system(name, settings)


@pytest.mark.parametrize(("raw", "model"), [(False, toy_model), (True, uncalibrated_model)])
def test_a_bundle_scores_as_its_model_does(tmp_path, raw, model):
    toy_model().save(tmp_path / "toy")
    trials = small_trials()
    run = run_trials(build_system(str(tmp_path / "toy"), {"raw": raw}), trials)
    expected = model().score_matrix(list(map(model().enrol, trials.enrolments)), trials.probes)
    np.testing.assert_allclose(run.scores, expected, atol=1e-4)


def test_plda_on_a_bundles_embeddings_tells_people_apart(tmp_path):
    uncalibrated_model().save(tmp_path / "toy")
    system, trials = build_system("embedding-plda", {"bundle": tmp_path / "toy"}), small_trials()
    system.fit(typists(100, 30))
    assert (run_trials(system, trials).scores.argmax(axis=0) == trials.owners).mean() > 0.8


@pytest.mark.parametrize("name", ["bundled", "shipped-transformer"])
def test_a_shipped_model_runs_unchanged(name):
    system, model = build_system(name), load_model(name.removeprefix("shipped-"))
    trials = small_trials(count=3)
    system.fit({})
    expected = model.score_matrix(list(map(model.enrol, trials.enrolments)), trials.probes)
    np.testing.assert_allclose(run_trials(system, trials).scores, expected, atol=1e-4)
