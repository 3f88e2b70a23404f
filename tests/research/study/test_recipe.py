import tomllib
from pathlib import Path

import pytest

from keygait import KeygaitError
from keygait.research.study.entrants import Entrants
from keygait.research.study.recipe import read_study
from tests.toy_models import uncalibrated_model

RECIPES = Path(__file__).parents[3] / "recipes"


def study(tmp_path, text, *systems):
    (tmp_path / "study.toml").write_text(text)
    return read_study(tmp_path / "study.toml", systems, tmp_path)


def test_a_question_is_a_chain_or_has_a_baseline(tmp_path):
    text = """
    systems = { d = {}, e = {} }
    questions = [
        { ask = "Chain", systems = ["a", "b", "c"] },
        { ask = "Baseline", systems = ["b", "c"], against = "a" },
    ]
    """
    assert [question.pairs for question in study(tmp_path, text).questions] == [
        [("b", "a"), ("c", "b")],
        [("b", "a"), ("c", "a")],
        [("e", "d")],
    ]
    assert study(tmp_path, text, "e", "a").names == ["e", "a"]


def test_a_grid_tries_every_combination(tmp_path):
    found = study(tmp_path, "grids.gmm-map = { seed = 3, gaussians = [2, 4], floor = [0.1, 1] }")
    assert len(found.names) == 4
    settings = {"system": "gmm-map", "seed": 3, "gaussians": 4, "floor": 0.1}
    assert found.systems["gmm-map gaussians=4 floor=0.1"] == settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "name the systems"),
        ("data.lenght = 30", "data.lenght: unknown field"),
        ("grids.gmm-map.seed = []", "from 2 to 100 combinations"),
        (f"grids.gmm-map.seed = {list(range(101))}", "from 2 to 100 combinations"),
        ('systems."gmm-map@x-norm".seed = 1', "unknown system"),
        ('questions = [{ ask = "", systems = ["gmm-map@x-norm"] }]', "unknown wrapper 'x-norm'"),
        ("data.one_recording = true\nsystems.pohmm = {}", "is for speech"),
        ("data.speech = true\nsystems.pohmm = {}", "pohmm reads keystrokes only"),
    ],
)
def test_mistakes_are_named_before_any_data_is_read(tmp_path, text, message):
    with pytest.raises(KeygaitError, match=message):
        Entrants(study(tmp_path, text))


@pytest.mark.parametrize("recipe", sorted(RECIPES.glob("study-*.toml")), ids=lambda path: path.stem)
def test_committed_studies_name_real_systems_and_settings(recipe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = read_study(recipe, corpus=tmp_path)
    named = [*found.names, *(settings.get("bundle", "") for settings in found.systems.values())]
    for bundle in {name for name in named if name.startswith("runs/")}:
        uncalibrated_model().save(bundle)
    Entrants(found)
    assert len(found.names) > 1


def test_the_table_2_recipe_holds_the_papers_values():
    systems = tomllib.loads((RECIPES / "study-table-2.toml").read_text())["systems"]
    world = {"rounds": 25, "gaussians": 100, "floor": 0.6}
    assert systems["gmm-ml"] == world | {"client_gaussians": 75}
    assert systems["gmm-map"] == world | {"map_rounds": 5, "map_factor": 0.5}


def test_a_misspelt_system_in_a_recipe_is_refused_even_if_others_are_named(tmp_path):
    with pytest.raises(KeygaitError, match="Did you mean digraph-svm"):
        Entrants(study(tmp_path, "systems.digraph_svm.digraphs = 40", "digraph-svm"))
    Entrants(study(tmp_path, "systems.pohmm.rounds = 40", "digraph-svm"))
