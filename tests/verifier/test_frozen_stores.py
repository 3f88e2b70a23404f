"""Stores that earlier releases wrote must keep giving the same answers."""

import json
import shutil
import time
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import pytest

from keygait import Sample, Verifier
from keygait.verifier.store import maintenance
from tests.toy_models import toy_model

FOLDERS = [file.parent for file in Path(__file__).parent.glob("frozen/*/store.sqlite")]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_frozen_store_gives_its_answers(folder, url, tmp_path, wait):
    expected = json.loads((folder / "expected.json").read_text())
    # Back to when it was frozen, so that its watch and its kept answer are live.
    wait(datetime.fromisoformat(expected["export"]["failed_at"]).timestamp() - time.time())
    if url.startswith("sqlite"):
        shutil.copyfile(folder / "store.sqlite", tmp_path / "people.db")
    else:
        maintenance.restore(folder / "store.sqlite", url, folder / "key.txt")
    # Under another network, the bundle inside the store has to work too.
    with Verifier(url, toy_model(1), key_file=folder / "key.txt") as verifier:
        assert verifier.export(expected["export"]["name"]).items() >= expected["export"].items()
        for call, names, sample, options, answer in expected["calls"]:
            given = asdict(getattr(verifier, call)(*names, Sample.from_dict(sample), **options))
            answer.pop("reason", None)
            assert {field: given[field] for field in answer} == pytest.approx(answer, abs=1e-3)


def test_there_is_a_frozen_store():
    assert FOLDERS
