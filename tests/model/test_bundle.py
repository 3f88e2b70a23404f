import json
import shutil

import pytest

from keygait import KeygaitError, Model, load_model
from keygait.model.bundle import Bundle
from keygait.model.model import BUNDLED
from keygait.scoring.embedder import RHYTHM_FEATURES
from tests.toy_models import toy_model
from tests.typists import typing

FILES = sorted(path.name for path in BUNDLED.iterdir())


def score(model, device="physical"):
    return model.score(model.enrol([typing(0, 0, device=device)]), typing(0, 1, device=device))


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUNDLED, tmp_path / "bundle")


def test_saving_and_packing_change_nothing(tmp_path):
    model = load_model()
    model.save(tmp_path / "copy")
    for again in (load_model(tmp_path / "copy"), Model.from_bytes(model.to_bytes())):
        assert (again.revision, score(again)) == (model.revision, score(model))


@pytest.mark.parametrize("name", FILES)
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    with pytest.raises(KeygaitError, match=name):
        load_model(folder)


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize("name", [name for name in FILES if name != "card.md"])
def test_a_truncated_file_is_refused(folder, name, kept):
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[: int(len(content) * kept)])
    with pytest.raises(KeygaitError, match="cannot open the bundle"):
        load_model(folder)


def test_a_later_format_asks_for_an_upgrade(folder):
    (folder / "manifest.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(KeygaitError, match="upgrade keygait"):
        load_model(folder)


def test_a_network_that_is_not_onnx_is_refused():
    with pytest.raises(KeygaitError, match="cannot run"):
        Model(Bundle.of_network(b"not a network", RHYTHM_FEATURES, None, "cosine", ""))


def test_saving_never_replaces_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(KeygaitError, match="not a bundle"):
        toy_model().save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_network_for_touch_leaves_physical_scores_alone(tmp_path):
    before = toy_model()
    before.bundle.with_network("touch", toy_model(1).bundle.network).write(tmp_path / "both")
    after = load_model(tmp_path / "both")
    assert after.id == before.id != after.id_for("touch")
    assert score(after) == score(before)
    assert score(after, "touch") != score(before, "touch")
